/* The heap block is a version, a count, the mappings and a checksum. A mapping is the names of its
 * source's file and dataset, the selection in the source, and that in the virtual dataset. From
 * version 1 on it begins with flags, by which a name can be the number of an earlier mapping. */
#include "hdf5/storage/virtual/mapping.h"

#include "hdf5/storage/virtual/source.h"
#include "hdf5/value/global_heap.h"

#define WHAT "virtual dataset heap block"

enum { SHARED_FILE = 0x01, SHARED_DATASET = 0x02, OWN_FILE = 0x04 };
enum { SMALLEST_MAPPING = 16 };

typedef struct {
    const slab_file *file;
    const h5_dataset *dataset;
    slab_arena *arena;
    slab_cursor cursor;
    unsigned version;
    h5_mappings *mappings; /* those read so far */
} parser;

static slab_status parse_name(parser *p, unsigned flags, unsigned shared_flag, const char **out,
                              slab_error *err)
{
    if (flags & shared_flag) {
        uint64_t earlier = h5_length(p->file, &p->cursor);
        if (earlier >= p->mappings->count)
            return slab_corrupt(err, slab_cursor_offset(&p->cursor),
                                WHAT " takes a name from a later mapping");
        const h5_mapping *other = &p->mappings->items[earlier];
        *out = shared_flag == SHARED_FILE ? other->file : other->dataset;
        return SLAB_OK;
    }
    const char *text = slab_cursor_string(&p->cursor);
    SLAB_TRY(slab_cursor_status(&p->cursor, WHAT, err));
    if (strlen(text) >= H5_SOURCE_NAME_SIZE)
        return slab_corrupt(err, slab_cursor_offset(&p->cursor), WHAT " has too long a name");
    *out = slab_arena_text(p->arena, text);
    return *out ? SLAB_OK : slab_no_memory(err);
}

static slab_status parse_side(parser *p, h5_side *out, slab_error *err)
{
    uint64_t offset = slab_cursor_offset(&p->cursor);
    slab_arena scratch = {};
    h5_region region;
    slab_status status = h5_region_parse(&p->cursor, &scratch, &region, err);
    if (status == SLAB_OK) {
        out->all = region.kind == H5_REGION_ALL;
        status = h5_patches_build(&region, offset, p->arena, &out->patches, err);
    }
    for (unsigned i = 0; out->patches.count && region.axes && i < region.rank; i++) {
        if (region.axes[i].count == SLAB_UNLIMITED || region.axes[i].block == SLAB_UNLIMITED) {
            out->unlimited = true;
            out->axis = i;
            out->stripes = region.axes[i];
        }
    }
    slab_arena_clear(&scratch);
    return status;
}

/* What is wrong with the mapping, or NULL. A source that is taken whole is measured when opened. */
static const char *classify(const slab_shape *shape, h5_mapping *m)
{
    const h5_side *target = &m->target, *source = &m->source;
    uint64_t elements = target->all ? slab_shape_count(shape) : target->patches.elements;
    if (target->patches.count && target->patches.rank != shape->rank)
        return "a selection of another rank than the dataset";
    if (target->unlimited)
        m->kind = source->unlimited ? H5_GROWING_MAPPING : H5_NUMBERED_MAPPING;
    else if (source->unlimited)
        return "an unlimited selection to a limited one";
    if (m->kind == H5_NUMBERED_MAPPING) {
        if (target->stripes.block == SLAB_UNLIMITED ||
            !(h5_name_is_numbered(m->file) || h5_name_is_numbered(m->dataset)))
            return "a limited selection to an unlimited one";
        elements = slab_saturated_product(elements, target->stripes.block);
    }
    return source->all || source->patches.elements == elements ? NULL
                                                               : "selections of unequal sizes";
}

static slab_status parse_mapping(parser *p, h5_mapping *out, slab_error *err)
{
    uint64_t offset = slab_cursor_offset(&p->cursor);
    unsigned flags = p->version ? slab_cursor_uint(&p->cursor, 1) : 0;
    if (flags & ~(SHARED_FILE | SHARED_DATASET | OWN_FILE))
        return slab_corrupt(err, offset, WHAT " has unknown flags 0x%x", flags);
    out->file = ".";
    if (!(flags & OWN_FILE))
        SLAB_TRY(parse_name(p, flags, SHARED_FILE, &out->file, err));
    SLAB_TRY(parse_name(p, flags, SHARED_DATASET, &out->dataset, err));
    SLAB_TRY(parse_side(p, &out->source, err));
    SLAB_TRY(parse_side(p, &out->target, err));
    const char *fault = classify(&p->dataset->object.shape, out);
    return fault ? slab_corrupt(err, offset, "virtual dataset maps %s", fault) : SLAB_OK;
}

static slab_status check_block(slab_cursor block, slab_arena *scratch, slab_error *err)
{
    uint8_t *bytes = slab_arena_copy(scratch, block.bytes, block.size);
    h5_block checked = {WHAT, .address = block.origin, .size = block.size, .checksummed = true};
    return bytes ? h5_block_check(&checked, bytes, err) : slab_no_memory(err);
}

static slab_status parse_block(parser *p, slab_cursor block, slab_error *err)
{
    slab_arena scratch = {};
    slab_status status = check_block(block, &scratch, err);
    slab_arena_clear(&scratch);
    SLAB_TRY(status);
    p->cursor = slab_cursor_child(&block, block.size - H5_CHECKSUM_SIZE);
    SLAB_TRY(h5_version(&p->cursor, WHAT, 0, 1, &p->version, err));
    uint64_t count = h5_length(p->file, &p->cursor);
    if (count > slab_cursor_left(&p->cursor) / SMALLEST_MAPPING)
        return slab_corrupt(err, block.origin, WHAT " counts more mappings than it holds");
    h5_mappings *mappings = p->mappings;
    mappings->items = slab_arena_alloc(p->arena, count, sizeof(h5_mapping));
    if (!mappings->items)
        return slab_no_memory(err);
    for (; mappings->count < count; mappings->count++) {
        SLAB_TRY(parse_mapping(p, &mappings->items[mappings->count], err));
        mappings->unlimited |= mappings->items[mappings->count].kind != H5_FIXED_MAPPING;
    }
    return slab_cursor_status(&p->cursor, WHAT, err);
}

static void bounds_of(const h5_mapping *mapping, unsigned axis, uint64_t *low, uint64_t *high)
{
    *low = 0;
    *high = UINT64_MAX;
    if (!mapping->target.all)
        h5_patches_bounds(&mapping->target.patches, axis, low, high);
}

static bool follow_each_other(const h5_mappings *mappings, unsigned axis)
{
    uint64_t reach = 0, low, high;
    for (size_t i = 0; i < mappings->count; i++) {
        bounds_of(&mappings->items[i], axis, &low, &high);
        if (low < reach)
            return false;
        reach = slab_max(reach, high);
    }
    return true;
}

static void survey(h5_mappings *mappings, unsigned rank)
{
    for (unsigned axis = 0; axis < rank && !mappings->disjoint; axis++)
        mappings->disjoint = follow_each_other(mappings, axis);
    h5_mapping *items = mappings->items;
    for (size_t i = 0; i < mappings->count; i++) {
        bounds_of(&items[i], 0, &items[i].floor, &items[i].reach);
        if (i)
            items[i].reach = slab_max(items[i].reach, items[i - 1].reach);
    }
    for (size_t i = mappings->count; i-- > 1;)
        items[i - 1].floor = slab_min(items[i - 1].floor, items[i].floor);
}

slab_status h5_mappings_load(slab_file *file, h5_dataset *dataset, slab_error *err)
{
    parser p = {.file = file, .dataset = dataset, .arena = slab_shared_arena(dataset)};
    dataset->mappings = p.mappings = slab_arena_alloc(p.arena, 1, sizeof *p.mappings);
    if (!p.mappings)
        return slab_no_memory(err);
    if (dataset->layout.address == H5_UNDEFINED)
        return SLAB_OK;
    h5_heap_reader heap = {.file = file};
    slab_cursor block;
    slab_status status =
        h5_heap_read(&heap, dataset->layout.address, dataset->layout.heap_index, &block, err);
    if (status == SLAB_OK)
        status = parse_block(&p, block, err);
    h5_heap_reader_clear(&heap);
    if (status == SLAB_OK)
        survey(p.mappings, dataset->object.shape.rank);
    return status;
}

/* The first mapping whose floor, or else whose reach, is above `index`. */
static size_t first_above(const h5_mappings *mappings, bool floor, uint64_t index)
{
    size_t low = 0, high = mappings->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((floor ? mappings->items[middle].floor : mappings->items[middle].reach) <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void h5_mappings_near(const h5_mappings *mappings, const slab_box *box, size_t *first, size_t *end)
{
    slab_slice rows = box->rank ? box->axes[0] : (slab_slice){0, 1, 1};
    *first = first_above(mappings, false, rows.start);
    *end = first_above(mappings, true, rows.start + (rows.count - 1) * rows.step);
}
