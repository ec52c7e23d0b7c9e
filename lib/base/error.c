#include "slab/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void slab_error_set(slab_error *err, slab_status kind, const char *format, ...)
{
    char text[sizeof err->message]; /* an argument may be the old message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    err->kind = kind;
    memcpy(err->message, text, strlen(text) + 1);
}

void slab_error_set_at(slab_error *err, uint64_t offset, const char *format, ...)
{
    char text[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    slab_error_set(err, SLAB_CORRUPT, "offset %llu: %s", (unsigned long long)offset, text);
}

slab_status slab_error_prefix(slab_error *err, const char *format, ...)
{
    char where[sizeof err->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(where, sizeof where, format, arguments);
    va_end(arguments);
    /* The cause matters more than the way there, so it is never pushed out. */
    if (*where && strlen(where) + 2 + strlen(err->message) < sizeof err->message)
        slab_error_set(err, err->kind, "%s: %s", where, err->message);
    return err->kind;
}

static slab_status kind_of_errno(int number)
{
    switch (number) {
    case ENOENT:
    case ENOTDIR:
    case ENAMETOOLONG:
    case ELOOP:
        return SLAB_NOT_FOUND;
    case EACCES:
    case EPERM:
        return SLAB_FORBIDDEN;
    case EMFILE:
    case ENFILE:
    case EAGAIN:
    case ESTALE:
        return SLAB_BUSY;
    case ENOMEM:
        return SLAB_NO_MEMORY;
    default:
        return SLAB_IO;
    }
}

slab_status slab_fail_errno(slab_error *err, int number, const char *what)
{
    char buffer[128];
    slab_error_set(err, kind_of_errno(number), "%s", strerror_r(number, buffer, sizeof buffer));
    return slab_error_prefix(err, "%s", what);
}
