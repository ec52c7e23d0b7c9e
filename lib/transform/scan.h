/* One pass over a selection, in tiles, on all cores.
 *
 * Tiles follow chunk borders, so that each chunk is inflated once, and are otherwise small enough
 * to stay in a core's cache. Each is digested into a partial result by any thread, and the partial
 * results are merged in the order of the tiles. Neither the tiles nor that order depend on the
 * number of threads, and so no bit of the result does. */
#ifndef SLAB_TRANSFORM_SCAN_H
#define SLAB_TRANSFORM_SCAN_H

#include "model/format.h"
#include "transform/transform.h"

/* The numbers that a reduction is applied to. */
typedef struct {
    const slab_node *dataset;
    const slab_selection *selection;
    const slab_read_options *options;
    const slab_transform *picker; /* leaves one stored number for each element that passes */
    slab_conversion conversion;
    bool filtered; /* by `where`; tiles then come in the selection's order */
} slab_input;

/* A filtered selection drops every axis but this one. */
static inline unsigned slab_input_row_axis(const slab_input *input)
{
    return (unsigned)__builtin_ctz(~input->selection->dropped);
}

typedef struct {
    slab_box place;         /* in the selection, with steps of 1; dropped axes are there too */
    slab_slice rows;        /* axis 0 in the dataset */
    bool vacant;            /* nothing is stored there, so one element stands for all */
    bool passing;           /* its chunks are not worth caching */
    const uint8_t *numbers; /* as stored; valid during `digest` only */
    size_t count;
    uint64_t repeats; /* how often each number occurs: 1, unless vacant */
    slab_block *partial;
} slab_tile;

/* Frames that lie in chunks of their own and fall into the same cells, as for a mean over time. As
 * tiles, each would have a partial result larger than itself. */
typedef struct {
    slab_box place;
    unsigned axis;          /* along which they are stacked; those outside it have one index */
    const uint8_t **layers; /* the numbers of each, as stored */
} slab_stack;

typedef struct {
    /* The bytes of `partial`, given `place` and `vacant`. */
    uint64_t (*partial_size)(const void *context, const slab_tile *tile);
    /* Fills `partial`. Calls overlap. Neither this nor `merge` sees a tile without numbers. */
    slab_status (*digest)(const void *context, const slab_tile *tile, slab_error *err);
    slab_status (*merge)(void *context, const slab_tile *tile, slab_error *err);
    /* Both or neither. `absorb` takes the place of digesting and merging. */
    bool (*takes_stack)(const void *context, const slab_box *place, unsigned axis);
    slab_status (*absorb)(void *context, const slab_stack *stack, slab_error *err);
} slab_reducer;

slab_status slab_scan(const slab_input *input, const slab_reducer *reducer, void *context,
                      slab_error *err);

#endif
