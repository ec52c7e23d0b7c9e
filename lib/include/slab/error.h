/* Statuses and messages. The caller owns the error and passes it last. */
#ifndef SLAB_ERROR_H
#define SLAB_ERROR_H

#include <stdbool.h>
#include <stdint.h>

#define SLAB_PRINTF(text, first) __attribute__((format(printf, text, first)))

typedef enum {
    SLAB_OK,
    SLAB_NOT_FOUND,
    SLAB_INVALID,        /* the request makes no sense */
    SLAB_LIMIT,          /* past a stated limit */
    SLAB_FORBIDDEN,      /* outside the root, or unreadable */
    SLAB_UNACCEPTABLE,   /* the output format cannot hold the type */
    SLAB_CORRUPT,        /* the file is damaged */
    SLAB_MISSING_SOURCE, /* a file that holds the data is absent */
    SLAB_UNSUPPORTED,    /* valid, but not implemented */
    SLAB_STALE,          /* the file is no longer at the version that was asked for */
    /* The rest are accidents of the moment: see slab_is_transient. */
    SLAB_BUSY, /* overloaded, or the file changed under the request */
    SLAB_IO,
    SLAB_NO_MEMORY,
    SLAB_TIMEOUT,
    SLAB_CANCELLED,
    SLAB_DEFERRED, /* too slow for this thread: see effort.h */
    SLAB_OVERSIZE, /* a batch outgrew its allowance: ask for fewer elements */
} slab_status;

typedef struct {
    slab_status kind;
    char message[512];
} slab_error;

/* Returns from the calling function unless `call` gives SLAB_OK. */
#define SLAB_TRY(call)                                                                             \
    do {                                                                                           \
        slab_status tried_ = (call);                                                               \
        if (tried_ != SLAB_OK)                                                                     \
            return tried_;                                                                         \
    } while (0)

/* Records an error and yields its kind. Macros, so that static analysis sees the result. */
#define slab_fail(err, kind, ...) (slab_error_set(err, kind, __VA_ARGS__), (slab_status)(kind))
/* "offset 4136: layout message is truncated" */
#define slab_corrupt(err, offset, ...) (slab_error_set_at(err, offset, __VA_ARGS__), SLAB_CORRUPT)
#define slab_no_memory(err) slab_fail(err, SLAB_NO_MEMORY, "out of memory")

void slab_error_set(slab_error *err, slab_status kind, const char *format, ...) SLAB_PRINTF(3, 4);
void slab_error_set_at(slab_error *err, uint64_t offset, const char *format, ...) SLAB_PRINTF(3, 4);
/* "what: strerror", with the kind that suits the errno value. */
slab_status slab_fail_errno(slab_error *err, int number, const char *what);
/* Puts "where: " before the message, and returns the kind. */
slab_status slab_error_prefix(slab_error *err, const char *format, ...) SLAB_PRINTF(2, 3);

/* A transient failure says nothing about the file. Code that tolerates a bad attribute or link
 * must still pass these on, and nothing derived from one may be cached. */
static inline bool slab_is_transient(slab_status status)
{
    return status >= SLAB_BUSY;
}

#endif
