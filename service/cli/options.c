#include "cli/options.h"

#include "cli/machine.h"
#include "cli/values.h"
#include "slab/parameter.h"

#define FIELD(member) offsetof(cli_settings, member), sizeof(((cli_settings *)0)->member)
#define RANGE(low, high) .least = (low), .most = (high)

#define MEBIBYTE (UINT64_C(1) << 20)
#define TEBIBYTE (UINT64_C(1) << 40)
enum { MILLION = 1000000, DAY = 86400, MOST_THREADS = 1024, MOST_DEFAULT_THREADS = 64 };

static const cli_option serving[] = {
    {"root", "DIR", CLI_PATH, FIELD(root), .help = "The folder to serve; the same as DIR"},
    {"listen", "HOST:PORT", CLI_TEXT, FIELD(http.listen),
     .help = "The address to listen on; port 0 takes a free one", .tidy = cli_tidy_address,
     .accepts = "HOST:PORT, such as 127.0.0.1:8080, 0.0.0.0:8080 or [::1]:8080"},
    {"base-path", "/PREFIX", CLI_TEXT, FIELD(http.base_path),
     .help = "Serve below this path, as behind a proxy", .tidy = cli_tidy_base_path,
     .accepts = "a path such as /data/v1, made of letters, digits and - . _ ~"},
    {"gzip", "auto|always|never", CLI_CHOICE, FIELD(http.gzip),
     .help = "Compress JSON and CSV for clients that accept it; auto leaves out loopback peers"},
    {"cache-control", "VALUE", CLI_TEXT, FIELD(http.cache_control),
     .help = "The Cache-Control header of replies from files", .automatic = "no-cache",
     .tidy = cli_tidy_header, .accepts = "printable ASCII, such as max-age=60"},
    {"access-log", "FILE", CLI_PATH, FIELD(http.access_log),
     .help = "Append a line of JSON for each request; - is standard output"},
    {},
};

static const cli_option access[] = {
    {"token-file", "FILE", CLI_PATH, FIELD(http.token_file),
     .help = "Require one of the tokens in this file, which has one a line"},
    {"tls-cert", "FILE", CLI_PATH, FIELD(http.tls_cert),
     .help = "Serve HTTPS with this PEM certificate chain"},
    {"tls-key", "FILE", CLI_PATH, FIELD(http.tls_key), .help = "The certificate's PEM private key"},
    {"cors", "ORIGIN", CLI_LIST, FIELD(http.cors_origins),
     .help = "Let pages from this origin read replies; * is any origin; repeatable",
     .tidy = cli_tidy_origin, .accepts = "an origin such as https://example.org:8443, or *"},
    {"allow-host", "NAME", CLI_LIST, FIELD(http.allowed_hosts),
     .help = "Answer to this Host name besides loopback's; * is any name; repeatable",
     .tidy = cli_tidy_host, .accepts = "a host name such as data.example.org, or *"},
    {"follow-symlinks", NULL, CLI_SWITCH, FIELD(catalog.follow_symlinks),
     .help = "Trust symbolic links that lead out of the root"},
    {},
};

static const cli_option connections[] = {
    {"max-connections", "N", CLI_COUNT, FIELD(http.max_connections), .help = "Open connections",
     RANGE(1, MILLION)},
    {"max-waiters", "N", CLI_COUNT, FIELD(http.max_waiters),
     .help = "Requests that wait for a file to grow", RANGE(0, MILLION)},
    {"idle-timeout", "TIME", CLI_SECONDS, FIELD(http.idle_seconds),
     .help = "Close a connection that is silent for this long", RANGE(1, DAY)},
    {"first-byte-timeout", "TIME", CLI_SECONDS, FIELD(http.first_byte_seconds),
     .help = "Give up on a reply that has not begun by then", RANGE(1, DAY)},
    {"drain-timeout", "TIME", CLI_SECONDS, FIELD(http.drain_seconds),
     .help = "How long replies may go on after SIGTERM", RANGE(0, DAY)},
    {},
};

static const cli_option resources[] = {
    {"config", "FILE", CLI_PATH, FIELD(config_file), .help = "Read options from this JSON file"},
    {"threads", "N", CLI_COUNT, FIELD(http.threads), .help = "Threads that read and decode",
     .automatic = "one per usable processor", RANGE(1, MOST_THREADS)},
    {"cache", "SIZE", CLI_SIZE, FIELD(catalog.cache_bytes),
     .help = "Memory for decoded chunks and metadata",
     .automatic = "256M, or a quarter of the memory limit if that is less",
     RANGE(0, 64 * TEBIBYTE)},
    {"open-files", "N", CLI_COUNT, FIELD(catalog.open_files),
     .help = "Files kept open between requests", RANGE(1, MILLION)},
    {},
};

static const cli_option limits[] = {
    {"max-nodes", "N", CLI_COUNT, FIELD(catalog.limits.nodes),
     .help = "Nodes in one metadata reply", RANGE(1, 100 * MILLION)},
    {"max-depth", "N", CLI_COUNT, FIELD(catalog.limits.depth), .help = "Levels of nested children",
     RANGE(1, 256)},
    {"max-row-items", "N", CLI_COUNT, FIELD(catalog.limits.row_items),
     .help = "Items in a list of rows", RANGE(1, 100 * MILLION)},
    {"max-bins", "N", CLI_COUNT, FIELD(catalog.limits.bins), .help = "Bins in a histogram",
     RANGE(1, 100 * MILLION)},
    {"max-cells", "N", CLI_COUNT, FIELD(catalog.limits.cells),
     .help = "Cells in a binned result, or pixels in a PNG", RANGE(1, UINT32_MAX)},
    {"max-chunk", "SIZE", CLI_SIZE, FIELD(catalog.limits.chunk_bytes),
     .help = "One decoded chunk or element", RANGE(1, TEBIBYTE)},
    {},
};

const cli_option_group cli_option_groups[] = {
    {"Serving", true, serving},      {"Access", true, access},  {"Connections", true, connections},
    {"Resources", false, resources}, {"Limits", false, limits}, {},
};

const cli_option *cli_option_at(size_t index)
{
    for (const cli_option_group *group = cli_option_groups; group->title; group++)
        for (const cli_option *option = group->options; option->name; option++)
            if (index-- == 0)
                return option;
    return NULL;
}

static bool same_name(const char *typed, const char *name)
{
    while (*name && (*typed == *name || (*typed == '_' && *name == '-')))
        typed++, name++;
    return !*typed && !*name;
}

slab_status cli_option_find(const char *name, const cli_option **out, slab_error *err)
{
    const char *nearest = cli_option_at(0)->name;
    for (size_t i = 0; (*out = cli_option_at(i)); i++) {
        if (same_name(name, (*out)->name))
            return SLAB_OK;
        nearest = slab_nearest(name, (const char *[]){nearest, (*out)->name, NULL});
    }
    return slab_fail(err, SLAB_INVALID, "unknown option; the nearest is %s, and --help lists all",
                     nearest);
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

cli_settings cli_default_settings(void)
{
    static const char *const none[] = {NULL};
    cli_quota quota = cli_machine_quota();
    cli_settings settings = {
        .root = ".",
        .catalog = slab_default_options(),
        .http = {.listen = "127.0.0.1:8080",
                 .threads = (unsigned)smaller(quota.processors, MOST_DEFAULT_THREADS),
                 .base_path = "",
                 .cors_origins = none,
                 .allowed_hosts = none,
                 .max_connections = 10000,
                 .max_waiters = 2000,
                 .idle_seconds = 60,
                 .first_byte_seconds = 120,
                 .drain_seconds = 8}, /* Docker kills after 10 */
    };
    settings.catalog.open_files = 4096;
    settings.catalog.cache_bytes =
        smaller(settings.catalog.cache_bytes, quota.memory_bytes / 4 / MEBIBYTE * MEBIBYTE);
    return settings;
}
