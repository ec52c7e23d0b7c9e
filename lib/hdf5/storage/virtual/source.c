#include "hdf5/storage/virtual/source.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_DEPTH = 16, MOST_NESTED_VISITS = 100000, LONGEST_NUMBER = 20 };

static thread_local struct {
    unsigned depth, visits;
} nesting;

bool h5_name_is_numbered(const char *name)
{
    while ((name = strchr(name, '%')) && name[1] && name[1] != 'b')
        name += 2;
    return name && name[1];
}

/* Replaces %b and %%. A name that grows too long becomes empty, and so is not found. */
static const char *expand(const char *name, uint64_t number, char out[H5_SOURCE_NAME_SIZE])
{
    if (!strchr(name, '%'))
        return name;
    size_t used = 0;
    for (; *name; name++) {
        if (used + LONGEST_NUMBER >= H5_SOURCE_NAME_SIZE)
            return "";
        if (name[0] == '%' && name[1] == 'b')
            used += (size_t)snprintf(out + used, LONGEST_NUMBER + 1, "%" PRIu64, number);
        else
            out[used++] = *name;
        name += name[0] == '%' && (name[1] == 'b' || name[1] == '%');
    }
    out[used] = '\0';
    return out;
}

slab_status h5_source_missing(const h5_mapping *mapping, uint64_t number, const char *fault,
                              slab_error *err)
{
    char file[H5_SOURCE_NAME_SIZE], dataset[H5_SOURCE_NAME_SIZE];
    const char *name = expand(mapping->file, number, file);
    if (*name == '/' || strstr(name, ".."))
        name = basename(name); /* the rest may describe what is above the root */
    return slab_fail(err, SLAB_MISSING_SOURCE,
                     "the source %.120s:%.120s of this virtual dataset %s; under /datasets, "
                     "missing=fill reads the fill value in its place",
                     name, expand(mapping->dataset, number, dataset), fault);
}

/* An absolute name usually comes from another machine, so outside the root it counts as absent. */
static slab_status open_root(const slab_node *node, const h5_mapping *mapping, uint64_t number,
                             slab_node *out, slab_error *err)
{
    char buffer[H5_SOURCE_NAME_SIZE];
    const char *name = expand(mapping->file, number, buffer);
    if (strcmp(name, ".") == 0) {
        *out = (slab_node){node->session, slab_retain(node->file), NULL};
        return node->file->format->root(node->session, node->file, &out->object, err);
    }
    slab_status status = slab_open_root_beside(node->session, node->file, name, out, err);
    if (status == SLAB_FORBIDDEN && *name == '/')
        return h5_source_missing(mapping, number, "is absent, or outside the served folder", err);
    return status;
}

slab_status h5_source_open(const slab_node *node, const h5_mapping *mapping, uint64_t number,
                           slab_node *out, slab_error *err)
{
    char path[H5_SOURCE_NAME_SIZE];
    slab_node root = {};
    *out = (slab_node){};
    slab_status status = open_root(node, mapping, number, &root, err);
    if (status == SLAB_OK)
        status = slab_node_lookup(&root, expand(mapping->dataset, number, path), out, err);
    slab_node_release(&root);
    if (status == SLAB_OK &&
        (out->file->format != &slab_hdf5_format || out->object->kind != SLAB_DATASET)) {
        slab_node_release(out);
        return h5_source_missing(mapping, number, "is not an HDF5 dataset", err);
    }
    return status == SLAB_NOT_FOUND ? h5_source_missing(mapping, number, "is absent", err) : status;
}

slab_status h5_source_check_depth(const slab_node *node, unsigned depth, slab_error *err)
{
    if (depth < MOST_DEPTH)
        return SLAB_OK;
    return slab_corrupt(err, h5_dataset_of(node)->layout.origin,
                        "virtual datasets are each other's sources in a circle, or over %d deep",
                        MOST_DEPTH);
}

slab_status h5_sources_enter(const slab_node *node, slab_error *err)
{
    SLAB_TRY(h5_source_check_depth(node, nesting.depth, err));
    nesting.visits = nesting.depth ? nesting.visits + 1 : 0;
    if (nesting.visits > MOST_NESTED_VISITS)
        return slab_fail(err, SLAB_LIMIT,
                         "this leads to virtual datasets within virtual datasets more than %d "
                         "times; select less",
                         MOST_NESTED_VISITS);
    nesting.depth++;
    return SLAB_OK;
}

void h5_sources_leave(void)
{
    nesting.depth--;
}
