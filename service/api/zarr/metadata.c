/* zarr.json. HTTP cannot list a folder, so a group's document holds those of all its descendants,
 * by their relative paths. */
#include "api/zarr/netcdf.h"
#include "api/zarr/store.h"
#include "slab/json.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    slab_chain *out;
    const slab_limits *limits;
    netcdf_survey survey;
    size_t root_length; /* of the store's path */
    uint64_t nodes;
    bool first;
} store_writer;

/* A node, and the groups through which it was reached. */
typedef struct lineage {
    const struct lineage *parent;
    slab_node node;
    const char *path;
    uint64_t depth;
} lineage;

/* xarray needs a name for every axis, and one length for each name. So an axis that has none, or
 * whose name a longer one has too, is called after its length: dim_30, then dim_30_2. */
static void write_axis_name(const netcdf_axes *axes, unsigned axis, slab_chain *out)
{
    const char *name = axes->names[axis];
    uint64_t length = axes->shape.dims[axis];
    unsigned alike = 1;
    for (unsigned before = 0; !name && before < axis; before++)
        alike += !axes->names[before] && axes->shape.dims[before] == length;
    slab_chain text = {};
    slab_chain_text(&text, name ? name : "dim");
    if (!name || axes->clashes[axis])
        slab_chain_printf(&text, "_%" PRIu64, length);
    if (alike > 1)
        slab_chain_printf(&text, "_%u", alike);
    slab_json_gathered(out, &text);
}

static slab_status write_axes(store_writer *writer, const lineage *dataset, slab_error *err)
{
    netcdf_axes axes;
    slab_status status =
        netcdf_find_axes(&writer->survey, dataset->path, &dataset->node, &axes, err);
    slab_chain_text(writer->out, "\"shape\":");
    slab_json_dims(writer->out, axes.shape.dims, axes.shape.rank);
    slab_chain_text(writer->out, ",\"dimension_names\":[");
    for (unsigned axis = 0; status == SLAB_OK && axis < axes.shape.rank; axis++) {
        slab_chain_text(writer->out, axis ? "," : "");
        write_axis_name(&axes, axis, writer->out);
    }
    slab_chain_text(writer->out, "]");
    slab_release(axes.source);
    return status;
}

static slab_status write_array(store_writer *writer, const lineage *dataset,
                               const zarr_array *array, slab_error *err)
{
    slab_chain *out = writer->out;
    const slab_object *object = dataset->node.object;
    slab_chain_text(out, "{\"zarr_format\":3,\"node_type\":\"array\",");
    SLAB_TRY(write_axes(writer, dataset, err));
    slab_chain_printf(
        out,
        array->element == ZARR_CHARACTER
            ? ",\"data_type\":{\"name\":\"%s\",\"configuration\":{\"length_bytes\":1}}"
            : ",\"data_type\":\"%s\"",
        array->type_name);
    slab_chain_text(out,
                    ",\"chunk_grid\":{\"name\":\"regular\",\"configuration\":{\"chunk_shape\":");
    slab_json_dims(out, array->chunks, object->shape.rank);
    slab_chain_text(out, "}},\"chunk_key_encoding\":{\"name\":\"default\",\"configuration\":"
                         "{\"separator\":\"/\"}},\"fill_value\":");
    zarr_write_fill(object, array, out);
    slab_chain_text(out, ",\"codecs\":");
    zarr_write_codecs(out, array, object->type->size);
    slab_chain_text(out, ",");
    SLAB_TRY(zarr_write_attributes(&dataset->node, array, out, err));
    slab_chain_text(out, "}");
    return SLAB_OK;
}

static slab_status write_descendants(store_writer *writer, const lineage *group, slab_error *err);

static slab_status write_group(store_writer *writer, const lineage *group, slab_error *err)
{
    slab_chain_text(writer->out, "{\"zarr_format\":3,\"node_type\":\"group\",");
    SLAB_TRY(zarr_write_attributes(&group->node, NULL, writer->out, err));
    slab_chain_text(writer->out, ",\"consolidated_metadata\":{\"kind\":\"inline\","
                                 "\"must_understand\":false,\"metadata\":{");
    if (!group->parent)
        SLAB_TRY(write_descendants(writer, group, err));
    slab_chain_text(writer->out, "}}}");
    return SLAB_OK;
}

/* One entry that a client cannot parse would fail the whole store, so those are left out. */
static slab_status write_entry(store_writer *writer, const lineage *child, slab_error *err)
{
    const slab_object *object = child->node.object;
    zarr_array array;
    bool is_array = object->kind == SLAB_DATASET && zarr_array_plan(object, &array, err) == SLAB_OK;
    if (++writer->nodes > writer->limits->nodes || child->depth > writer->limits->depth)
        return slab_fail(err, SLAB_LIMIT,
                         "this group is over the limit of %" PRIu64 " nodes or %" PRIu64
                         " levels for one reply; open a group or dataset inside it",
                         writer->limits->nodes, writer->limits->depth);
    if (!is_array && object->kind != SLAB_GROUP)
        return SLAB_OK;
    slab_json_key(writer->out, child->path + writer->root_length + 1, &writer->first);
    return is_array ? write_array(writer, child, &array, err) : write_group(writer, child, err);
}

static bool closes_cycle(const lineage *child)
{
    for (const lineage *above = child->parent; above; above = above->parent)
        if (slab_node_same(&above->node, &child->node))
            return true;
    return false;
}

typedef slab_status (*visit_fn)(store_writer *writer, const lineage *child, slab_error *err);

static slab_status visit_child(store_writer *writer, const lineage *group, const slab_link *link,
                               visit_fn visit, slab_error *err)
{
    SLAB_TRY(slab_session_check(group->node.session, err));
    if (strchr(link->name, '\\')) /* zarr-python takes it for a slash, and then fails to list */
        return SLAB_OK;
    char *path;
    if (asprintf(&path, "%s/%s", group->path, netcdf_name(link->name)) < 0)
        return slab_no_memory(err);
    lineage child = {.parent = group, .path = path, .depth = group->depth + 1};
    slab_status status = netcdf_follow(&group->node, link, &child.node, err);
    if (child.node.object && !closes_cycle(&child))
        status = visit(writer, &child, err);
    slab_node_release(&child.node);
    free(path);
    return status;
}

/* Siblings come together, and only then their children: zarr-python misplaces nodes otherwise. */
static slab_status write_descendants(store_writer *writer, const lineage *group, slab_error *err)
{
    if (group->node.object->kind != SLAB_GROUP)
        return SLAB_OK;
    const slab_listing *listing;
    SLAB_TRY(slab_node_links(&group->node, &listing, err));
    slab_status status = SLAB_OK;
    for (size_t i = 0; status == SLAB_OK && i < listing->count; i++)
        status = visit_child(writer, group, &listing->links[i], write_entry, err);
    for (size_t i = 0; status == SLAB_OK && i < listing->count; i++)
        status = visit_child(writer, group, &listing->links[i], write_descendants, err);
    slab_release(listing);
    return status;
}

static slab_status write_root(store_writer *writer, const lineage *root, slab_error *err)
{
    const slab_object *object = root->node.object;
    if (object->kind == SLAB_GROUP)
        return write_group(writer, root, err);
    if (object->kind != SLAB_DATASET)
        return slab_fail(err, SLAB_INVALID,
                         "a %s is no Zarr store; name a file, or a group or dataset in one",
                         slab_kind_name(object->kind));
    zarr_array array;
    SLAB_TRY(zarr_array_plan(object, &array, err));
    return write_array(writer, root, &array, err);
}

slab_status zarr_write_metadata(const char *path, const slab_node *node, slab_chain *out,
                                slab_error *err)
{
    store_writer writer = {.out = out,
                           .limits = &slab_session_options(node->session)->limits,
                           .root_length = strlen(path),
                           .first = true};
    slab_status status = write_root(&writer, &(lineage){.node = *node, .path = path}, err);
    netcdf_survey_clear(&writer.survey);
    return status == SLAB_OK ? slab_chain_status(out, err) : status;
}
