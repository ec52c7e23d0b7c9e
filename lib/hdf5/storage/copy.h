/* The strided copy by which every layout moves elements to their places in a box. */
#ifndef SLAB_HDF5_STORAGE_COPY_H
#define SLAB_HDF5_STORAGE_COPY_H

#include "model/selection.h"

/* Where the elements of a box go: its first, and the bytes from one index to the next. */
typedef struct {
    uint8_t *bytes;
    size_t strides[SLAB_MAX_RANK];
} h5_target;

/* In C order, without gaps. */
void h5_target_dense(const slab_box *box, size_t size, uint8_t *bytes, h5_target *out);
bool h5_target_is_dense(const h5_target *target, const slab_box *box, size_t size);

typedef struct {
    uint64_t count;
    uint64_t from, to; /* strides, in bytes */
} h5_loop;

/* Runs of `size` bytes in nested loops, the innermost first. There is room for a loop over the
 * bytes of an element besides those over the axes. */
typedef struct {
    size_t size;
    unsigned depth;
    h5_loop loops[SLAB_MAX_RANK + 1];
} h5_pattern;

static inline void h5_pattern_start(h5_pattern *pattern, size_t size)
{
    pattern->size = size;
    pattern->depth = 0;
}

/* Puts a loop around the pattern, merged with the run or the loop inside if it continues that. */
static inline void h5_pattern_repeat(h5_pattern *pattern, uint64_t count, uint64_t from,
                                     uint64_t to)
{
    h5_loop *inner = pattern->depth ? &pattern->loops[pattern->depth - 1] : NULL;
    if (count == 1)
        return;
    if (!inner && from == pattern->size && to == pattern->size)
        pattern->size *= count;
    else if (inner && from == inner->count * inner->from && to == inner->count * inner->to)
        inner->count *= count;
    else
        pattern->loops[pattern->depth++] = (h5_loop){count, from, to};
}

/* From the first byte that it takes to the last. */
static inline uint64_t h5_pattern_span(const h5_pattern *pattern)
{
    uint64_t span = pattern->size;
    for (unsigned i = 0; i < pattern->depth; i++)
        span += (pattern->loops[i].count - 1) * pattern->loops[i].from;
    return span;
}

/* From a box of a C-order array with these dims to the target. Returns the offset of the box's
 * first byte in the array. */
uint64_t h5_pattern_of_box(const slab_box *box, const uint64_t *dims, size_t size,
                           const h5_target *target, h5_pattern *out);

void h5_copy(const h5_pattern *pattern, const uint8_t *from, uint8_t *to);
/* From the elements of the box, in C order and without gaps. */
void h5_scatter(const slab_box *box, size_t size, const uint8_t *from, const h5_target *target);

/* Puts `value`, or zeros if it is NULL, wherever a pattern of elements of `size` bytes would. */
void h5_fill(const h5_pattern *pattern, const uint8_t *value, size_t size, uint8_t *to);
void h5_fill_box(const slab_box *box, const uint8_t *value, size_t size, const h5_target *target);

#endif
