/* Starting, reloading and stopping. */
#include "http/http.h"

#include "slab/effort.h"

#include <stdlib.h>
#include <unistd.h>

enum { QUICK_THREADS_PER_CORE = 2, DRAIN_POLL_MICROSECONDS = 2000 };

static slab_status start_parts(http_server *server, slab_error *err)
{
    const http_config *config = server->config;
    if (config->token_file)
        SLAB_TRY(ops_tokens_open(config->token_file, &server->tokens, err));
    if (config->access_log)
        SLAB_TRY(ops_access_log_open(config->access_log, &server->log, err));
    if (config->tls_cert)
        SLAB_TRY(http_tls_load(config, err));
    SLAB_TRY(http_listen(server, err));
    SLAB_TRY(slab_pool_new(QUICK_THREADS_PER_CORE * config->threads, 0, &server->quick, err));
    SLAB_TRY(slab_pool_new(config->threads, HTTP_WORKER_NICENESS, &server->slow, err));
    server->loops = calloc(config->threads, sizeof *server->loops);
    if (!server->loops)
        return slab_no_memory(err);
    for (; server->loop_count < config->threads; server->loop_count++)
        SLAB_TRY(http_loop_start(server, &server->loops[server->loop_count], err));
    return http_start_accepting(server, err);
}

slab_status http_server_start(const http_config *config, slab_catalog *catalog, slab_pool *pool,
                              http_server **out, slab_error *err)
{
    http_server *server = calloc(1, sizeof *server);
    if (!server)
        return slab_no_memory(err);
    server->config = config;
    server->catalog = catalog;
    server->bulk = pool;
    slab_status status = start_parts(server, err);
    if (status == SLAB_OK)
        *out = server;
    else
        http_server_stop(server);
    return status;
}

const char *http_server_url(const http_server *server)
{
    return server->url;
}

bool http_server_is_loopback(const http_server *server)
{
    return server->loopback;
}

/* One part's failure does not keep the others from reloading. */
slab_status http_server_reload(http_server *server, slab_error *err)
{
    bool failed = server->log && ops_access_log_reopen(server->log, err) != SLAB_OK;
    failed |= server->config->tls_cert && http_tls_load(server->config, err) != SLAB_OK;
    failed |= server->tokens && ops_tokens_reload(server->tokens, err) != SLAB_OK;
    return failed ? err->kind : SLAB_OK;
}

static bool is_busy(const http_server *server)
{
    for (unsigned i = 0; i < server->loop_count; i++)
        if (server->loops[i].active)
            return true;
    return false;
}

void http_server_stop(http_server *server)
{
    server->draining = true;
    http_stop_listening(server);
    uint64_t deadline = slab_now() + SECONDS(server->config->drain_seconds);
    do
        usleep(DRAIN_POLL_MICROSECONDS);
    while (is_busy(server) && slab_now() < deadline);

    server->aborting = true;
    for (unsigned i = 0; i < server->loop_count; i++)
        http_loop_join(&server->loops[i]);
    slab_pool_free(server->quick);
    slab_pool_free(server->slow);
    free(server->loops);
    http_tls_unload();
    ops_access_log_close(server->log);
    ops_tokens_close(server->tokens);
    free(server);
}
