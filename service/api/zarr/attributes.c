/* Attributes and fill values, spelled as Zarr and xarray read them. */
#include "api/zarr/netcdf.h"
#include "api/zarr/store.h"
#include "slab/json.h"

#include <math.h>

static double to_double(const slab_type *type, const uint8_t *bytes)
{
    double value;
    slab_numbers_to_doubles(type->number, bytes, 1, &value);
    return value;
}

static void write_float_fill(slab_chain *out, const slab_type *type, const uint8_t *bytes)
{
    double value = to_double(type, bytes);
    if (isnan(value))
        slab_chain_text(out, "\"NaN\"");
    else
        slab_json_double(out, value);
}

static void write_base64(slab_chain *out, const void *bytes, size_t size)
{
    slab_json_values(out, &(slab_type){.kind = SLAB_OPAQUE, .size = size}, NULL, bytes,
                     SLAB_JSON_PLAIN);
}

void zarr_write_fill(const slab_object *dataset, const zarr_array *array, slab_chain *out)
{
    static const uint8_t zeros[2 * sizeof(double)];
    const uint8_t *fill = dataset->fill ? dataset->fill : zeros;
    if (array->element == ZARR_STRING && !dataset->fill) {
        slab_json_string(out, "");
    } else if (array->element == ZARR_CHARACTER) {
        write_base64(out, fill, 1);
    } else if (array->element == ZARR_BOOLEAN) {
        slab_chain_text(out, *fill ? "true" : "false");
    } else if (array->element == ZARR_COMPLEX) {
        slab_chain_text(out, "[");
        write_float_fill(out, array->number, fill);
        slab_chain_text(out, ",");
        write_float_fill(out, array->number, fill + array->number->size);
        slab_chain_text(out, "]");
    } else if (dataset->type->kind == SLAB_FLOAT) {
        write_float_fill(out, dataset->type, fill);
    } else {
        slab_json_values(out, array->number ? array->number : dataset->type, NULL, fill,
                         SLAB_JSON_PLAIN);
    }
}

/* Narrow floats are widened: a client parses doubles, and must find `missing_value` in the data. */
static slab_status write_value(const slab_attribute *attribute, slab_chain *out, slab_error *err)
{
    const slab_type *type = attribute->type;
    slab_shape shape = slab_attribute_shape(attribute);
    uint64_t count = slab_shape_count(&shape);
    const slab_shape *nesting = count == 1 ? NULL : &shape;
    if (count == 0) {
        slab_chain_text(out, type->kind == SLAB_STRING ? "\"\"" : "[]");
    } else if (type->kind == SLAB_FLOAT) {
        slab_block *wide = slab_block_new(count * sizeof(double));
        if (!wide)
            return slab_no_memory(err);
        slab_numbers_to_doubles(type->number, attribute->bytes, count, (double *)wide->bytes);
        slab_json_values(out, slab_number_type(SLAB_F64), nesting, wide->bytes, SLAB_JSON_PLAIN);
        slab_release(wide);
    } else {
        slab_json_values(out, type, nesting, attribute->bytes, SLAB_JSON_PLAIN);
    }
    return SLAB_OK;
}

/* xarray raises on any _FillValue but a number for integers and base64 of a double for floats. */
static slab_status write_mask(const slab_attribute *mask, const zarr_array *array, bool *first,
                              slab_chain *out, slab_error *err)
{
    if (array->element != ZARR_NUMBER || mask->type->number == SLAB_NO_NUMBER ||
        mask->size != mask->type->size)
        return SLAB_OK;
    double value = to_double(mask->type, mask->bytes);
    if (array->number->kind != SLAB_FLOAT && (!isfinite(value) || value != trunc(value)))
        return SLAB_OK;
    slab_json_key(out, mask->name, first);
    if (array->number->kind != SLAB_FLOAT)
        return write_value(mask, out, err);
    write_base64(out, &value, sizeof value);
    return SLAB_OK;
}

static slab_status write_attribute(const slab_attributes *all, const slab_attribute *attribute,
                                   const zarr_array *array, bool *first, slab_chain *out,
                                   slab_error *err)
{
    const char *name = attribute->name;
    if (attribute->error || netcdf_is_bookkeeping(all, name))
        return SLAB_OK;
    if (array && strcmp(name, "_FillValue") == 0) {
        /* Strings cannot have one, but xarray masks them alike by its other name. */
        name = "missing_value";
        if (array->element != ZARR_STRING || slab_attributes_find(all, name))
            return write_mask(attribute, array, first, out, err);
    }
    slab_json_key(out, name, first);
    return write_value(attribute, out, err);
}

slab_status zarr_write_attributes(const slab_node *node, const zarr_array *array, slab_chain *out,
                                  slab_error *err)
{
    const slab_attributes *attributes;
    SLAB_TRY(slab_node_attributes(node, &attributes, err));
    slab_chain_text(out, "\"attributes\":{");
    slab_status status = SLAB_OK;
    bool first = true;
    for (size_t i = 0; status == SLAB_OK && i < attributes->count; i++)
        status = write_attribute(attributes, &attributes->items[i], array, &first, out, err);
    slab_chain_text(out, "}");
    slab_release(attributes);
    return status;
}
