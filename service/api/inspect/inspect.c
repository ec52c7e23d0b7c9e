/* /inspect/<path>: an HDF5 object's header and B-trees, one node of them, or its chunks. */
#include "slab/inspect.h"
#include "api/routes.h"
#include "slab/json.h"
#include "slab/parameter.h"

#include <inttypes.h>

#define DEFAULT_LIMIT 1000

static int write_text(const char *text, size_t size, void *chain)
{
    slab_chain_write(chain, text, size);
    return 0;
}

static slab_status write_document(const api_request *request, slab_inspection *inspection,
                                  slab_chain *out, slab_error *err)
{
    const char *node = api_parameter_value(request, "node");
    uint64_t address = 0;
    SLAB_TRY(slab_parse_count("node", node, 0, INT64_MAX, &address, err));
    json_t *document;
    slab_status status = node ? slab_inspect_node(inspection, address, &document, err)
                              : slab_inspect_object(inspection, &document, err);
    if (status == SLAB_OK && json_dump_callback(document, write_text, out, JSON_COMPACT) != 0)
        status = slab_no_memory(err);
    json_decref(document);
    return status;
}

/* Written straight into the reply, since a page may be long. */
typedef struct {
    slab_chain *out;
    uint64_t count, limit;
    bool more;
    slab_chunk_entry next;
} chunk_page;

static slab_status write_chunk(void *context, const slab_chunk_entry *chunk, bool *stop,
                               slab_error *err)
{
    chunk_page *page = context;
    if (page->count == page->limit) {
        page->next = *chunk;
        page->more = *stop = true;
        return SLAB_OK;
    }
    slab_chain_text(page->out, page->count++ ? ",{\"offset\":" : "{\"offset\":");
    slab_json_dims(page->out, chunk->offset, chunk->rank);
    slab_chain_text(page->out, ",\"address\":");
    slab_json_uint(page->out, chunk->address);
    slab_chain_text(page->out, ",\"size\":");
    slab_json_uint(page->out, chunk->size);
    slab_chain_text(page->out, ",\"filter_mask\":");
    slab_json_uint(page->out, chunk->filter_mask);
    slab_chain_text(page->out, "}");
    return slab_chain_status(page->out, err);
}

static void write_next(const api_request *request, const chunk_page *page)
{
    slab_chain_text(page->out, "\"");
    api_write_path(page->out, request->base_path);
    slab_chain_text(page->out, "/inspect/");
    api_write_path(page->out, request->path);
    slab_chain_printf(page->out, "?chunks&limit=%" PRIu64 "&from=", page->limit);
    for (unsigned axis = 0; axis < page->next.rank; axis++)
        slab_chain_printf(page->out, "%s%" PRIu64, axis ? "," : "", page->next.offset[axis]);
    slab_chain_text(page->out, "\"");
}

static slab_status write_chunks(const api_request *request, slab_inspection *inspection,
                                slab_chain *out, slab_error *err)
{
    uint64_t most = slab_session_options(request->session)->limits.nodes;
    chunk_page page = {.out = out, .limit = most < DEFAULT_LIMIT ? most : DEFAULT_LIMIT};
    SLAB_TRY(slab_parse_count("limit", api_parameter_value(request, "limit"), 1, most, &page.limit,
                              err));
    slab_chain_text(out, "{\"chunks\":[");
    SLAB_TRY(slab_inspect_chunks(inspection, api_parameter_value(request, "from"), write_chunk,
                                 &page, err));
    slab_chain_text(out, "],\"next\":");
    if (page.more)
        write_next(request, &page);
    else
        slab_chain_text(out, "null");
    slab_chain_text(out, "}");
    return SLAB_OK;
}

static slab_status handle(const api_request *request, api_reply *reply, slab_error *err)
{
    bool chunks = api_parameter_value(request, "chunks");
    if (chunks && api_parameter_value(request, "node"))
        return slab_fail(err, SLAB_INVALID, "ask for either chunks or a node, not both");
    if (!chunks && (api_parameter_value(request, "limit") || api_parameter_value(request, "from")))
        return slab_fail(err, SLAB_INVALID, "limit and from page the chunks; add chunks");

    slab_inspection *inspection = NULL;
    slab_status status = slab_inspect_open(request->session, request->path, &inspection, err);
    if (status == SLAB_OK) {
        reply->media_type = "application/json";
        reply->node = slab_node_copy(slab_inspect_subject(inspection));
        status = chunks ? write_chunks(request, inspection, &reply->body, err)
                        : write_document(request, inspection, &reply->body, err);
    }
    slab_inspect_close(inspection);
    return status == SLAB_OK ? slab_chain_status(&reply->body, err) : status;
}

const api_route api_inspect_route = {
    .name = "inspect",
    .parameters = (const char *const[]){"node", "chunks", "limit", "from", NULL},
    .handle = handle,
};
