#include "hdf5/inspect/inspection.h"

#include "slab/json.h"

#include <inttypes.h>

void h5_put(slab_inspection *inspection, json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new_nocheck(object, key, value) != 0)
        inspection->out_of_memory = true;
}

static void append(slab_inspection *inspection, json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0)
        inspection->out_of_memory = true;
}

static json_t *number(uint64_t value)
{
    if (value == H5_UNDEFINED)
        return json_null();
    return value > INT64_MAX ? json_sprintf("%" PRIu64, value) : json_integer((json_int_t)value);
}

void h5_put_number(slab_inspection *inspection, json_t *object, const char *key, uint64_t value)
{
    h5_put(inspection, object, key, number(value));
}

void h5_put_numbers(slab_inspection *inspection, json_t *object, const char *key,
                    const uint64_t *values, size_t count)
{
    json_t *array = h5_put_array(inspection, object, key);
    for (size_t i = 0; i < count; i++)
        append(inspection, array, number(values[i]));
}

/* Parses and clears the chain. */
static void put_written(slab_inspection *inspection, json_t *object, const char *key,
                        slab_chain *json)
{
    const char *text = (const char *)slab_chain_flatten(json);
    h5_put(inspection, object, key, json_loadb(text, json->length, JSON_DECODE_ANY, NULL));
    slab_chain_clear(json);
}

void h5_put_text(slab_inspection *inspection, json_t *object, const char *key, const char *text)
{
    json_t *valid = json_string(text);
    if (valid) {
        h5_put(inspection, object, key, valid);
        return;
    }
    slab_chain repaired = {};
    slab_json_string(&repaired, text);
    put_written(inspection, object, key, &repaired);
}

void h5_put_file(slab_inspection *inspection, json_t *object, const char *stored_name)
{
    slab_chain name = {};
    slab_link_file(&inspection->node, &(slab_link){.file = stored_name}, &name);
    slab_chain_write(&name, "", 1);
    const char *text = (const char *)slab_chain_flatten(&name);
    inspection->out_of_memory |= !text;
    h5_put_text(inspection, object, "file", text);
    slab_chain_clear(&name);
}

void h5_put_link(slab_inspection *inspection, json_t *object, const slab_link *link)
{
    static const char *const kinds[] = {[SLAB_HARD_LINK] = "hard",
                                        [SLAB_SOFT_LINK] = "soft",
                                        [SLAB_EXTERNAL_LINK] = "external",
                                        [SLAB_UNKNOWN_LINK] = "user-defined"};
    h5_put_text(inspection, object, "name", link->name);
    h5_put_text(inspection, object, "link", kinds[link->kind]);
    if (link->kind == SLAB_HARD_LINK)
        h5_put_number(inspection, object, "address", link->id);
    if (link->target)
        h5_put_text(inspection, object, "target", link->target);
    if (link->file)
        h5_put_file(inspection, object, link->file);
}

json_t *h5_put_array(slab_inspection *inspection, json_t *object, const char *key)
{
    json_t *array = json_array();
    h5_put(inspection, object, key, array);
    return inspection->out_of_memory ? NULL : array;
}

json_t *h5_append_object(slab_inspection *inspection, json_t *array)
{
    json_t *object = json_object();
    append(inspection, array, object);
    return inspection->out_of_memory ? NULL : object;
}
