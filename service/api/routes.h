/* Every route, each defined beside its handler. */
#ifndef SLABD_API_ROUTES_H
#define SLABD_API_ROUTES_H

#include "api/api.h"

extern const api_route api_datasets_route, api_inspect_route, api_h5grove_route;
extern const api_route api_zarr_route, api_openapi_route;
extern const api_route api_page_route, api_assets_route; /* "/" and "/viewer" */
extern const api_route api_health_route, api_metrics_route;

#endif
