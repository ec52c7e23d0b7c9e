/* `children` and `next`: the pages of a folder or group, nested to some depth. A page starts after
 * a name rather than at a number, so that it stays put while a folder fills. */
#include "api/metadata.h"

#include "slab/json.h"
#include "slab/parameter.h"

#include <inttypes.h>

enum { DEFAULT_LIMIT = 1000 };

typedef struct {
    const api_document *document;
    uint64_t limit, nodes_left;
} lister;

static slab_status write_page(lister *list, const api_trail *group, const char *after,
                              uint64_t depth);

static void write_link(const api_document *document, const slab_node *group, const slab_link *link)
{
    static const char *const types[] = {"hard", "soft", "external", "user-defined"};
    slab_chain *out = document->out;
    slab_chain_text(out, ",\"link\":{\"type\":");
    slab_json_string(out, types[link->kind]);
    slab_chain_text(out, ",\"target\":");
    slab_json_string(out, link->target);
    if (link->kind == SLAB_EXTERNAL_LINK) {
        slab_chain file = {};
        slab_link_file(group, link, &file);
        slab_chain_text(out, ",\"file\":");
        slab_json_gathered(out, &file);
    }
    slab_chain_text(out, "}");
}

static bool is_own_ancestor(const api_trail *trail)
{
    for (const api_trail *above = trail->parent; above; above = above->parent)
        if (slab_node_same(above->node, trail->node))
            return true;
    return false;
}

/* A child that cannot be read carries its error, and spoils nothing else. */
static slab_status write_error(const api_document *document, slab_status status)
{
    if (status == SLAB_OK || status == SLAB_LIMIT || slab_is_transient(status))
        return status;
    slab_chain_text(document->out, ",\"error\":");
    slab_json_string(document->out, document->err->message);
    return SLAB_OK;
}

static slab_status write_contents(lister *list, const api_trail *child, uint64_t depth)
{
    const slab_object *object = child->node->object;
    if (object->kind == SLAB_DATASET)
        api_write_shape_and_dtype(list->document->out, object);
    if (object->type || depth < 2 || is_own_ancestor(child))
        return SLAB_OK;
    return write_page(list, child, NULL, depth - 1);
}

/* A file in a folder is opened only if its children are wanted. */
static slab_status write_child(lister *list, const api_trail *group, const slab_link *link,
                               const char *format, uint64_t depth)
{
    const api_document *document = list->document;
    bool in_folder = group->node->object->kind == SLAB_DIRECTORY;
    slab_node node = {};
    slab_status status = SLAB_OK;
    if (!in_folder || depth > 1)
        status = slab_node_follow(group->node, link, &node, document->err);
    const char *kind = in_folder     ? slab_kind_name(format ? SLAB_GROUP : SLAB_DIRECTORY)
                       : node.object ? slab_kind_name(node.object->kind)
                                     : "broken";
    api_trail child = {group, link->name, &node};
    api_write_identity(document, &child, kind, format);
    if (link->kind != SLAB_HARD_LINK)
        write_link(document, group->node, link);
    if (node.object)
        status = write_contents(list, &child, depth);
    slab_node_release(&node);
    SLAB_TRY(write_error(document, status));
    slab_chain_text(document->out, "}");
    return SLAB_OK;
}

static size_t first_after(const slab_listing *listing, const char *after)
{
    size_t low = 0, high = after ? listing->count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (slab_natural_compare(listing->links[middle].name, after) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void write_next(const lister *list, const api_trail *group, const char *last, uint64_t depth)
{
    slab_chain *out = list->document->out;
    slab_chain_text(out, last ? "],\"next\":\"" : "],\"next\":null");
    if (!last)
        return;
    api_write_href(list->document, group);
    slab_chain_text(out, "?after=");
    api_write_path(out, last);
    if (list->limit != DEFAULT_LIMIT)
        slab_chain_printf(out, "&limit=%" PRIu64, list->limit);
    if (depth > 1)
        slab_chain_printf(out, "&depth=%" PRIu64, depth);
    const char *version = api_parameter_value(list->document->request, "version");
    if (version && !group->parent)
        slab_chain_printf(out, "&version=%s", version);
    slab_chain_text(out, "\"");
}

static slab_status count_node(lister *list, uint64_t written)
{
    slab_session *session = list->document->request->session;
    if (list->nodes_left-- == 0)
        return slab_fail(list->document->err, SLAB_LIMIT,
                         "over the limit of %" PRIu64 " nodes in one reply; lower depth or limit",
                         slab_session_options(session)->limits.nodes);
    return written % 64 == 63 ? slab_session_check(session, list->document->err) : SLAB_OK;
}

static slab_status write_links(lister *list, const api_trail *group, const slab_listing *listing,
                               size_t first, uint64_t depth)
{
    const char *last = NULL;
    uint64_t written = 0;
    slab_chain_text(list->document->out, ",\"children\":[");
    for (size_t i = first; i < listing->count; i++) {
        const slab_link *link = &listing->links[i];
        const char *format = NULL;
        if (group->node->object->kind == SLAB_DIRECTORY) {
            slab_status status =
                slab_folder_entry(group->node, link->name, &format, list->document->err);
            if (slab_is_transient(status))
                return status;
            if (status != SLAB_OK)
                continue;
        }
        if (written == list->limit) {
            write_next(list, group, last, depth);
            return SLAB_OK;
        }
        SLAB_TRY(count_node(list, written));
        slab_chain_text(list->document->out, written++ ? "," : "");
        SLAB_TRY(write_child(list, group, link, format, depth));
        last = link->name;
    }
    write_next(list, group, NULL, depth);
    return SLAB_OK;
}

static slab_status write_page(lister *list, const api_trail *group, const char *after,
                              uint64_t depth)
{
    const slab_listing *listing;
    SLAB_TRY(slab_session_check(group->node->session, list->document->err));
    SLAB_TRY(slab_node_links(group->node, &listing, list->document->err));
    slab_status status = write_links(list, group, listing, first_after(listing, after), depth);
    slab_release(listing);
    return status;
}

slab_status api_write_children(const api_document *document, const api_trail *group,
                               const api_paging *paging)
{
    const slab_limits *limits = &slab_session_options(document->request->session)->limits;
    lister list = {document, limits->nodes < DEFAULT_LIMIT ? limits->nodes : DEFAULT_LIMIT,
                   limits->nodes};
    uint64_t depth = 1;
    SLAB_TRY(
        slab_parse_count("limit", paging->limit, 1, limits->nodes, &list.limit, document->err));
    SLAB_TRY(slab_parse_count("depth", paging->depth, 0, limits->depth, &depth, document->err));
    return depth ? write_page(&list, group, paging->after, depth) : SLAB_OK;
}
