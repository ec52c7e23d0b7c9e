/* Specification appendix D. After its kind (4 bytes) and version (4), a selection has
 *
 *     none, all     1  8 spare bytes
 *     points        1  8 spare bytes, rank (4), count, coordinates; numbers of 4 bytes
 *                   2  width (1), rank (4), count, coordinates
 *     hyperslab     1  8 spare bytes, rank (4), count, corners; numbers of 4 bytes
 *                   2  flags (1), 4 spare bytes, rank (4), pattern; numbers of 8 bytes
 *                   3  flags (1), width (1), rank (4), then a pattern or a count and corners */
#include "hdf5/value/region.h"

#include "hdf5/file.h"

#define WHAT "dataspace selection"

enum { NONE, POINTS, HYPERSLAB, ALL };
enum { IS_REGULAR = 1 };

static slab_status invalid(const slab_cursor *c, const char *fault, slab_error *err)
{
    SLAB_TRY(slab_cursor_status(c, WHAT, err));
    return slab_corrupt(err, slab_cursor_offset(c), WHAT " has %s", fault);
}

/* Gives the kind and rank, and how wide the numbers after them are. */
static slab_status parse_head(slab_cursor *c, h5_region *out, size_t *width, slab_error *err)
{
    static const unsigned newest[] = {[NONE] = 1, [POINTS] = 2, [HYPERSLAB] = 3, [ALL] = 1};
    static const h5_region_kind kinds[] = {H5_REGION_NONE, H5_REGION_POINTS, H5_REGION_BLOCKS,
                                           H5_REGION_ALL};
    uint64_t kind = slab_cursor_uint(c, 4), version = slab_cursor_uint(c, 4);
    if (kind > ALL || !version || version > newest[kind])
        return invalid(c, "an unknown kind or version", err);
    uint64_t flags = kind == HYPERSLAB && version > 1 ? slab_cursor_uint(c, 1) : 0;
    if (version == 1 || (kind == HYPERSLAB && version == 2)) {
        slab_cursor_take(c, version == 1 ? 8 : 4);
        *width = version == 1 ? 4 : 8;
    } else {
        *width = slab_cursor_uint(c, 1);
    }
    if (flags > IS_REGULAR || (*width != 2 && *width != 4 && *width != 8))
        return invalid(c, "an unknown encoding", err);

    *out = (h5_region){.kind = flags ? H5_REGION_REGULAR : kinds[kind]};
    if (kind == NONE || kind == ALL)
        return slab_cursor_status(c, WHAT, err);
    out->rank = (unsigned)slab_cursor_uint(c, 4);
    return out->rank && out->rank <= SLAB_MAX_RANK ? SLAB_OK : invalid(c, "a bad rank", err);
}

static bool corners_ascend(const h5_region *region)
{
    for (uint64_t block = 0; block < region->count; block++) {
        const uint64_t *first = region->coordinates + 2 * block * region->rank;
        for (unsigned axis = 0; axis < region->rank; axis++)
            if (first[axis] > first[region->rank + axis] ||
                first[region->rank + axis] == UINT64_MAX)
                return false;
    }
    return true;
}

static slab_status parse_coordinates(slab_cursor *c, size_t width, slab_arena *arena,
                                     h5_region *out, slab_error *err)
{
    bool blocks = out->kind == H5_REGION_BLOCKS;
    out->count = slab_cursor_uint(c, width);
    uint64_t total = slab_saturated_product(out->count, blocks ? 2 * out->rank : out->rank);
    slab_cursor numbers = slab_cursor_child(c, slab_saturated_product(total, width));
    SLAB_TRY(slab_cursor_status(c, WHAT, err));
    uint64_t *coordinates = slab_arena_alloc(arena, total, sizeof *coordinates);
    if (!coordinates)
        return slab_no_memory(err);
    for (uint64_t i = 0; i < total; i++)
        coordinates[i] = slab_cursor_uint(&numbers, width);
    out->coordinates = coordinates;
    return !blocks || corners_ascend(out) ? SLAB_OK : invalid(c, "a block of bad size", err);
}

static bool is_unlimited(const h5_stripes *axis)
{
    return axis->count == SLAB_UNLIMITED || axis->block == SLAB_UNLIMITED;
}

static bool stripes_are_valid(const h5_stripes *axis)
{
    if (!axis->stride || (axis->count > 1 && axis->block > axis->stride))
        return false;
    if (axis->block == SLAB_UNLIMITED)
        return axis->count <= 1;
    uint64_t steps = axis->count && !is_unlimited(axis) ? axis->count - 1 : 0;
    uint64_t span = slab_saturated_sum(slab_saturated_product(steps, axis->stride), axis->block);
    return slab_saturated_sum(axis->start, span) < UINT64_MAX;
}

static slab_status parse_pattern(slab_cursor *c, size_t width, slab_arena *arena, h5_region *out,
                                 slab_error *err)
{
    h5_stripes *axes = slab_arena_alloc(arena, out->rank, sizeof *axes);
    if (!axes)
        return slab_no_memory(err);
    unsigned unlimited = 0;
    for (h5_stripes *axis = axes; axis < axes + out->rank; axis++) {
        axis->start = slab_cursor_uint(c, width);
        axis->stride = slab_cursor_uint(c, width);
        axis->count = h5_optional(c, width);
        axis->block = h5_optional(c, width);
        unlimited += is_unlimited(axis);
        if (c->failed || !stripes_are_valid(axis) || unlimited > 1)
            return invalid(c, "an impossible hyperslab", err);
    }
    out->axes = axes;
    return SLAB_OK;
}

slab_status h5_region_parse(slab_cursor *cursor, slab_arena *arena, h5_region *out, slab_error *err)
{
    size_t width = 0;
    SLAB_TRY(parse_head(cursor, out, &width, err));
    if (out->kind == H5_REGION_REGULAR)
        return parse_pattern(cursor, width, arena, out, err);
    return out->rank ? parse_coordinates(cursor, width, arena, out, err) : SLAB_OK;
}
