/* Which elements a request means, and how they are cut into batches. */
#ifndef SLAB_MODEL_SELECTION_H
#define SLAB_MODEL_SELECTION_H

#include "slab/stream.h"

/* start, start + step, ...: `count` indexes, all inside the dataset. step >= 1. */
typedef struct {
    uint64_t start, step, count;
} slab_slice;

/* A strided block. Its elements come in C order; rank 0 is the one element of a scalar. */
typedef struct {
    unsigned rank;
    slab_slice axes[SLAB_MAX_RANK];
} slab_box;

/* `box`, once for each of `rows` in place of its axis 0. Without a row list, `rows` is NULL and
 * `row_count` is 1. */
typedef struct {
    slab_box box;
    slab_slice *rows; /* owned */
    size_t row_count;
    uint32_t dropped; /* bit i: axis i was picked by index, and is not in `shape` */
    slab_shape shape; /* of the result */
    uint64_t count;   /* elements; the parser refuses more than 2^63 */
} slab_selection;

/* From `rows`, `key`, `select` or `part`; with none of them, everything. */
slab_status slab_selection_parse(const slab_node *dataset, const slab_query *query,
                                 slab_selection *out, slab_error *err);
void slab_selection_whole(const slab_shape *shape, slab_selection *out);
void slab_selection_clear(slab_selection *selection);
/* Box number `index` of `row_count`. It may be empty. */
void slab_selection_box(const slab_selection *selection, size_t index, slab_box *out);

uint64_t slab_box_count(const slab_box *box);
/* The largest box of at most `most` (>= 1) elements that continues `box` in C order from element
 * `position`. With `chunks` it ends at a chunk border where it can. */
void slab_box_cut(const slab_box *box, uint64_t position, uint64_t most, const uint64_t *chunks,
                  slab_box *out);
/* Whether the box is one run of a C-order array with these dims, and from which element. */
bool slab_box_is_run(const slab_box *box, const uint64_t *dims, uint64_t *first);

/* How many of the slice's indexes lie below `bound`. */
static inline uint64_t slab_slice_below(const slab_slice *slice, uint64_t bound)
{
    if (bound <= slice->start)
        return 0;
    uint64_t count = (bound - slice->start - 1) / slice->step + 1;
    return count < slice->count ? count : slice->count;
}

#endif
