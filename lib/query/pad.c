#include "query/pad.h"

#include "base/checked.h"

/* `to` takes `size` bytes, which cover the axes from `axis` inwards. */
static void spread(slab_chain *from, const slab_shape *corner, const slab_shape *whole,
                   unsigned axis, uint8_t *to, size_t size)
{
    size_t stride = size / whole->dims[axis], filled = corner->dims[axis] * stride;
    if (axis + 1 == whole->rank)
        slab_chain_read(from, to, filled);
    else
        for (size_t at = 0; at < filled; at += stride)
            spread(from, corner, whole, axis + 1, to + at, stride);
}

static bool fits(const slab_shape *corner, const slab_shape *whole)
{
    for (unsigned i = 0; i < whole->rank; i++)
        if (corner->dims[i] > whole->dims[i])
            return false;
    return corner->rank == whole->rank;
}

slab_status slab_read_padded(const slab_batches *batches, const slab_shape *shape, slab_chain *into,
                             slab_error *err)
{
    const slab_node *dataset = batches->dataset;
    const slab_selection *selection = batches->selection;
    uint64_t size = slab_saturated_product(slab_shape_count(shape), batches->type->size);
    if (!size || selection->rows || !fits(&selection->shape, shape))
        return slab_fail(err, SLAB_INVALID, "the selection cannot be padded to that shape");
    if (size > dataset->file->options->limits.chunk_bytes)
        return slab_fail(err, SLAB_LIMIT, "the chunk is over the limit on one decoded chunk");

    slab_chain corner = {};
    slab_status status = SLAB_OK;
    if (selection->count)
        status =
            dataset->file->format->read(dataset, &selection->box, &batches->options, &corner, err);
    if (corner.length == size) {
        slab_chain_move(into, &corner);
    } else if (status == SLAB_OK && !corner.failed && slab_chain_reserve(into, size)) {
        slab_repeat_value(dataset->object->fill, batches->type->size, into->tail, size);
        if (selection->count)
            spread(&corner, &selection->shape, shape, 0, into->tail, size);
        slab_chain_commit(into, size);
    }
    into->failed |= corner.failed;
    slab_chain_clear(&corner);
    return status == SLAB_OK ? slab_chain_status(into, err) : status;
}
