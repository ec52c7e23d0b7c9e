/* Routes: a request in, a reply or the plan for one out. Nothing here knows the HTTP library, so
 * `slabd get` runs the same code.
 *
 * A handler may be abandoned and run again on another thread (slab/effort.h), so it has no side
 * effects. ETags, ranges, compression and access checks are the HTTP layer's. */
#ifndef SLABD_API_API_H
#define SLABD_API_API_H

#include "slab/stream.h"

typedef struct {
    const char *name, *value; /* decoded; the value is "" if there was none */
} api_parameter;

typedef struct api_route api_route;

typedef struct {
    const api_route *route;
    const char *base_path; /* "" or "/prefix" */
    const char *path;      /* decoded, after the route's name, with no slash at either end */
    bool trailing_slash;
    const api_parameter *parameters;
    size_t parameter_count;
    bool accepts_gzip;
    slab_session *session;
    void *storage; /* of the decoded text */
} api_request;

/* Starts as all zeros, which is an empty 200. */
typedef struct {
    unsigned status;        /* 0 for 200 */
    const char *media_type; /* static; NULL for the stream's own */
    slab_chain headers;     /* name, NUL, value, NUL, and so on */
    slab_chain body;        /* unless there is a stream */
    slab_stream *stream;
    slab_node node;  /* what the reply is about, if it comes from a file: gives it an ETag */
    bool encoded;    /* the body has its own Content-Encoding */
    uint64_t wait;   /* nanoseconds for which to hold this empty reply while `node` is unchanged */
    void *allocated; /* freed with the reply: text that the stream's query borrows */
} api_reply;

struct api_route {
    const char *name; /* the first segment of the path; "" for the top */
    /* NULL-terminated. Any other parameter is refused. NULL leaves the check to the handler. */
    const char *const *parameters;
    slab_status (*handle)(const api_request *request, api_reply *reply, slab_error *err);
    /* Fills an emptied reply from an error, if the protocol has its own way. Or NULL. */
    void (*fail)(const api_request *request, const slab_error *err, api_reply *reply);
};

/* NULL-terminated. */
extern const api_route *const api_routes[];

/* Decodes a request target and finds its route. The caller sets `session` and `accepts_gzip`,
 * and clears the request whatever the result. */
slab_status api_request_parse(const char *target, const char *base_path, api_request *out,
                              slab_error *err);
void api_request_clear(api_request *request);
/* Of everything in the target that can change the reply. */
uint64_t api_request_hash(const api_request *request, uint64_t seed);
/* The first value of that name, or NULL. */
const char *api_parameter_value(const api_request *request, const char *name);

/* Runs the route's handler, and checks that the files it read stood still. */
slab_status api_handle(const api_request *request, api_reply *reply, slab_error *err);
/* Replaces the reply with the error, in the route's manner. */
void api_fail(const api_request *request, const slab_error *err, api_reply *reply);
/* Replaces the reply with {"error": code, "message": message}. */
void api_refuse(api_reply *reply, unsigned status, const char *code, const char *message);
unsigned api_http_status(slab_status status);

void api_reply_header(api_reply *reply, const char *name, const char *format, ...)
    SLAB_PRINTF(3, 4);
void api_reply_text_header(api_reply *reply, const char *name, const char *value);
/* Adds what a stream knows only once its first piece is out. */
void api_add_late_headers(api_reply *reply);
/* Writes a header in steps: its value goes into the chain that the first gives. */
slab_chain *api_header_begin(api_reply *reply, const char *name);
void api_header_end(api_reply *reply);
void api_reply_clear(api_reply *reply);
/* Percent-encodes everything but unreserved characters and slashes. */
void api_write_path(slab_chain *out, const char *path);

enum { API_HASH_DIGITS = 16 };
/* In hex, with a NUL after it. */
void api_format_hash(uint64_t hash, char *out);

#endif
