/* The HTTP server. This folder alone includes libmicrohttpd. */
#ifndef SLABD_HTTP_SERVER_H
#define SLABD_HTTP_SERVER_H

#include "slab/tree.h"

/* Network threads, which answer small requests themselves, overtake the workers. */
enum { HTTP_WORKER_NICENESS = 5 };

typedef enum { HTTP_GZIP_AUTO, HTTP_GZIP_ALWAYS, HTTP_GZIP_NEVER } http_gzip;

/* Borrowed for the life of the server. Text is NULL where unset; lists end with NULL. */
typedef struct {
    const char *listen; /* HOST:PORT or [V6]:PORT; port 0 takes a free one */
    unsigned threads;
    const char *base_path; /* "" or "/prefix" */
    const char *const *cors_origins;
    const char *const *allowed_hosts;
    const char *token_file, *tls_cert, *tls_key;
    const char *cache_control;
    const char *access_log; /* a path, or "-" for standard output */
    http_gzip gzip;
    unsigned max_connections, max_waiters;
    unsigned idle_seconds, first_byte_seconds, drain_seconds;
} http_config;

typedef struct http_server http_server;

/* `pool` is the catalog's. */
slab_status http_server_start(const http_config *config, slab_catalog *catalog, slab_pool *pool,
                              http_server **out, slab_error *err);
/* Such as "http://127.0.0.1:8080/prefix", with the port that was really bound. */
const char *http_server_url(const http_server *server);
bool http_server_is_loopback(const http_server *server);
/* Rereads tokens and certificates, and reopens the log. On failure the old ones stay. */
slab_status http_server_reload(http_server *server, slab_error *err);
/* Stops listening, answers waiters, lets replies finish for `drain_seconds`, and frees it. */
void http_server_stop(http_server *server);

#endif
