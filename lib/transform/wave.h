/* The half of a scan that reads. Tiles are queued until there is a wave of them, which is then
 * digested on all cores and merged. */
#ifndef SLAB_TRANSFORM_WAVE_H
#define SLAB_TRANSFORM_WAVE_H

#include "transform/scan.h"

enum { SLAB_WAVE_BYTES = 16 << 20 }; /* of partial results that await merging */

/* An item of the row list, and the row of the selection that it starts at. */
typedef struct {
    slab_slice rows;
    uint64_t position;
} slab_scan_item;

typedef struct {
    const slab_input *input;
    slab_grain grain;
    const slab_reducer *reducer;
    void *context;
    slab_pool *pool;
    uint64_t element_size;
    slab_scan_item *items;
    bool sweeps; /* over more chunks than the cache would hold, each once */

    slab_tile next; /* the region that is being cut up */
    slab_tile *tiles;
    size_t count, capacity;
    uint64_t partial_bytes;
} slab_scanner;

/* Where an axis of the tile, or all of it, lies in the dataset. */
slab_slice slab_stored_slice(const slab_scanner *s, const slab_tile *tile, unsigned axis);
void slab_stored_box(const slab_scanner *s, const slab_tile *tile, slab_box *out);

/* One index of the region along `axis`. */
void slab_take_layer(const slab_scanner *s, unsigned axis, uint64_t index, slab_tile *out);
/* Queues the region as a tile. */
slab_status slab_queue_tile(slab_scanner *s, slab_error *err);
/* Reads the region as a stack, after the tiles that are queued. */
slab_status slab_run_stack(slab_scanner *s, unsigned axis, slab_error *err);
/* Finishes the tiles that are queued. */
slab_status slab_run_wave(slab_scanner *s, slab_error *err);

#endif
