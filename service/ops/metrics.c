#include "ops/metrics.h"

#include "api/api.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { SHARD_COUNT = 64, MOST_ROUTES = 16, STATUS_COUNT = 600 };

/* Upper bounds of the latency histogram, in microseconds. A last bucket takes the rest. */
static const uint64_t bounds[] = {25,      50,      100,      250,     500,    1000,
                                  2500,    5000,    10000,    25000,   100000, 250000,
                                  1000000, 2500000, 10000000, 60000000};
enum { BOUND_COUNT = sizeof bounds / sizeof bounds[0] };

/* Where each of a route's counters lies. */
enum { BYTES, NANOSECONDS, BUCKETS, STATUSES = BUCKETS + BOUND_COUNT + 1 };

/* A thread counts in a shard of its own, whose pages cost nothing until it does. Routes are in
 * the order of api_routes, followed by one for requests that matched none. */
typedef struct {
    alignas(64) _Atomic uint64_t counters[MOST_ROUTES][STATUSES + STATUS_COUNT];
} shard;

static shard shards[SHARD_COUNT];
static atomic_uint thread_count;
static _Atomic int64_t gauges[OPS_GAUGE_COUNT];
static slab_catalog *watched_catalog;
static slab_pool *watched_pool;
static time_t start_time;

static size_t route_index(const char *name)
{
    size_t i = 0;
    while (i < MOST_ROUTES - 1 && api_routes[i] && !(name && !strcmp(name, api_routes[i]->name)))
        i++;
    return i;
}

static const char *route_label(size_t route)
{
    if (route == route_index(NULL))
        return "other";
    return *api_routes[route]->name ? api_routes[route]->name : "page";
}

void ops_metrics_record(const char *route, unsigned status, uint64_t nanoseconds, uint64_t bytes)
{
    static thread_local shard *own;
    if (!own)
        own = &shards[thread_count++ % SHARD_COUNT];
    size_t bucket = 0;
    while (bucket < BOUND_COUNT && nanoseconds > bounds[bucket] * 1000)
        bucket++;
    _Atomic uint64_t *counters = own->counters[route_index(route)];
    counters[BYTES] += bytes;
    counters[NANOSECONDS] += nanoseconds;
    counters[BUCKETS + bucket]++;
    counters[STATUSES + (status < STATUS_COUNT ? status : 0)]++;
}

void ops_metrics_adjust(ops_gauge gauge, int change)
{
    gauges[gauge] += change;
}

void ops_metrics_watch(slab_catalog *catalog, slab_pool *pool)
{
    watched_catalog = catalog;
    watched_pool = pool;
    start_time = time(NULL);
}

static uint64_t total(size_t route, size_t counter)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < thread_count && i < SHARD_COUNT; i++)
        sum += shards[i].counters[route][counter];
    return sum;
}

static void write_heading(slab_chain *out, const char *name, const char *type, const char *help)
{
    slab_chain_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* By Prometheus's convention, the names of counters end in _total. */
static void write_single(slab_chain *out, const char *name, double value, const char *help)
{
    write_heading(out, name, strstr(name, "_total") ? "counter" : "gauge", help);
    slab_chain_printf(out, "%s %.15g\n", name, value);
}

static void write_statuses(slab_chain *out, const char *name, size_t route)
{
    for (size_t status = 0; status < STATUS_COUNT; status++) {
        uint64_t count = total(route, STATUSES + status);
        if (count || status == 200)
            slab_chain_printf(out, "%s{route=\"%s\",status=\"%zu\"} %" PRIu64 "\n", name,
                              route_label(route), status, count);
    }
}

static void write_bytes(slab_chain *out, const char *name, size_t route)
{
    slab_chain_printf(out, "%s{route=\"%s\"} %" PRIu64 "\n", name, route_label(route),
                      total(route, BYTES));
}

static void write_durations(slab_chain *out, const char *name, size_t route)
{
    const char *label = route_label(route);
    uint64_t count = 0;
    for (size_t bucket = 0; bucket <= BOUND_COUNT; bucket++) {
        count += total(route, BUCKETS + bucket);
        slab_chain_printf(out, "%s_bucket{route=\"%s\",le=", name, label);
        if (bucket < BOUND_COUNT)
            slab_chain_printf(out, "\"%g\"} %" PRIu64 "\n", (double)bounds[bucket] / 1e6, count);
        else
            slab_chain_printf(out, "\"+Inf\"} %" PRIu64 "\n", count);
    }
    slab_chain_printf(out, "%s_sum{route=\"%s\"} %.9f\n", name, label,
                      (double)total(route, NANOSECONDS) / 1e9);
    slab_chain_printf(out, "%s_count{route=\"%s\"} %" PRIu64 "\n", name, label, count);
}

static void write_requests(slab_chain *out)
{
    static const struct {
        const char *name, *type, *help;
        void (*write)(slab_chain *out, const char *name, size_t route);
    } families[] = {
        {"slabd_requests_total", "counter", "Finished requests.", write_statuses},
        {"slabd_response_bytes_total", "counter", "Bytes in the bodies of replies.", write_bytes},
        {"slabd_request_duration_seconds", "histogram", "Time until the last byte was sent.",
         write_durations},
    };
    for (size_t i = 0; i < sizeof families / sizeof families[0]; i++) {
        write_heading(out, families[i].name, families[i].type, families[i].help);
        for (size_t route = 0; route <= route_index(NULL); route++)
            families[i].write(out, families[i].name, route);
    }
}

static void write_load(slab_chain *out)
{
    size_t tasks = watched_pool ? slab_pool_queued(watched_pool) : 0;
    write_single(out, "slabd_connections", (double)gauges[OPS_CONNECTIONS], "Open connections.");
    write_single(out, "slabd_waiters", (double)gauges[OPS_WAITERS],
                 "Requests that wait for a file to grow.");
    write_single(out, "slabd_queue_depth", (double)gauges[OPS_QUEUED] + (double)tasks,
                 "Work that waits for a worker or for memory.");
    write_single(out, "slabd_workers", slab_pool_threads(watched_pool), "Worker threads.");
}

static void write_catalog(slab_chain *out)
{
    slab_statistics now = {};
    if (watched_catalog)
        now = slab_catalog_statistics(watched_catalog);
    write_single(out, "slabd_cache_hits_total", (double)now.cache_hits,
                 "Chunks and metadata found in the cache.");
    write_single(out, "slabd_cache_misses_total", (double)now.cache_misses,
                 "Chunks and metadata that had to be read.");
    write_single(out, "slabd_cache_bytes", (double)now.cache_bytes, "Bytes in the cache.");
    write_single(out, "slabd_open_files", (double)now.open_files, "Data files held open.");
}

/* The second field of /proc/self/statm, in pages. */
static double resident_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return 0;
    const char *field = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);
    return field ? strtod(field, NULL) * (double)sysconf(_SC_PAGESIZE) : 0;
}

static void write_process(slab_chain *out)
{
    write_single(out, "process_cpu_seconds_total", (double)clock() / CLOCKS_PER_SEC,
                 "User and system processor time.");
    write_single(out, "process_resident_memory_bytes", resident_bytes(), "Resident memory.");
    write_single(out, "process_start_time_seconds", (double)start_time,
                 "When the server started, since 1970.");
    write_heading(out, "slabd_build_info", "gauge", "The version, as a label.");
    slab_chain_text(out, "slabd_build_info{version=\"" SLAB_VERSION "\"} 1\n");
}

void ops_metrics_write(slab_chain *out)
{
    write_requests(out);
    write_load(out);
    write_catalog(out);
    write_process(out);
}
