#include "hdf5/storage/virtual/patches.h"

#include "base/checked.h"

uint64_t h5_ruler_index(const h5_ruler *ruler, uint64_t mark)
{
    uint64_t blocks = slab_saturated_product(mark / ruler->block, ruler->stride);
    return slab_saturated_sum(slab_saturated_sum(ruler->start, blocks), mark % ruler->block);
}

uint64_t h5_ruler_below(const h5_ruler *ruler, uint64_t bound)
{
    uint64_t distance = bound - slab_min(bound, ruler->start);
    uint64_t marks = distance / ruler->stride * ruler->block;
    return slab_min(marks + slab_min(distance % ruler->stride, ruler->block), ruler->length);
}

static h5_ruler ruler_of(h5_stripes stripes)
{
    uint64_t length = slab_saturated_product(stripes.count, stripes.block);
    if (stripes.count <= 1 || stripes.block == stripes.stride || !length)
        stripes.stride = stripes.block = 1;
    return (h5_ruler){stripes.start, stripes.stride, stripes.block, length, 0, 0};
}

typedef struct {
    h5_ruler *rulers;
    unsigned rank;
    bool disordered;
} numbering;

static h5_ruler *ruler_at(const numbering *n, size_t patch, unsigned axis)
{
    return &n->rulers[patch * n->rank + axis];
}

/* Sets weights and origins, from `axis` inwards, in patches that agree on the axes before it. Gives
 * the number of elements that they have for one index of each of those axes. */
static uint64_t number(numbering *n, size_t first, size_t end, unsigned axis, uint64_t origin)
{
    if (axis == n->rank) {
        n->disordered |= end - first > 1;
        return 1;
    }
    uint64_t total = 0;
    while (first < end) {
        const h5_ruler *lead = ruler_at(n, first, axis);
        size_t next = first + 1;
        while (next < end && ruler_at(n, next, axis)->start == lead->start &&
               ruler_at(n, next, axis)->length == lead->length)
            next++;
        n->disordered |= next < end && ruler_at(n, next, axis)->start < lead->start + lead->length;
        uint64_t weight = number(n, first, next, axis + 1, origin + total);
        for (; first < next; first++) {
            ruler_at(n, first, axis)->weight = weight;
            ruler_at(n, first, axis)->origin = origin + total;
        }
        uint64_t length = lead->length == SLAB_UNLIMITED ? 1 : lead->length;
        total = slab_saturated_sum(total, slab_saturated_product(weight, length));
    }
    return total;
}

static h5_patches single_patch(unsigned rank, h5_ruler *rulers)
{
    uint64_t elements = number(&(numbering){rulers, rank, false}, 0, 1, 0, 0);
    return (h5_patches){rank, elements > 0, rulers, elements};
}

h5_patches h5_patches_whole(const slab_shape *shape, h5_ruler *rulers)
{
    for (unsigned i = 0; i < shape->rank; i++)
        rulers[i] = (h5_ruler){.stride = 1, .block = 1, .length = shape->dims[i]};
    return shape->null ? (h5_patches){} : single_patch(shape->rank, rulers);
}

h5_patches h5_patches_with(const h5_patches *patch, unsigned axis, h5_ruler ruler, h5_ruler *rulers)
{
    memcpy(rulers, patch->rulers, patch->rank * sizeof *rulers);
    rulers[axis] = ruler;
    return single_patch(patch->rank, rulers);
}

static const uint64_t *corner(const h5_region *region, size_t block)
{
    return region->coordinates + 2 * block * region->rank;
}

static h5_stripes stripes_of_block(const h5_region *region, size_t block, unsigned axis)
{
    const uint64_t *first = corner(region, block);
    return (h5_stripes){first[axis], 1, 1, first[region->rank + axis] - first[axis] + 1};
}

/* Older libraries write a regular hyperslab as a list of its blocks. As a single patch it maps
 * whole boxes at once, where a list maps rows. */
static bool find_pattern(const h5_region *region, h5_stripes *axes)
{
    size_t period = 1; /* blocks from one repetition along this axis to the next */
    for (unsigned axis = region->rank; axis-- > 0; period *= axes[axis].count) {
        h5_stripes *s = &axes[axis];
        *s = stripes_of_block(region, 0, axis);
        while (
            s->count * period < region->count &&
            !memcmp(corner(region, s->count * period), corner(region, 0), axis * sizeof s->start))
            s->count++;
        if (s->count > 1 && corner(region, period)[axis] < s->start + s->block)
            return false;
        if (s->count > 1)
            s->stride = corner(region, period)[axis] - s->start;
        for (size_t i = 0; i < region->count; i++) {
            h5_stripes actual = stripes_of_block(region, i, axis);
            uint64_t distance = slab_saturated_product(i / period % s->count, s->stride);
            if (actual.start != slab_saturated_sum(s->start, distance) || actual.block != s->block)
                return false;
        }
    }
    return period == region->count;
}

/* No dataspace is so large, and the length of such a block could pass for unlimited. */
static bool has_absurd_corner(const h5_region *region)
{
    for (size_t i = 0; i < 2 * region->count * region->rank; i++)
        if (region->coordinates[i] > INT64_MAX)
            return true;
    return false;
}

slab_status h5_patches_build(const h5_region *region, uint64_t offset, slab_arena *arena,
                             h5_patches *out, slab_error *err)
{
    if (region->kind == H5_REGION_POINTS)
        return slab_corrupt(err, offset, "virtual dataset maps a selection of points");
    if (has_absurd_corner(region))
        return slab_corrupt(err, offset, "virtual dataset maps an index of 2^63 or more");
    h5_stripes found[SLAB_MAX_RANK];
    const h5_stripes *pattern = region->kind == H5_REGION_REGULAR ? region->axes : NULL;
    if (!pattern && region->count && find_pattern(region, found))
        pattern = found;
    size_t count = pattern ? 1 : region->count;
    numbering n = {slab_arena_alloc(arena, count * region->rank, sizeof(h5_ruler)), region->rank,
                   false};
    if (!n.rulers)
        return slab_no_memory(err);
    for (size_t i = 0; i < count; i++)
        for (unsigned axis = 0; axis < n.rank; axis++)
            *ruler_at(&n, i, axis) =
                ruler_of(pattern ? pattern[axis] : stripes_of_block(region, i, axis));
    uint64_t elements = count ? number(&n, 0, count, 0, 0) : 0;
    if (n.disordered || elements > INT64_MAX)
        return slab_corrupt(err, offset, "virtual dataset maps %s",
                            n.disordered ? "blocks that are out of order"
                                         : "2^63 elements or more");
    *out = (h5_patches){n.rank, elements ? count : 0, n.rulers, elements};
    return SLAB_OK;
}

void h5_patches_bounds(const h5_patches *patches, unsigned axis, uint64_t *low, uint64_t *high)
{
    *low = UINT64_MAX;
    *high = 0;
    for (size_t i = 0; i < patches->count; i++) {
        const h5_ruler *ruler = &patches->rulers[i * patches->rank + axis];
        *low = slab_min(*low, ruler->start);
        *high = slab_max(*high, slab_saturated_sum(h5_ruler_index(ruler, ruler->length - 1), 1));
    }
}

/* The last patch whose first element has this ordinal or a lower one. */
static const h5_ruler *last_patch_from(const h5_patches *patches, uint64_t ordinal)
{
    size_t low = 0, high = patches->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (patches->rulers[(middle + 1) * patches->rank - 1].origin <= ordinal)
            low = middle;
        else
            high = middle;
    }
    return &patches->rulers[low * patches->rank];
}

/* Each round moves the ordinal back to the first mark of one more axis, which is where the patches
 * that share that mark begin. */
const h5_ruler *h5_patches_locate(const h5_patches *patches, uint64_t ordinal, uint64_t *marks)
{
    const h5_ruler *patch = patches->rulers;
    for (unsigned axis = 0; axis < patches->rank; axis++) {
        patch = last_patch_from(patches, ordinal);
        marks[axis] = (ordinal - patch[axis].origin) / patch[axis].weight;
        ordinal -= marks[axis] * patch[axis].weight;
    }
    return patch;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return a % b ? common_divisor(b, a % b) : b;
}

/* Keeps those of the stretch's marks, from `mark` on, whose indexes are evenly spaced. */
static void keep_even(const h5_ruler *ruler, uint64_t mark, h5_stretch *stretch)
{
    uint64_t room = mark < ruler->length ? ruler->length - mark : 1;
    if (ruler->block > 1)
        room = slab_min(room, ruler->block - mark % ruler->block);
    stretch->count = slab_min(stretch->count, (room - 1) / stretch->mark_step + 1);
}

bool h5_stretch_next(const h5_ruler *ruler, const slab_slice *slice, h5_stretch *stretch)
{
    uint64_t item = stretch->count ? stretch->item + (stretch->count - 1) * stretch->item_step + 1
                                   : slab_slice_below(slice, ruler->start);
    uint64_t divisor = common_divisor(ruler->stride, slice->step);
    /* Each turn goes to the next mark and then to the next index, until the two meet. */
    while (item < slice->count) {
        uint64_t index = slice->start + item * slice->step, mark = h5_ruler_below(ruler, index);
        if (mark == ruler->length || (index - ruler->start) % divisor >= ruler->block)
            return false;
        if (h5_ruler_index(ruler, mark) > index) {
            item = slab_slice_below(slice, h5_ruler_index(ruler, mark));
            continue;
        }
        *stretch = ruler->block == 1
                       ? (h5_stretch){item, ruler->stride / divisor, mark, slice->step / divisor, 0}
                       : (h5_stretch){item, 1, mark, slice->step, 0};
        stretch->count = slab_divide_up(slice->count - item, stretch->item_step);
        keep_even(ruler, mark, stretch);
        return true;
    }
    return false;
}

slab_slice h5_stretch_follow(const h5_ruler *ruler, uint64_t mark, h5_stretch *stretch)
{
    keep_even(ruler, mark, stretch);
    uint64_t step =
        slab_saturated_product(stretch->mark_step, ruler->block > 1 ? 1 : ruler->stride);
    return (slab_slice){h5_ruler_index(ruler, mark), stretch->count > 1 ? step : 1, stretch->count};
}

static uint64_t count_along(const h5_ruler *ruler, const slab_slice *slice)
{
    if (slice->step == 1)
        return h5_ruler_below(ruler, slice->start + slice->count) -
               h5_ruler_below(ruler, slice->start);
    uint64_t count = 0;
    for (h5_stretch stretch = {}; h5_stretch_next(ruler, slice, &stretch);)
        count += stretch.count;
    return count;
}

uint64_t h5_patches_count_in(const h5_patches *patches, const slab_box *box)
{
    uint64_t total = 0;
    for (size_t i = 0; i < patches->count; i++) {
        uint64_t count = 1;
        for (unsigned axis = 0; axis < box->rank && count; axis++)
            count *= count_along(&patches->rulers[i * box->rank + axis], &box->axes[axis]);
        total += count;
    }
    return total;
}
