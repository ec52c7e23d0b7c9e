#include "hdf5/storage/copy.h"

#include "base/checked.h"
#include "base/simd.h"

void h5_target_dense(const slab_box *box, size_t size, uint8_t *bytes, h5_target *out)
{
    out->bytes = bytes;
    for (unsigned i = box->rank; i-- > 0; size *= box->axes[i].count)
        out->strides[i] = size;
}

bool h5_target_is_dense(const h5_target *target, const slab_box *box, size_t size)
{
    for (unsigned i = box->rank; i-- > 0; size *= box->axes[i].count)
        if (box->axes[i].count > 1 && target->strides[i] != size)
            return false;
    return true;
}

uint64_t h5_pattern_of_box(const slab_box *box, const uint64_t *dims, size_t size,
                           const h5_target *target, h5_pattern *out)
{
    uint64_t offset = 0, stride = size;
    h5_pattern_start(out, size);
    for (unsigned i = box->rank; i-- > 0; stride *= dims[i]) {
        const slab_slice *axis = &box->axes[i];
        h5_pattern_repeat(out, axis->count, axis->step * stride, target->strides[i]);
        offset += axis->start * stride;
    }
    return offset;
}

/* Once inlined with a constant `width`, each memcpy is a move or two. A run longer than `width`,
 * up to twice that, is covered by a second move that overlaps the first. */
SLAB_INLINE void move_runs(h5_loop loop, size_t width, size_t size, const uint8_t *from,
                           uint8_t *to)
{
    size_t tail = size - width;
#pragma GCC unroll 4
    for (uint64_t i = 0; i < loop.count; i++) {
        memcpy(to + i * loop.to, from + i * loop.from, width);
        if (tail)
            memcpy(to + i * loop.to + tail, from + i * loop.from + tail, width);
    }
}

static void copy_runs(h5_loop loop, size_t size, const uint8_t *from, uint8_t *to)
{
    if (size == 1)
        move_runs(loop, 1, 1, from, to);
    else if (size == 2)
        move_runs(loop, 2, 2, from, to);
    else if (size == 3)
        move_runs(loop, 2, 3, from, to);
    else if (size == 4)
        move_runs(loop, 4, 4, from, to);
    else if (size < 8)
        move_runs(loop, 4, size, from, to);
    else if (size == 8)
        move_runs(loop, 8, 8, from, to);
    else if (size <= 16)
        move_runs(loop, 8, size, from, to);
    else if (size <= 32)
        move_runs(loop, 16, size, from, to);
    else if (size <= 64)
        move_runs(loop, 32, size, from, to);
    else
        move_runs(loop, size, size, from, to);
}

static void copy_loops(const h5_pattern *pattern, unsigned level, const uint8_t *from, uint8_t *to)
{
    const h5_loop *loop = &pattern->loops[level];
    if (level == 0) {
        copy_runs(*loop, pattern->size, from, to);
        return;
    }
    for (uint64_t i = 0; i < loop->count; i++)
        copy_loops(pattern, level - 1, from + i * loop->from, to + i * loop->to);
}

void h5_copy(const h5_pattern *pattern, const uint8_t *from, uint8_t *to)
{
    if (pattern->depth)
        copy_loops(pattern, pattern->depth - 1, from, to);
    else
        memcpy(to, from, pattern->size);
}

static void pattern_from_dense(const slab_box *box, size_t size, const h5_target *target,
                               h5_pattern *out)
{
    h5_pattern_start(out, size);
    for (unsigned i = box->rank; i-- > 0; size *= box->axes[i].count)
        h5_pattern_repeat(out, box->axes[i].count, size, target->strides[i]);
}

void h5_scatter(const slab_box *box, size_t size, const uint8_t *from, const h5_target *target)
{
    h5_pattern pattern;
    pattern_from_dense(box, size, target, &pattern);
    h5_copy(&pattern, from, target->bytes);
}

/* The first run is built, and the others are copies of it. */
void h5_fill(const h5_pattern *pattern, const uint8_t *value, size_t size, uint8_t *to)
{
    h5_pattern copies;
    h5_pattern_start(&copies, pattern->size);
    slab_repeat_value(value, size, to, pattern->size);
    for (; copies.depth < pattern->depth; copies.depth++) {
        const h5_loop *loop = &pattern->loops[copies.depth];
        h5_loop *last = &copies.loops[copies.depth];
        *last = (h5_loop){.count = loop->count - 1, .to = loop->to};
        copy_loops(&copies, copies.depth, to, to + loop->to);
        last->count++;
    }
}

void h5_fill_box(const slab_box *box, const uint8_t *value, size_t size, const h5_target *target)
{
    h5_pattern pattern;
    pattern_from_dense(box, size, target, &pattern);
    h5_fill(&pattern, value, size, target->bytes);
}
