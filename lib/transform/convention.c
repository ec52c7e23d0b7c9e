#include "transform/convention.h"

#include "model/format.h"
#include "transform/table.h"

#include <math.h>
#include <strings.h>

/* Each costs a pass over the data. */
enum { MOST_MISSING_VALUES = 256 };

typedef struct {
    const slab_node *dataset;
    const slab_attributes *attributes;
    const char *member;
    slab_number stored;
    slab_number meant; /* the same bits, with the sign that _Unsigned gives them */
} variable;

/* The numbers in an attribute. None if it is absent or holds something else. */
typedef struct {
    slab_number number;
    const uint8_t *bytes;
    size_t count, stride;
} number_list;

static slab_status find_numbers(const variable *v, const char *name, number_list *out,
                                slab_error *err)
{
    *out = (number_list){};
    const slab_attribute *attribute = slab_attributes_find(v->attributes, name);
    if (attribute && attribute->error)
        return slab_fail(err, SLAB_CORRUPT, "the values depend on attribute %s: %s", name,
                         attribute->error);
    if (!attribute || !attribute->type->size || !attribute->size)
        return SLAB_OK;
    slab_field field = slab_field_whole(attribute->type);
    if (v->member)
        slab_field_find(attribute->type, v->member, strlen(v->member), &field);
    if (field.type->number)
        *out = (number_list){field.type->number, attribute->bytes + field.start.offset,
                             attribute->size / attribute->type->size, attribute->type->size};
    return SLAB_OK;
}

static slab_exact number_at(const number_list *list, size_t index)
{
    return slab_exact_read(list->number, list->bytes + index * list->stride);
}

/* Takes a number as the data would hold it. Writers give a float32 variable the double 1e20 as
 * its missing value, and an _Unsigned byte the fill value -1. */
static slab_exact as_data(const variable *v, slab_exact value)
{
    if (v->meant == v->stored)
        return slab_exact_round(v->stored, value);
    slab_exact half = ldexpl(1, 8 * (int)slab_number_size(v->stored) - 1);
    if (slab_number_is_signed(v->stored))
        return value < 0 && value >= -half ? value + 2 * half : value;
    return value >= half && value < 2 * half ? value - 2 * half : value;
}

static bool says(const slab_attribute *attribute, const char *word)
{
    if (!attribute || attribute->error || attribute->type->kind != SLAB_STRING || !attribute->size)
        return false;
    slab_bytes text = slab_take_content(attribute->type, &(const uint8_t *){attribute->bytes});
    return text.size == strlen(word) && strncasecmp((const char *)text.bytes, word, text.size) == 0;
}

/* Each unsigned type follows its signed twin in slab_number. */
static slab_number meant_number(const slab_attributes *attributes, slab_number stored)
{
    const slab_attribute *is_unsigned = slab_attributes_find(attributes, "_Unsigned");
    if (slab_number_is_float(stored))
        return stored;
    if (slab_number_is_signed(stored))
        return says(is_unsigned, "true") ? stored + 1 : stored;
    return says(is_unsigned, "false") ? stored - 1 : stored;
}

/* NC_FILL_SHORT and its kin in netcdf.h. Bytes have too few values to spare one. */
static slab_exact default_fill(slab_number number)
{
    static const slab_exact fills[] = {
        [SLAB_I8] = NAN,
        [SLAB_U8] = NAN,
        [SLAB_I16] = -32767,
        [SLAB_U16] = 65535,
        [SLAB_I32] = -2147483647,
        [SLAB_U32] = 4294967295,
        [SLAB_I64] = -9223372036854775806.0L,
        [SLAB_U64] = 18446744073709551614.0L,
        [SLAB_F16] = NAN,
        [SLAB_F32] = 0x1.ep122,
        [SLAB_F64] = 0x1.ep122,
    };
    return fills[number];
}

static bool has_netcdf_mark(const slab_attributes *attributes)
{
    return slab_attributes_find(attributes, "_NCProperties") ||
           slab_attributes_find(attributes, "_nc3_strict") ||
           slab_attributes_find(attributes, "_Netcdf4Dimid") ||
           slab_attributes_find(attributes, "_Netcdf4Coordinates");
}

/* Files from before netCDF 4.4.1 may bear no mark. Their variables still have dimension scales,
 * and the default fill as their HDF5 fill value. */
static bool looks_like_netcdf(const variable *v)
{
    const slab_object *object = v->dataset->object;
    bool has_scales = object->shape.rank == 0 ||
                      slab_attributes_find(v->attributes, "DIMENSION_LIST") ||
                      says(slab_attributes_find(v->attributes, "CLASS"), "DIMENSION_SCALE");
    return has_scales && object->fill &&
           slab_exact_read(v->stored, object->fill) == default_fill(v->stored);
}

static slab_status is_netcdf(const variable *v, bool *out, slab_error *err)
{
    *out = has_netcdf_mark(v->attributes) || looks_like_netcdf(v);
    if (*out)
        return SLAB_OK;
    slab_node root = {v->dataset->session, v->dataset->file, NULL};
    SLAB_TRY(root.file->format->root(root.session, root.file, &root.object, err));
    const slab_attributes *attributes = NULL;
    slab_status status = slab_node_attributes(&root, &attributes, err);
    *out = status == SLAB_OK && has_netcdf_mark(attributes);
    slab_release(attributes);
    slab_release(root.object);
    return slab_is_transient(status) ? status : SLAB_OK;
}

static void exclude(const variable *v, slab_exact value, slab_conversion *out)
{
    value = as_data(v, value);
    if (!isnan(value))
        out->tests[out->test_count++] = slab_interval_of(v->meant, value, value, true);
}

static slab_status exclude_default_fill(const variable *v, slab_conversion *out, slab_error *err)
{
    bool netcdf = false;
    if (v->dataset->object->type->number && !isnan(default_fill(v->stored)))
        SLAB_TRY(is_netcdf(v, &netcdf, err));
    if (netcdf)
        exclude(v, default_fill(v->stored), out);
    return SLAB_OK;
}

static slab_status exclude_invalid(const variable *v, slab_conversion *out, slab_error *err)
{
    number_list range, least, most;
    SLAB_TRY(find_numbers(v, "valid_range", &range, err));
    SLAB_TRY(find_numbers(v, "valid_min", &least, err));
    SLAB_TRY(find_numbers(v, "valid_max", &most, err));
    slab_exact low = -INFINITY, high = INFINITY;
    if (range.count == 2) {
        low = fmaxl(low, as_data(v, number_at(&range, 0)));
        high = fminl(high, as_data(v, number_at(&range, 1)));
    }
    if (least.count == 1)
        low = fmaxl(low, as_data(v, number_at(&least, 0)));
    if (most.count == 1)
        high = fminl(high, as_data(v, number_at(&most, 0)));
    if (low > -INFINITY || high < INFINITY)
        out->tests[out->test_count++] = slab_interval_of(v->meant, low, high, false);
    return SLAB_OK;
}

static slab_status read_missing(const variable *v, slab_arena *arena, slab_conversion *out,
                                slab_error *err)
{
    number_list fill, missing;
    SLAB_TRY(find_numbers(v, "_FillValue", &fill, err));
    SLAB_TRY(find_numbers(v, "missing_value", &missing, err));
    if (missing.count > MOST_MISSING_VALUES)
        return slab_fail(err, SLAB_UNSUPPORTED,
                         "missing_value lists %zu values, and at most %d are supported; ask for "
                         "the values as they are stored",
                         missing.count, MOST_MISSING_VALUES);
    out->tests = slab_arena_alloc(arena, missing.count + 2, sizeof *out->tests);
    if (!out->tests)
        return slab_no_memory(err);
    if (fill.count)
        exclude(v, number_at(&fill, 0), out);
    else
        SLAB_TRY(exclude_default_fill(v, out, err));
    for (size_t i = 0; i < missing.count; i++)
        if (!fill.count || number_at(&missing, i) != number_at(&fill, 0))
            exclude(v, number_at(&missing, i), out);
    return exclude_invalid(v, out, err);
}

/* Leaves `out` alone if the attribute is absent. */
static slab_status read_coefficient(const variable *v, const char *name, double *out,
                                    slab_error *err)
{
    number_list list;
    SLAB_TRY(find_numbers(v, name, &list, err));
    if (list.count == 1)
        *out = (double)number_at(&list, 0);
    else if (slab_attributes_find(v->attributes, name))
        return slab_fail(err, SLAB_INVALID,
                         "attribute %s is not a single number; ask without decode=cf", name);
    return SLAB_OK;
}

static slab_status read_packing(const variable *v, slab_conversion *out, slab_error *err)
{
    out->number = v->meant;
    out->scale = 1;
    out->offset = -0.0; /* adding this changes nothing, not even the sign of a zero */
    SLAB_TRY(read_coefficient(v, "scale_factor", &out->scale, err));
    SLAB_TRY(read_coefficient(v, "add_offset", &out->offset, err));
    out->scaled = out->scale != 1 || out->offset != 0;
    return SLAB_OK;
}

slab_status slab_convention_read(const slab_node *dataset, const char *member, slab_number number,
                                 slab_treatment treatment, slab_arena *arena, slab_conversion *out,
                                 slab_error *err)
{
    *out = (slab_conversion){.number = number};
    if (treatment == SLAB_AS_STORED)
        return SLAB_OK;
    variable v = {.dataset = dataset, .member = member, .stored = number};
    SLAB_TRY(slab_node_attributes(dataset, &v.attributes, err));
    v.meant = meant_number(v.attributes, number);
    slab_status status = read_missing(&v, arena, out, err);
    if (status == SLAB_OK && treatment == SLAB_DECODED)
        status = read_packing(&v, out, err);
    slab_release(v.attributes);
    return status;
}
