/* Scales are a convention of attributes.
 *
 *   CLASS = "DIMENSION_SCALE"   marks a dataset as a scale, which describes its own first axis
 *   DIMENSION_LIST              per axis, a sequence of references to scales; the first one counts
 *   NAME                        on a scale; by it netCDF marks one that holds no coordinates
 *   _Netcdf4Dimid               on a scale: the number of its netCDF dimension
 *   _Netcdf4Coordinates         per axis, such a number; for a dataset that can have no list
 *
 * A dimension is named after its scale's link. */
#include "hdf5/dimensions.h"

#include "hdf5/address_map.h"
#include "hdf5/attribute.h"
#include "hdf5/paths.h"
#include "hdf5/value/global_heap.h"

#define PLACEHOLDER_NAME "This is a netCDF dimension but not a netCDF variable"
/* netCDF's prefix for a variable that shares its name with a dimension. */
#define RENAMED_PREFIX "_nc4_non_coord_"

typedef struct {
    slab_session *session;
    slab_file *file;
    slab_arena scratch;
} finder;

static slab_status find_attribute(finder *f, uint64_t address, const char *name, h5_attribute *out,
                                  slab_error *err)
{
    const h5_header *header;
    SLAB_TRY(h5_header_load(f->file, address, &header, err));
    slab_status status =
        h5_attribute_find(f->session, f->file, header, name, &f->scratch, out, err);
    slab_release(header);
    return status;
}

static slab_status text_starts_with(finder *f, uint64_t address, const char *name,
                                    const char *start, bool *out, slab_error *err)
{
    h5_attribute text;
    SLAB_TRY(find_attribute(f, address, name, &text, err));
    *out = false;
    if (text.count != 1 || text.datatype.type->kind != SLAB_STRING)
        return SLAB_OK;
    slab_chain value = {};
    char found[sizeof PLACEHOLDER_NAME] = "";
    slab_status status =
        h5_convert(f->session, f->file, &text.datatype, text.data.bytes, 1, 0, &value, err);
    if (status == SLAB_OK) {
        slab_chain_seek(&value, text.datatype.type->size ? 0 : sizeof(uint32_t));
        slab_chain_read(&value, found, sizeof found - 1);
        *out = strncmp(found, start, strlen(start)) == 0;
    }
    slab_chain_clear(&value);
    return status;
}

static slab_status is_scale(finder *f, uint64_t address, bool *out, slab_error *err)
{
    return text_starts_with(f, address, "CLASS", "DIMENSION_SCALE", out, err);
}

/* Whether the attribute is exactly `count` of netCDF's integers, which are then put in `out`. */
static bool read_numbers(const h5_attribute *attribute, size_t count, int32_t *out)
{
    if (attribute->count != count || attribute->datatype.type->number != SLAB_I32)
        return false;
    h5_convert_fixed(&attribute->datatype, attribute->data.bytes, count, (uint8_t *)out);
    return true;
}

/* The file's scales that have netCDF numbers. */
typedef struct {
    slab_ref ref;
    h5_address_map known; /* from a dimension's number to a place in `addresses` */
    uint64_t *addresses;
} numbered_scales;

static slab_status note_scale(finder *f, uint64_t address, numbered_scales *scales, slab_error *err)
{
    bool scale;
    SLAB_TRY(is_scale(f, address, &scale, err));
    if (!scale)
        return SLAB_OK;
    h5_attribute attribute;
    int32_t number;
    SLAB_TRY(find_attribute(f, address, "_Netcdf4Dimid", &attribute, err));
    if (!read_numbers(&attribute, 1, &number) ||
        h5_address_map_find(&scales->known, (uint32_t)number) != H5_ABSENT)
        return SLAB_OK;
    scales->addresses[scales->known.count] = address;
    return h5_address_map_add(&scales->known, slab_shared_arena(scales), (uint32_t)number, err);
}

static slab_status note_scales(finder *f, const h5_paths *paths, numbered_scales *scales,
                               slab_error *err)
{
    size_t count = h5_paths_count(paths);
    scales->addresses = slab_arena_alloc(slab_shared_arena(scales), count, sizeof(uint64_t));
    if (!scales->addresses)
        return slab_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        finder each = {.session = f->session, .file = f->file};
        slab_status status = note_scale(&each, h5_paths_address(paths, i), scales, err);
        slab_arena_clear(&each.scratch);
        SLAB_TRY(h5_tolerate(status));
    }
    return SLAB_OK;
}

static slab_status load_numbered_scales(void *context, void **out, slab_error *err)
{
    finder *f = context;
    const h5_paths *paths;
    SLAB_TRY(h5_paths_load(f->session, f->file, &paths, err));
    numbered_scales *scales = slab_shared_new(sizeof *scales);
    slab_status status = scales ? note_scales(f, paths, scales, err) : slab_no_memory(err);
    slab_release(paths);
    return h5_deliver(status, scales, out);
}

/* Each of the next three fills in the scales of axes that have none yet. */

static slab_status scale_from_itself(finder *f, const slab_object *dataset, uint64_t *scales,
                                     slab_error *err)
{
    bool scale;
    SLAB_TRY(is_scale(f, dataset->id, &scale, err));
    if (scale && scales[0] == H5_UNDEFINED)
        scales[0] = dataset->id;
    return SLAB_OK;
}

static slab_status scales_from_numbers(finder *f, const slab_object *dataset, uint64_t *scales,
                                       slab_error *err)
{
    h5_attribute attribute;
    int32_t numbers[SLAB_MAX_RANK];
    SLAB_TRY(find_attribute(f, dataset->id, "_Netcdf4Coordinates", &attribute, err));
    if (!read_numbers(&attribute, dataset->shape.rank, numbers))
        return SLAB_OK;
    for (unsigned axis = 0; axis < dataset->shape.rank; axis++) {
        if (scales[axis] != H5_UNDEFINED)
            continue;
        const numbered_scales *numbered;
        slab_key key = {.load = load_numbered_scales};
        SLAB_TRY(slab_cache_get(f->file->scope, &key, f, &numbered, err));
        size_t place = h5_address_map_find(&numbered->known, (uint32_t)numbers[axis]);
        if (place != H5_ABSENT)
            scales[axis] = numbered->addresses[place];
        slab_release(numbered);
    }
    return SLAB_OK;
}

/* A sequence is a count and a place in the global heap. */
static slab_status first_target(h5_heap_reader *heap, const slab_type *reference,
                                slab_cursor sequence, uint64_t *out, slab_error *err)
{
    if (slab_cursor_uint(&sequence, 4) == 0)
        return SLAB_OK;
    slab_cursor references;
    SLAB_TRY(h5_heap_follow(heap, sequence, &references, err));
    if (reference->stored.revised_reference)
        slab_cursor_take(&references, 3); /* kind, flags, and the size of the address */
    *out = h5_target_address(heap->file, &references);
    return SLAB_OK;
}

static slab_status scales_from_list(finder *f, const slab_object *dataset, uint64_t *scales,
                                    slab_error *err)
{
    h5_attribute list;
    SLAB_TRY(find_attribute(f, dataset->id, "DIMENSION_LIST", &list, err));
    const slab_type *type = list.datatype.type;
    if (list.count != dataset->shape.rank || type->kind != SLAB_SEQUENCE ||
        type->base->kind != SLAB_REFERENCE)
        return SLAB_OK;
    h5_heap_reader heap = {.file = f->file};
    slab_status status = SLAB_OK;
    for (unsigned axis = 0; axis < list.count && status == SLAB_OK; axis++) {
        slab_cursor sequence = slab_cursor_child(&list.data, type->stored.size);
        status = h5_tolerate(first_target(&heap, type->base, sequence, &scales[axis], err));
    }
    h5_heap_reader_clear(&heap);
    return status;
}

static slab_status describe(finder *f, uint64_t scale, slab_arena *arena, slab_dimension *out,
                            slab_error *err)
{
    const h5_paths *paths;
    const char *path;
    SLAB_TRY(h5_paths_load(f->session, f->file, &paths, err));
    slab_status status = h5_paths_find(paths, scale, arena, &path, err);
    slab_release(paths);
    if (status != SLAB_OK || !path)
        return status;
    bool placeholder;
    SLAB_TRY(text_starts_with(f, scale, "NAME", PLACEHOLDER_NAME, &placeholder, err));
    out->path = placeholder ? NULL : path;
    out->name = strrchr(path, '/') + 1;
    if (strncmp(out->name, RENAMED_PREFIX, strlen(RENAMED_PREFIX)) == 0)
        out->name += strlen(RENAMED_PREFIX);
    return SLAB_OK;
}

static slab_status find_dimensions(finder *f, const slab_object *dataset,
                                   slab_dimensions *dimensions, slab_error *err)
{
    if (dataset->shape.rank == 0)
        return SLAB_OK;
    uint64_t scales[SLAB_MAX_RANK];
    for (unsigned axis = 0; axis < SLAB_MAX_RANK; axis++)
        scales[axis] = H5_UNDEFINED;
    SLAB_TRY(h5_tolerate(scales_from_list(f, dataset, scales, err)));
    SLAB_TRY(h5_tolerate(scale_from_itself(f, dataset, scales, err)));
    SLAB_TRY(h5_tolerate(scales_from_numbers(f, dataset, scales, err)));
    slab_arena *arena = slab_shared_arena(dimensions);
    for (unsigned axis = 0; axis < dataset->shape.rank; axis++)
        if (scales[axis] != H5_UNDEFINED)
            SLAB_TRY(h5_tolerate(describe(f, scales[axis], arena, &dimensions->axes[axis], err)));
    return SLAB_OK;
}

slab_status h5_dimensions_read(const slab_node *dataset, const slab_dimensions **out,
                               slab_error *err)
{
    slab_dimensions *dimensions = slab_shared_new(sizeof *dimensions);
    if (!dimensions)
        return slab_no_memory(err);
    finder f = {.session = dataset->session, .file = dataset->file};
    slab_status status = find_dimensions(&f, dataset->object, dimensions, err);
    slab_arena_clear(&f.scratch);
    return h5_deliver(status, dimensions, (void **)out);
}
