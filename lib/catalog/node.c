/* What can be asked of a node, whatever its format. */
#include "catalog/catalog.h"

#include <stdlib.h>

slab_node slab_node_copy(const slab_node *node)
{
    return (slab_node){node->session, slab_retain(node->file), slab_retain(node->object)};
}

void slab_node_release(slab_node *node)
{
    slab_release(node->object);
    slab_release(node->file);
    *node = (slab_node){};
}

const char *slab_kind_name(slab_kind kind)
{
    static const char *const names[] = {"directory", "group", "dataset", "datatype"};
    return names[kind];
}

const char *slab_node_format(const slab_node *node)
{
    return node->file->format->name;
}

const char *slab_node_file_path(const slab_node *node)
{
    return node->file->path;
}

uint64_t slab_node_version(const slab_node *node)
{
    return node->file->version ^ node->object->index_version;
}

bool slab_node_same(const slab_node *a, const slab_node *b)
{
    return a->object->id == b->object->id && a->object->kind == b->object->kind &&
           (a->file == b->file || strcmp(a->file->path, b->file->path) == 0);
}

bool slab_node_is_root(const slab_node *node)
{
    return node->object->kind == SLAB_GROUP && node->object->id == node->file->root_id;
}

slab_status slab_node_dataset(const slab_node *node, slab_node *out, slab_error *err)
{
    if (node->object->kind == SLAB_DATASET) {
        *out = slab_node_copy(node);
        return SLAB_OK;
    }
    if (node->file->format->default_dataset)
        return slab_node_lookup(node, node->file->format->default_dataset, out, err);
    return slab_fail(err, SLAB_INVALID,
                     "a %s holds no data; name a dataset, or drop the parameters to see what it is",
                     slab_kind_name(node->object->kind));
}

static slab_status load_empty(size_t size, void **out, slab_error *err)
{
    *out = slab_shared_new(size);
    return *out ? SLAB_OK : slab_no_memory(err);
}

static slab_status load_attributes(void *context, void **out, slab_error *err)
{
    const slab_node *node = context;
    if (!node->file->format->attributes)
        return load_empty(sizeof(slab_attributes), out, err);
    const slab_attributes *attributes;
    SLAB_TRY(node->file->format->attributes(node, &attributes, err));
    *out = (void *)attributes;
    return SLAB_OK;
}

static slab_status load_dimensions(void *context, void **out, slab_error *err)
{
    const slab_node *node = context;
    if (!node->file->format->dimensions)
        return load_empty(sizeof(slab_dimensions), out, err);
    const slab_dimensions *dimensions;
    SLAB_TRY(node->file->format->dimensions(node, &dimensions, err));
    *out = (void *)dimensions;
    return SLAB_OK;
}

slab_status slab_node_attributes(const slab_node *node, const slab_attributes **out,
                                 slab_error *err)
{
    slab_key key = {.load = load_attributes, .number = node->object->id};
    const slab_attributes *cached;
    SLAB_TRY(slab_cache_get(node->file->scope, &key, (void *)node, &cached, err));
    if (cached->foreign) {
        slab_release(cached);
        return node->file->format->attributes(node, out, err);
    }
    *out = cached;
    return SLAB_OK;
}

slab_status slab_node_dimensions(const slab_node *dataset, const slab_dimensions **out,
                                 slab_error *err)
{
    slab_key key = {.load = load_dimensions, .number = dataset->object->id};
    return slab_cache_get(dataset->file->scope, &key, (void *)dataset, out, err);
}

static int compare_to_attribute(const void *name, const void *attribute)
{
    return strcmp(name, ((const slab_attribute *)attribute)->name);
}

const slab_attribute *slab_attributes_find(const slab_attributes *attributes, const char *name)
{
    if (!attributes->count)
        return NULL;
    return bsearch(name, attributes->items, attributes->count, sizeof(slab_attribute),
                   compare_to_attribute);
}

slab_shape slab_attribute_shape(const slab_attribute *attribute)
{
    slab_shape shape = {.rank = attribute->rank, .null = attribute->null};
    for (unsigned i = 0; i < shape.rank; i++)
        shape.dims[i] = attribute->dims[i];
    return shape;
}

slab_status slab_node_stored_chunk(const slab_node *dataset, const uint64_t *position,
                                   slab_extent *out, uint32_t *skipped, slab_error *err)
{
    *out = (slab_extent){};
    *skipped = 0;
    if (!dataset->object->chunks || !dataset->file->format->stored_chunk)
        return slab_fail(err, SLAB_INVALID, "the dataset is not stored in chunks");
    return dataset->file->format->stored_chunk(dataset, position, out, skipped, err);
}
