/* The real slabd on a loopback port, and a libcurl client for it. SLABD is the program's path. */
#ifndef SLAB_TESTS_SERVER_H
#define SLAB_TESTS_SERVER_H

#include "support.h"

#include <jansson.h>
#include <sys/types.h>

/* A NULL-terminated list of strings. */
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    long status;
    int curl_code;        /* not 0 if the transfer broke */
    char *headers, *body; /* each followed by a NUL */
    size_t size;
    json_t *json; /* the body, if it is JSON that jansson can hold */
} test_reply;

typedef struct {
    pid_t pid;
    char url[128]; /* as it printed it */
    int port;
    char log[128]; /* the path of its standard output and error */
    void *curl;
    test_reply reply;
} test_server;

/* `options` may be NULL. The server inherits the environment, and dies with the test. */
void test_server_start(test_server *server, const char *root, const char *const *options);
/* Sends SIGTERM and expects exit status 0, which a sanitizer's report would spoil. */
void test_server_stop(test_server *server);

/* The target is sent as it is. The reply is valid until the server's next one. */
const test_reply *test_get(test_server *server, const char *target, ...) SLAB_PRINTF(2, 3);
const test_reply *test_request(test_server *server, const char *method, const char *target,
                               const char *const *headers);
/* NULL if absent. Valid for the next few calls. */
const char *test_header(const test_reply *reply, const char *name);
#define assert_reply(reply, status, words)                                                         \
    test_expect_reply(reply, status, words, __FILE__, __LINE__)
void test_expect_reply(const test_reply *reply, long status, const char *words, const char *file,
                       int line);

/* A raw connection to the server, on which `text` has been sent. Reads time out after 20 s. */
int test_connect(const test_server *server, const char *text);

typedef struct {
    int status; /* the exit status, or 128 + the signal */
    char *out, *err;
    size_t out_size;
} test_outcome;

/* Runs slabd with these arguments. Valid until the next run. */
const test_outcome *test_run(const char *const *arguments);

#endif
