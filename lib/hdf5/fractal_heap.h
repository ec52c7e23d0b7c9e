/* Fractal heaps, which hold dense links and attributes and shared messages (specification III.G).
 */
#ifndef SLAB_HDF5_FRACTAL_HEAP_H
#define SLAB_HDF5_FRACTAL_HEAP_H

#include "hdf5/address_map.h"
#include "hdf5/btree.h"
#include "hdf5/filter/pipeline.h"

/* Where a direct block or a huge object is stored. */
typedef struct {
    uint64_t address;
    uint64_t stored_size, size; /* before and after the heap's filters are undone */
    uint32_t skipped;           /* filters */
} h5_fractal_place;

typedef struct {
    slab_ref ref;
    uint64_t address;
    size_t id_size;
    h5_pipeline pipeline;
    uint64_t free_space; /* its manager, which only writers need; or H5_UNDEFINED */

    uint64_t huge_tree; /* H5_UNDEFINED if there is none */
    h5_btree2_type huge_type;

    /* The doubling table. Widths and sizes are powers of two. */
    unsigned width_bits, first_size_bits;
    unsigned direct_rows; /* later rows hold indirect blocks */
    unsigned offset_width, length_width;
    bool checksummed; /* direct blocks are */
    unsigned root_rows;
    h5_fractal_place root; /* a direct block if there are no rows */
} h5_fractal_heap;

/* One job's use of a heap. It keeps the blocks that it has needed, since an index asks for objects
 * in the order of their hashes. Not thread-safe. */
typedef struct {
    const slab_file *file;
    const h5_fractal_heap *heap;
    uint64_t copied, kept; /* bytes of objects, and of blocks */
    h5_address_map known;  /* by offset in the heap, to a place in `blocks` */
    const struct h5_fractal_block **blocks;
    size_t capacity;
    slab_arena arena;
} h5_fractal_reader;

/* Close it only after a success. */
slab_status h5_fractal_open(const slab_file *file, uint64_t address, h5_fractal_reader *out,
                            slab_error *err);
void h5_fractal_close(h5_fractal_reader *reader);
/* Copies the object into the arena. */
slab_status h5_fractal_read(h5_fractal_reader *reader, slab_cursor id, slab_arena *arena,
                            slab_cursor *out, slab_error *err);

/* A huge object's place, as a record of that type or a direct id gives it. */
h5_fractal_place h5_huge_place(const slab_file *file, h5_btree2_type type, slab_cursor *c);

/* Shared by the two halves of the implementation. */

/* The bytes at a place, with the heap's filters undone. */
slab_status h5_fractal_fetch(const h5_fractal_reader *reader, const h5_fractal_place *place,
                             const char *what, slab_block **out, slab_error *err);
/* Copies `size` bytes from an offset in the doubling table. */
slab_status h5_fractal_table_read(h5_fractal_reader *reader, uint64_t offset, uint64_t size,
                                  slab_arena *arena, slab_cursor *out, slab_error *err);

#endif
