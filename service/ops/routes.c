/* /healthz and /metrics. */
#include "api/routes.h"

#include "ops/metrics.h"

static slab_status check_no_path(const api_request *request, slab_error *err)
{
    if (*request->path)
        return slab_fail(err, SLAB_NOT_FOUND, "there is nothing below /%s", request->route->name);
    return SLAB_OK;
}

static slab_status handle_health(const api_request *request, api_reply *reply, slab_error *err)
{
    SLAB_TRY(check_no_path(request, err));
    reply->media_type = "application/json";
    slab_chain_text(&reply->body, "{\"status\":\"ok\"}\n");
    return slab_chain_status(&reply->body, err);
}

static slab_status handle_metrics(const api_request *request, api_reply *reply, slab_error *err)
{
    SLAB_TRY(check_no_path(request, err));
    reply->media_type = "text/plain; version=0.0.4; charset=utf-8";
    ops_metrics_write(&reply->body);
    return slab_chain_status(&reply->body, err);
}

static const char *const no_parameters[] = {NULL};

const api_route api_health_route = {
    .name = "healthz", .parameters = no_parameters, .handle = handle_health};
const api_route api_metrics_route = {
    .name = "metrics", .parameters = no_parameters, .handle = handle_metrics};
