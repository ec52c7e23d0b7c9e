/* The process's counters, as /metrics shows them. Recording takes no lock. */
#ifndef SLABD_OPS_METRICS_H
#define SLABD_OPS_METRICS_H

#include "slab/tree.h"

/* A finished request. `route` is the name of one of api_routes, or NULL if none matched. */
void ops_metrics_record(const char *route, unsigned status, uint64_t nanoseconds, uint64_t bytes);

typedef enum {
    OPS_CONNECTIONS,
    OPS_WAITERS,
    OPS_QUEUED, /* requests waiting for memory; the pool's own queue is added to it */
    OPS_GAUGE_COUNT
} ops_gauge;

void ops_metrics_adjust(ops_gauge gauge, int change);

/* Where the statistics of the cache and the workers come from. Call it before serving. */
void ops_metrics_watch(slab_catalog *catalog, slab_pool *pool);
/* Prometheus's text format. */
void ops_metrics_write(slab_chain *out);

#endif
