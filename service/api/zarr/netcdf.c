#include "api/zarr/netcdf.h"

#include <inttypes.h>
#include <stdlib.h>

/* A variable that has a dimension's name but not its coordinates is stored under this prefix. */
#define RENAMED "_nc4_non_coord_"
#define PLACEHOLDER "This is a netCDF dimension but not a netCDF variable"

static bool text_starts(const slab_attributes *attributes, const char *name, const char *start)
{
    const slab_attribute *found = slab_attributes_find(attributes, name);
    if (!found || found->error || found->type->kind != SLAB_STRING || !found->size)
        return false;
    slab_bytes text = slab_take_content(found->type, &(const uint8_t *){found->bytes});
    return text.size >= strlen(start) && memcmp(text.bytes, start, strlen(start)) == 0;
}

static bool is_scale(const slab_attributes *attributes)
{
    return text_starts(attributes, "CLASS", "DIMENSION_SCALE");
}

bool netcdf_is_bookkeeping(const slab_attributes *attributes, const char *name)
{
    static const char *const names[] = {"DIMENSION_LABELS", "DIMENSION_LIST",
                                        "REFERENCE_LIST",   "_IsNetcdf4",
                                        "_NCProperties",    "_Netcdf4Coordinates",
                                        "_Netcdf4Dimid",    "_SuperblockVersion",
                                        "_nc3_strict",      NULL};
    for (const char *const *known = names; *known; known++)
        if (strcmp(name, *known) == 0)
            return true;
    return (strcmp(name, "CLASS") == 0 || strcmp(name, "NAME") == 0) && is_scale(attributes);
}

const char *netcdf_name(const char *link_name)
{
    size_t length = strlen(RENAMED);
    bool renamed = strncmp(link_name, RENAMED, length) == 0 && link_name[length];
    return renamed ? link_name + length : link_name;
}

/* Empties the node if it is a dimension with no variable. */
static slab_status drop_placeholder(slab_node *node, slab_error *err)
{
    if (node->object->kind != SLAB_DATASET || node->object->shape.rank != 1)
        return SLAB_OK;
    const slab_attributes *attributes = NULL;
    slab_status status = slab_node_attributes(node, &attributes, err);
    if (status != SLAB_OK || (is_scale(attributes) && text_starts(attributes, "NAME", PLACEHOLDER)))
        slab_node_release(node);
    slab_release(attributes);
    return status;
}

slab_status netcdf_lookup(slab_session *session, const char *path, slab_node *out, slab_error *err)
{
    slab_status status = slab_lookup(session, path, out, err);
    if (status == SLAB_OK) {
        SLAB_TRY(drop_placeholder(out, err));
        if (out->object)
            return SLAB_OK;
        status = slab_fail(err, SLAB_NOT_FOUND, "this is a netCDF dimension without a variable");
    }
    const char *slash = strrchr(path, '/');
    if (status != SLAB_NOT_FOUND || !slash)
        return status;
    char *renamed;
    if (asprintf(&renamed, "%.*s/" RENAMED "%s", (int)(slash - path), path, slash + 1) < 0)
        return slab_no_memory(err);
    slab_error second;
    status = slab_lookup(session, renamed, out, &second);
    free(renamed);
    if (status != SLAB_OK && status != SLAB_NOT_FOUND)
        *err = second;
    return status;
}

static bool leads_nowhere(slab_status status)
{
    return status == SLAB_NOT_FOUND || status == SLAB_FORBIDDEN || status == SLAB_UNSUPPORTED;
}

slab_status netcdf_follow(const slab_node *group, const slab_link *link, slab_node *out,
                          slab_error *err)
{
    *out = (slab_node){};
    slab_status status = slab_node_follow(group, link, out, err);
    if (status == SLAB_OK)
        status = drop_placeholder(out, err);
    if (status == SLAB_OK || leads_nowhere(status))
        return SLAB_OK;
    return slab_error_prefix(err, "%s", link->name);
}

/* Whether the group holds a dimension of that name, with or without a variable. */
static slab_status defines(const slab_node *group, const char *name, bool *out, slab_error *err)
{
    slab_node node = {};
    const slab_attributes *attributes = NULL;
    slab_status status = slab_node_lookup(group, name, &node, err);
    if (status == SLAB_OK)
        status = slab_node_attributes(&node, &attributes, err);
    *out = status == SLAB_OK && is_scale(attributes);
    slab_release(attributes);
    slab_node_release(&node);
    return slab_is_transient(status) ? status : SLAB_OK;
}

static uint64_t length_of(const json_t *lengths, const char *name)
{
    return (uint64_t)json_integer_value(json_object_get(lengths, name));
}

static slab_status note_length(json_t *lengths, const char *name, uint64_t length, slab_error *err)
{
    if (length > length_of(lengths, name) &&
        json_object_set_new_nocheck(lengths, name, json_integer((json_int_t)length)) != 0)
        return slab_no_memory(err);
    return SLAB_OK;
}

static slab_status note_dataset(json_t *lengths, const slab_node *dataset, slab_error *err)
{
    const slab_dimensions *dimensions;
    SLAB_TRY(slab_node_dimensions(dataset, &dimensions, err));
    const slab_shape *shape = &dataset->object->shape;
    slab_status status = SLAB_OK;
    for (unsigned axis = 0; status == SLAB_OK && axis < shape->rank; axis++)
        if (dimensions->axes[axis].name)
            status = note_length(lengths, dimensions->axes[axis].name, shape->dims[axis], err);
    slab_release(dimensions);
    return status;
}

static slab_status survey_group(netcdf_survey *survey, const slab_node *group, uint64_t depth,
                                json_t **out, slab_error *err);

/* A subgroup's variables use our dimensions, but for those that it defines again. */
static slab_status note_subgroup(netcdf_survey *survey, json_t *lengths, const slab_node *subgroup,
                                 uint64_t depth, slab_error *err)
{
    json_t *inner, *length;
    const char *name;
    SLAB_TRY(survey_group(survey, subgroup, depth, &inner, err));
    json_object_foreach(inner, name, length)
    {
        bool own;
        SLAB_TRY(defines(subgroup, name, &own, err));
        if (!own)
            SLAB_TRY(note_length(lengths, name, (uint64_t)json_integer_value(length), err));
    }
    return SLAB_OK;
}

static slab_status note_child(netcdf_survey *survey, json_t *lengths, const slab_node *group,
                              const slab_link *link, uint64_t depth, slab_error *err)
{
    const slab_limits *limits = &slab_session_options(group->session)->limits;
    SLAB_TRY(slab_session_check(group->session, err));
    if (++survey->visited > limits->nodes)
        return slab_fail(err, SLAB_LIMIT,
                         "finding the dimensions' lengths takes over the limit of %" PRIu64
                         " nodes",
                         limits->nodes);
    slab_node child;
    slab_status status = netcdf_follow(group, link, &child, err);
    if (child.object && child.object->kind == SLAB_DATASET)
        status = note_dataset(lengths, &child, err);
    else if (child.object && child.object->kind == SLAB_GROUP && link->kind == SLAB_HARD_LINK &&
             depth < limits->depth)
        status = note_subgroup(survey, lengths, &child, depth + 1, err);
    slab_node_release(&child);
    return slab_is_transient(status) || status == SLAB_LIMIT ? status : SLAB_OK;
}

/* `out` is borrowed from the survey. It is entered before it is filled, which ends cycles. */
static slab_status survey_group(netcdf_survey *survey, const slab_node *group, uint64_t depth,
                                json_t **out, slab_error *err)
{
    char identity[48];
    snprintf(identity, sizeof identity, "%" PRIx64 "/%" PRIx64, slab_node_version(group),
             group->object->id);
    if ((*out = json_object_get(survey->groups, identity)))
        return SLAB_OK;
    if (!survey->groups)
        survey->groups = json_object();
    if (json_object_set_new(survey->groups, identity, *out = json_object()) != 0)
        return slab_no_memory(err);

    const slab_listing *listing;
    SLAB_TRY(slab_node_links(group, &listing, err));
    slab_status status = SLAB_OK;
    for (size_t i = 0; status == SLAB_OK && i < listing->count; i++)
        status = note_child(survey, *out, group, &listing->links[i], depth, err);
    slab_release(listing);
    return status;
}

/* Replaces `group` with the one above `path`, and shortens the path to match. */
static slab_status ascend(slab_session *session, char *path, slab_node *group, slab_error *err)
{
    char *slash = strrchr(path, '/');
    *(slash ? slash : path) = '\0';
    slab_node_release(group);
    return slab_lookup(session, path, group, err);
}

/* The nearest group around the dataset that defines the dimension, or else the dataset's own. */
static slab_status find_owner(slab_session *session, const char *dataset_path, const char *name,
                              slab_node *out, bool *defined, slab_error *err)
{
    char *path = strdup(dataset_path);
    if (!path)
        return slab_no_memory(err);
    slab_node group = {};
    slab_status status = ascend(session, path, &group, err);
    *out = slab_node_copy(&group);
    while (status == SLAB_OK && (status = defines(&group, name, defined, err)) == SLAB_OK &&
           !*defined && !slab_node_is_root(&group))
        status = ascend(session, path, &group, err);
    if (status == SLAB_OK && *defined) {
        slab_node_release(out);
        *out = slab_node_copy(&group);
    }
    slab_node_release(&group);
    free(path);
    return status;
}

static slab_status settle_axis(netcdf_survey *survey, const char *path, const slab_node *dataset,
                               unsigned axis, netcdf_axes *axes, slab_error *err)
{
    slab_node owner = {};
    bool defined = false;
    json_t *lengths = NULL;
    slab_status status =
        find_owner(dataset->session, path, axes->names[axis], &owner, &defined, err);
    if (status == SLAB_OK)
        status = survey_group(survey, &owner, 0, &lengths, err);
    slab_node_release(&owner);

    uint64_t longest = length_of(lengths, axes->names[axis]);
    const uint64_t *maxshape = dataset->object->maxshape;
    if (longest > axes->shape.dims[axis] && defined && maxshape && maxshape[axis] == SLAB_UNLIMITED)
        axes->shape.dims[axis] = longest;
    axes->clashes[axis] = longest > axes->shape.dims[axis];
    return status;
}

slab_status netcdf_find_axes(netcdf_survey *survey, const char *path, const slab_node *dataset,
                             netcdf_axes *out, slab_error *err)
{
    *out = (netcdf_axes){.shape = dataset->object->shape};
    SLAB_TRY(slab_node_dimensions(dataset, &out->source, err));
    for (unsigned axis = 0; axis < out->shape.rank; axis++)
        if ((out->names[axis] = out->source->axes[axis].name))
            SLAB_TRY(settle_axis(survey, path, dataset, axis, out, err));
    return SLAB_OK;
}

void netcdf_survey_clear(netcdf_survey *survey)
{
    json_decref(survey->groups);
    *survey = (netcdf_survey){};
}
