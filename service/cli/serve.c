/* slabd serve: starts the server, then waits for signals. */
#include "cli/commands.h"
#include "cli/machine.h"
#include "cli/progress.h"
#include "cli/settings.h"
#include "cli/values.h"
#include "ops/metrics.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum { SWEEP_SECONDS = 5 };
enum { FIXED_DESCRIPTORS = 24, DESCRIPTORS_PER_THREAD = 8, LARGEST_EARLY_TABLE = 16384 };

static unsigned at_most(unsigned count, double room)
{
    return room < 1 ? 1 : room < count ? (unsigned)room : count;
}

/* Every connection takes a descriptor, and one in two is allowed another for a file that it reads
 * but the catalog no longer keeps. If the limit is too low, connections may have four fifths. */
static void share_descriptors(cli_settings *settings, uint64_t limit)
{
    http_config *http = &settings->http;
    double spare = (double)limit - FIXED_DESCRIPTORS - DESCRIPTORS_PER_THREAD * http->threads;
    double unclaimed = spare - settings->catalog.open_files;
    unsigned asked = http->max_connections;
    http->max_connections =
        at_most(asked, (unclaimed > 0.8 * spare ? unclaimed : 0.8 * spare) / 1.5);
    settings->catalog.open_files =
        at_most(settings->catalog.open_files, spare - 1.5 * http->max_connections);
    if (http->max_connections < asked && http->max_waiters > http->max_connections / 2)
        http->max_waiters = http->max_connections / 2;
}

/* Once there are threads, each doubling of the kernel's descriptor table stalls whoever opens a
 * descriptor for milliseconds. Before that it is free. */
static void grow_descriptor_table(uint64_t limit)
{
    int last = (int)(limit < LARGEST_EARLY_TABLE ? limit : LARGEST_EARLY_TABLE) - 1;
    int fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, last);
    if (fd >= 0)
        close(fd);
}

static void announce(const cli_settings *settings, const http_server *server)
{
    const http_config *http = &settings->http;
    printf("%s\n", http_server_url(server));
    fflush(stdout);
    cli_print(stderr,
              "slabd: serving %s (threads %u, cache %s, max-connections %u, open-files %u)\n",
              settings->root, http->threads, cli_format_size(settings->catalog.cache_bytes).text,
              http->max_connections, settings->catalog.open_files);
    if (!http_server_is_loopback(server) && !http->token_file)
        cli_print(stderr,
                  "slabd: warning: listening beyond loopback without a token: anyone who can "
                  "reach %s can read all the data; --token-file restricts that\n",
                  http->listen);
}

static void reload(http_server *server)
{
    slab_error err;
    if (http_server_reload(server, &err) == SLAB_OK)
        fputs("slabd: reloaded\n", stderr);
    else
        cli_failure("reload failed, so the old one stays in use: %s", err.message);
}

static void wait_for_stop(http_server *server, slab_catalog *catalog, const sigset_t *signals)
{
    for (;;) {
        int received = sigtimedwait(signals, NULL, &(struct timespec){.tv_sec = SWEEP_SECONDS});
        if (received < 0)
            slab_catalog_sweep(catalog);
        else if (received == SIGHUP)
            reload(server);
        else
            return;
    }
}

/* At a terminal, a second Ctrl-C does not wait for replies to finish. */
static void allow_impatience(void)
{
    if (!isatty(STDERR_FILENO))
        return;
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_UNBLOCK, &interrupt, NULL);
}

/* Call before any thread starts, so that all of them leave these signals to wait_for_stop. */
static sigset_t block_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signals;
}

static slab_status serve_until_stopped(const cli_settings *settings, const sigset_t *signals,
                                       slab_error *err)
{
    slab_catalog *catalog = NULL;
    http_server *server = NULL;
    slab_pool *pool = settings->catalog.pool;
    SLAB_TRY(slab_catalog_open(settings->root, &settings->catalog, &catalog, err));
    ops_metrics_watch(catalog, pool);
    slab_status status = http_server_start(&settings->http, catalog, pool, &server, err);
    if (status == SLAB_OK) {
        announce(settings, server);
        wait_for_stop(server, catalog, signals);
        allow_impatience();
        http_server_stop(server);
    }
    slab_catalog_close(catalog);
    return status;
}

static int serve(cli_settings settings)
{
    const char *hidden[] = {settings.http.token_file, settings.http.tls_key,
                            settings.http.access_log, settings.config_file, NULL};
    size_t count = 0;
    for (size_t i = 0; i < sizeof hidden / sizeof hidden[0]; i++)
        if (hidden[i])
            hidden[count++] = hidden[i];
    hidden[count] = NULL;
    settings.catalog.hidden = hidden;

    cli_tune_allocator(settings.http.threads);
    uint64_t descriptors = cli_raise_descriptor_limit();
    share_descriptors(&settings, descriptors);
    grow_descriptor_table(descriptors);
    sigset_t signals = block_signals();

    slab_error err;
    slab_status status =
        slab_pool_new(settings.http.threads, HTTP_WORKER_NICENESS, &settings.catalog.pool, &err);
    if (status == SLAB_OK)
        status = serve_until_stopped(&settings, &signals, &err);
    slab_pool_free(settings.catalog.pool);
    return status == SLAB_OK ? CLI_SUCCESS : cli_failure("%s", err.message);
}

static int check_and_serve(cli_settings settings)
{
    if (settings.operand_count > 1)
        return cli_usage_error("serve takes one folder, but '%s' follows '%s'",
                               settings.operands[1], settings.operands[0]);
    if (!settings.http.tls_cert != !settings.http.tls_key)
        return cli_usage_error("--tls-cert and --tls-key go together: give both or neither");
    if (settings.operand_count)
        settings.root = settings.operands[0];
    return serve(settings);
}

int cli_serve(int argc, char **argv)
{
    cli_settings settings;
    int status = cli_settings_read(argc, argv, NULL, &settings);
    if (status == CLI_SUCCESS)
        status = check_and_serve(settings);
    cli_settings_clear(&settings);
    return status;
}
