/* From `file`, `path` and `resolve_links` to what they name.
 *
 * H5Web recognises errors by their words: "File not found", "Permission denied", "not a valid
 * path" and "Cannot resolve". */
#include "api/h5grove/h5grove.h"
#include "slab/effort.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#define NANOSECONDS_PER_CHILD 300

static slab_status parse_resolution(const char *text, h5grove_resolution *out, slab_error *err)
{
    if (!text || strcasecmp(text, "only_valid") == 0)
        *out = H5GROVE_VALID_LINKS;
    else if (strcasecmp(text, "none") == 0 || strcasecmp(text, "false") == 0)
        *out = H5GROVE_NO_LINKS;
    else if (strcasecmp(text, "all") == 0 || strcasecmp(text, "true") == 0)
        *out = H5GROVE_ALL_LINKS;
    else
        return slab_fail(err, SLAB_INVALID, "resolve_links must be only_valid, none or all");
    return SLAB_OK;
}

static slab_status open_file(const api_request *request, slab_node *root, slab_error *err)
{
    const char *file = api_parameter_value(request, "file");
    if (!file)
        return slab_fail(err, SLAB_INVALID, "file is required: a path below the served folder");
    while (file[0] == '/' || (file[0] == '.' && file[1] == '/'))
        file++;

    slab_status status = slab_lookup(request->session, file, root, err);
    if (status == SLAB_FORBIDDEN)
        return slab_fail(err, SLAB_FORBIDDEN, "Cannot read file: Permission denied!");
    if (status == SLAB_NOT_FOUND ||
        (status == SLAB_OK && !(slab_node_format(root) && slab_node_is_root(root))))
        return slab_fail(err, SLAB_NOT_FOUND, "File not found!");
    return status;
}

/* The soft or external link that the path ends in. Leaves the entity empty if there is none. */
static slab_status find_link(h5grove_call *call, slab_error *err)
{
    const char *name = basename(call->path);
    char *parent_path = strndup(call->path, (size_t)(name - call->path));
    if (!parent_path)
        return slab_no_memory(err);

    h5grove_entity *entity = &call->entity;
    slab_node parent = {};
    slab_error cause;
    slab_status status = slab_node_lookup(&call->root, parent_path, &parent, &cause);
    if (status == SLAB_OK && parent.object->kind == SLAB_GROUP)
        status = slab_node_find(&parent, name, &entity->listing, &cause);
    if (entity->listing && entity->listing->links->kind != SLAB_HARD_LINK)
        entity->link = entity->listing->links;
    slab_node_release(&parent);
    free(parent_path);
    return slab_is_transient(status) ? slab_fail(err, status, "%s", cause.message) : SLAB_OK;
}

static slab_status find_entity(h5grove_call *call, slab_error *err)
{
    if (call->resolution == H5GROVE_NO_LINKS) {
        SLAB_TRY(find_link(call, err));
        if (call->entity.link)
            return SLAB_OK;
    }
    slab_status status = slab_node_lookup(&call->root, call->path, &call->entity.node, err);
    if (status == SLAB_OK || slab_is_transient(status))
        return status;

    if (call->resolution != H5GROVE_NO_LINKS)
        SLAB_TRY(find_link(call, err));
    if (call->entity.link && call->resolution == H5GROVE_VALID_LINKS)
        return SLAB_OK;
    if (call->entity.link)
        return slab_fail(err, SLAB_NOT_FOUND, "Cannot resolve the link at %s", call->path);
    if (status == SLAB_NOT_FOUND)
        return slab_fail(err, SLAB_NOT_FOUND, "%s is not a valid path in %s", call->path,
                         slab_node_file_path(&call->root));
    return status;
}

slab_status h5grove_call_open(const api_request *request, h5grove_call *out, slab_error *err)
{
    const char *path = api_parameter_value(request, "path");
    *out = (h5grove_call){.request = request, .path = path && *path ? path : "/"};
    SLAB_TRY(
        parse_resolution(api_parameter_value(request, "resolve_links"), &out->resolution, err));
    SLAB_TRY(open_file(request, &out->root, err));
    return find_entity(out, err);
}

void h5grove_call_close(h5grove_call *call)
{
    slab_release(call->entity.listing);
    slab_node_release(&call->entity.node);
    slab_node_release(&call->root);
}

slab_status h5grove_expect(const h5grove_call *call, slab_kind kind, const char *noun,
                           slab_error *err)
{
    if (call->entity.link || call->entity.node.object->kind != kind)
        return slab_fail(err, SLAB_INVALID, "%s is not a %s", call->path, noun);
    return SLAB_OK;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const slab_link *const *)a)->name, (*(const slab_link *const *)b)->name);
}

slab_status h5grove_children_open(const slab_node *group, h5grove_children *out, slab_error *err)
{
    *out = (h5grove_children){};
    SLAB_TRY(slab_node_links(group, &out->listing, err));
    size_t count = out->listing->count;
    uint64_t most = slab_session_options(group->session)->limits.nodes;
    if (count > most)
        return slab_fail(err, SLAB_LIMIT,
                         "the group has %zu children, over the limit of %" PRIu64
                         " nodes in one reply; /datasets lists them in pages",
                         count, most);
    SLAB_TRY(slab_effort_expect(count * NANOSECONDS_PER_CHILD, err));
    out->links = malloc((count + 1) * sizeof(const slab_link *));
    if (!out->links)
        return slab_no_memory(err);

    bool sorted = true;
    for (size_t i = 0; i < count; i++) {
        out->links[i] = &out->listing->links[i];
        sorted = sorted && (i == 0 || compare_names(&out->links[i - 1], &out->links[i]) < 0);
    }
    if (!sorted)
        qsort(out->links, count, sizeof(const slab_link *), compare_names);
    out->count = count;
    return SLAB_OK;
}

void h5grove_children_close(h5grove_children *children)
{
    free(children->links);
    slab_release(children->listing);
}
