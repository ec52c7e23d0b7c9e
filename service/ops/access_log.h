/* The access log: one JSON object a line. It is given no headers that could hold a token. */
#ifndef SLABD_OPS_ACCESS_LOG_H
#define SLABD_OPS_ACCESS_LOG_H

#include "slab/error.h"

struct sockaddr;

typedef struct {
    const struct sockaddr *peer; /* or NULL */
    const char *method, *target; /* as received */
    unsigned status;             /* 0 if the client left before there was one */
    uint64_t bytes, nanoseconds;
    bool complete; /* false if the transfer broke */
} ops_access;

typedef struct ops_access_log ops_access_log;

/* Appends to `path`, which is borrowed; "-" is standard output. */
slab_status ops_access_log_open(const char *path, ops_access_log **out, slab_error *err);
/* For rotation. On failure the old file stays. */
slab_status ops_access_log_reopen(ops_access_log *log, slab_error *err);
/* From any thread. Never waits for the disk. */
void ops_access_log_write(ops_access_log *log, const ops_access *access);
/* Writes what is left first. Accepts NULL. */
void ops_access_log_close(ops_access_log *log);

#endif
