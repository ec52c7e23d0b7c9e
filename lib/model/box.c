/* The geometry of selections. */
#include "model/selection.h"

#include "base/checked.h"

#include <stdlib.h>

void slab_selection_whole(const slab_shape *shape, slab_selection *out)
{
    out->box.rank = shape->rank;
    for (unsigned i = 0; i < shape->rank; i++)
        out->box.axes[i] = (slab_slice){.step = 1, .count = shape->dims[i]};
    out->rows = NULL;
    out->row_count = 1;
    out->dropped = 0;
    out->shape = *shape;
    out->count = slab_shape_count(shape);
}

void slab_selection_clear(slab_selection *selection)
{
    free(selection->rows);
    selection->rows = NULL;
}

static void copy_box(const slab_box *box, slab_box *out)
{
    out->rank = box->rank;
    memmove(out->axes, box->axes, box->rank * sizeof box->axes[0]);
}

void slab_selection_box(const slab_selection *selection, size_t index, slab_box *out)
{
    copy_box(&selection->box, out);
    if (selection->rows)
        out->axes[0] = selection->rows[index];
}

uint64_t slab_box_count(const slab_box *box)
{
    uint64_t count = 1;
    for (unsigned i = 0; i < box->rank; i++)
        count = slab_saturated_product(count, box->axes[i].count);
    return count;
}

/* Shortens the slice to at most `most` indexes, ending at a chunk border if one is in reach. */
static void shorten(slab_slice *slice, uint64_t most, uint64_t chunk)
{
    if (most >= slice->count)
        return;
    uint64_t first_left_out = slice->start + most * slice->step;
    uint64_t aligned = slab_slice_below(slice, first_left_out / chunk * chunk);
    slice->count = aligned ? aligned : most;
}

void slab_box_cut(const slab_box *box, uint64_t position, uint64_t most, const uint64_t *chunks,
                  slab_box *out)
{
    copy_box(box, out);
    uint64_t inner = slab_box_count(box); /* elements in one index of the axis at hand */
    for (unsigned i = 0; i < out->rank; i++) {
        slab_slice *axis = &out->axes[i];
        inner /= axis->count;
        uint64_t skipped = position / inner;
        position %= inner;
        axis->start += skipped * axis->step;
        axis->count -= skipped;
        if (position == 0 && inner <= most) {
            shorten(axis, most / inner, chunks ? chunks[i] : 1);
            return;
        }
        axis->count = 1;
    }
}

bool slab_box_is_run(const slab_box *box, const uint64_t *dims, uint64_t *first)
{
    bool spread = false; /* an outer axis has several indexes, so the inner ones must be whole */
    *first = 0;
    for (unsigned i = 0; i < box->rank; i++) {
        const slab_slice *axis = &box->axes[i];
        if ((spread && axis->count != dims[i]) || (axis->count > 1 && axis->step != 1))
            return false;
        spread |= axis->count > 1;
        *first = slab_saturated_sum(slab_saturated_product(*first, dims[i]), axis->start);
    }
    return true;
}
