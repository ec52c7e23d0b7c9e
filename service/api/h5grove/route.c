/* /h5grove/<endpoint>. As in h5grove, unknown parameters are ignored: deployments add their own. */
#include "api/h5grove/h5grove.h"
#include "api/routes.h"
#include "slab/json.h"

typedef struct {
    const char *name;
    slab_status (*answer)(const h5grove_call *call, api_reply *reply, slab_error *err);
} endpoint;

static const endpoint endpoints[] = {
    {"data", h5grove_data},   {"meta", h5grove_meta},   {"attr", h5grove_attr},
    {"stats", h5grove_stats}, {"paths", h5grove_paths},
};

static slab_status answer(const endpoint *wanted, const api_request *request, api_reply *reply,
                          slab_error *err)
{
    h5grove_call call;
    slab_status status = h5grove_call_open(request, &call, err);
    if (status == SLAB_OK)
        status = wanted->answer(&call, reply, err);
    if (status == SLAB_OK) {
        reply->node = slab_node_copy(call.entity.link ? &call.root : &call.entity.node);
        reply->media_type = reply->stream ? NULL : "application/json";
        status = slab_chain_status(&reply->body, err);
    }
    h5grove_call_close(&call);
    return status;
}

static slab_status handle(const api_request *request, api_reply *reply, slab_error *err)
{
    if (!*request->path) {
        reply->media_type = "text/plain";
        slab_chain_text(&reply->body, "ok");
        return slab_chain_status(&reply->body, err);
    }
    for (size_t i = 0; i < sizeof endpoints / sizeof *endpoints; i++)
        if (strcmp(request->path, endpoints[i].name) == 0)
            return answer(&endpoints[i], request, reply, err);
    return slab_fail(err, SLAB_NOT_FOUND,
                     "no such endpoint: h5grove has attr, data, meta, paths and stats");
}

/* h5grove answers 422 to any argument that it cannot use. */
static void fail(const api_request *, const slab_error *err, api_reply *reply)
{
    bool unusable = err->kind == SLAB_INVALID || err->kind == SLAB_UNACCEPTABLE;
    reply->status = unusable ? 422 : api_http_status(err->kind);
    reply->media_type = "application/json";
    slab_chain_text(&reply->body, "{\"message\":");
    slab_json_string(&reply->body, err->message);
    slab_chain_text(&reply->body, "}");
}

const api_route api_h5grove_route = {.name = "h5grove", .handle = handle, .fail = fail};
