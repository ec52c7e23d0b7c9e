/* The one bounds check of every parser. Failure sticks: reads then yield zeros and NULL, so a
 * parser looks at `failed` once per structure, and before a value drives a loop or allocation. */
#ifndef SLAB_BASE_CURSOR_H
#define SLAB_BASE_CURSOR_H

#include "base/bytes.h"
#include "slab/error.h"

#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "libslab needs a little-endian machine"
#endif

typedef struct {
    const uint8_t *bytes; /* borrowed */
    size_t size, pos;     /* pos <= size; frozen on failure */
    uint64_t origin;      /* file offset of bytes[0] */
    bool failed;
} slab_cursor;

static inline slab_cursor slab_cursor_over(const void *bytes, size_t size, uint64_t origin)
{
    return (slab_cursor){.bytes = bytes, .size = size, .origin = origin};
}

static inline size_t slab_cursor_left(const slab_cursor *c)
{
    return c->failed ? 0 : c->size - c->pos;
}

static inline uint64_t slab_cursor_offset(const slab_cursor *c)
{
    return c->origin + c->pos;
}

/* The next `size` bytes, or NULL. Also skips. */
static inline const uint8_t *slab_cursor_take(slab_cursor *c, uint64_t size)
{
    if (c->failed || !c->bytes || size > c->size - c->pos) {
        c->failed = true;
        return NULL;
    }
    c->pos += size;
    return c->bytes + c->pos - size;
}

/* Little-endian, of up to 8 bytes. */
static inline uint64_t slab_cursor_uint(slab_cursor *c, size_t width)
{
    bool fits = width <= sizeof(uint64_t);
    const uint8_t *bytes = slab_cursor_take(c, fits ? width : UINT64_MAX);
    return bytes && fits ? slab_load(bytes, width) : 0;
}

static inline uint64_t slab_cursor_big_endian(slab_cursor *c, size_t width)
{
    uint64_t value = __builtin_bswap64(slab_cursor_uint(c, width));
    return value ? value >> (64 - 8 * width) : 0;
}

/* A cursor that ends where the next `size` bytes do. */
static inline slab_cursor slab_cursor_child(slab_cursor *c, uint64_t size)
{
    slab_cursor child = {.origin = slab_cursor_offset(c)};
    child.bytes = slab_cursor_take(c, size);
    child.failed = !child.bytes;
    child.size = child.bytes ? size : 0;
    return child;
}

/* Text that ends with a NUL inside the cursor, or NULL. */
static inline const char *slab_cursor_string(slab_cursor *c)
{
    size_t left = slab_cursor_left(c);
    size_t length = left ? strnlen((const char *)c->bytes + c->pos, left) : 0;
    return (const char *)slab_cursor_take(c, (uint64_t)length + 1);
}

/* "offset 4136: layout message is truncated", if it has failed. */
static inline slab_status slab_cursor_status(const slab_cursor *c, const char *structure,
                                             slab_error *err)
{
    return c->failed ? slab_corrupt(err, slab_cursor_offset(c), "%s is truncated", structure)
                     : SLAB_OK;
}

#endif
