#include "api/routes.h"

const api_route *const api_routes[] = {
    &api_datasets_route, &api_zarr_route,   &api_h5grove_route, &api_inspect_route, &api_page_route,
    &api_assets_route,   &api_health_route, &api_metrics_route, &api_openapi_route, NULL,
};
