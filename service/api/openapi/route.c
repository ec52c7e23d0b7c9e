/* /openapi.json: the document beside this file, and the base path as its server. */
#include "api/openapi/openapi_document.h"
#include "api/routes.h"
#include "slab/json.h"

static slab_status handle(const api_request *request, api_reply *reply, slab_error *err)
{
    static const char document[] = OPENAPI_DOCUMENT;
    if (*request->path)
        return slab_fail(err, SLAB_NOT_FOUND, "there is nothing below %s/openapi.json",
                         request->base_path);
    reply->media_type = "application/json";
    slab_chain_text(&reply->body, "{\n  \"servers\": [{\"url\": ");
    slab_json_string(&reply->body, *request->base_path ? request->base_path : "/");
    slab_chain_text(&reply->body, "}],");
    slab_chain_text(&reply->body, document + strlen("{"));
    return slab_chain_status(&reply->body, err);
}

const api_route api_openapi_route = {
    .name = "openapi.json",
    .parameters = (const char *const[]){NULL},
    .handle = handle,
};
