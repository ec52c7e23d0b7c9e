#include "transform/grid.h"

#include "base/checked.h"
#include "slab/parameter.h"

void slab_axis_resize(slab_axis *axis, uint64_t length)
{
    axis->length = length;
    axis->bins = axis->most ? slab_min(axis->most, length) : slab_divide_up(length, axis->width);
}

/* Reads a positive number, or gives 0 for a colon. NULL if there is neither. */
static const char *read_item(const char *text, uint64_t *out)
{
    text += strspn(text, " ");
    *out = 0;
    if (*text == ':')
        return text + 1 + strspn(text + 1, " ");
    text = slab_read_digits(text, out);
    return *out ? text + strspn(text, " ") : NULL;
}

/* One item for each of the first axes of the selection. */
static slab_status read_items(const char *name, const char *text, unsigned rank, uint64_t *items,
                              slab_error *err)
{
    const char *at = text;
    unsigned count = 0;
    do {
        uint64_t item;
        if (!(at = read_item(at, &item)) || (*at && *at != ','))
            return slab_fail(err, SLAB_INVALID,
                             "%s=%.80s: give a positive whole number for each axis, or : to keep "
                             "it, as in %s=:,100",
                             name, text, name);
        if (count == rank)
            return slab_fail(err, SLAB_INVALID,
                             "%s=%.80s names more axes than the selection's %u; an axis picked by "
                             "index does not count, and reduce=stats needs none",
                             name, text, rank);
        items[count++] = item;
    } while (*at++);
    return SLAB_OK;
}

slab_status slab_grid_parse(const slab_query *query, const slab_selection *selection,
                            slab_grid *out, slab_shape *shape, slab_error *err)
{
    uint64_t items[SLAB_MAX_RANK] = {};
    SLAB_TRY(read_items(query->to ? "to" : "every", query->to ? query->to : query->every,
                        selection->shape.rank, items, err));
    out->rank = selection->box.rank;
    *shape = (slab_shape){};
    for (unsigned i = 0; i < out->rank; i++) {
        bool dropped = selection->dropped >> i & 1;
        uint64_t item = dropped ? 0 : items[shape->rank];
        slab_axis *axis = &out->axes[i];
        *axis = (slab_axis){.most = query->to ? item : 0, .width = slab_max(item, 1)};
        slab_axis_resize(axis, dropped ? 1 : selection->shape.dims[shape->rank]);
        if (!dropped)
            shape->dims[shape->rank++] = axis->bins;
    }
    return SLAB_OK;
}

/* The first element of a bin; for bin number `bins`, the length. */
static uint64_t bin_start(const slab_axis *axis, uint64_t bin)
{
    return axis->most ? slab_fraction(bin, axis->length, axis->bins)
                      : slab_min(slab_saturated_product(bin, axis->width), axis->length);
}

static uint64_t bin_of(const slab_axis *axis, uint64_t element)
{
    if (!axis->most)
        return element / axis->width;
    uint64_t bin = slab_fraction(element, axis->bins, axis->length); /* right, or one short */
    return bin + (bin_start(axis, bin + 1) <= element);
}

void slab_grid_cells(const slab_grid *grid, const slab_box *elements, slab_box *out)
{
    out->rank = grid->rank;
    for (unsigned i = 0; i < grid->rank; i++) {
        const slab_slice *slice = &elements->axes[i];
        uint64_t first = bin_of(&grid->axes[i], slice->start);
        uint64_t last = bin_of(&grid->axes[i], slice->start + slice->count - 1);
        out->axes[i] = (slab_slice){first, 1, last - first + 1};
    }
}

uint64_t slab_axis_overlap(const slab_axis *axis, const slab_slice *elements, uint64_t bin)
{
    return slab_min(bin_start(axis, bin + 1), elements->start + elements->count) -
           slab_max(bin_start(axis, bin), elements->start);
}

/* Whole bins have one of two widths. A running remainder tells which, with no division. */
void slab_axis_overlaps(const slab_axis *axis, const slab_slice *elements, const slab_slice *bins,
                        uint32_t *out)
{
    uint64_t width = axis->most ? axis->length / axis->bins : axis->width;
    uint64_t excess = axis->most ? axis->length % axis->bins : 0;
    uint64_t second = bins->start + 1, last = bins->count - 1;
    /* The products may wrap; their difference is small. */
    uint64_t remainder = excess ? second * axis->length - bin_start(axis, second) * axis->bins : 0;
    for (uint64_t i = 1; i < last; i++) {
        remainder += excess;
        bool wider = remainder >= axis->bins;
        remainder -= wider ? axis->bins : 0;
        out[i] = (uint32_t)(width + wider);
    }
    out[0] = (uint32_t)slab_axis_overlap(axis, elements, bins->start);
    out[last] = (uint32_t)slab_axis_overlap(axis, elements, bins->start + last);
}
