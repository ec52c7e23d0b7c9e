/* Buffered reading by position, for walks that may touch every byte or one header in a megabyte.
 * The buffer doubles while reads follow each other closely, and shrinks when they leap. */
#ifndef SLAB_RECORDIO_WINDOW_H
#define SLAB_RECORDIO_WINDOW_H

#include "base/source.h"

#define SLAB_WINDOW_MOST ((size_t)128 << 10)

/* Starts as all zeros but for `source`. */
typedef struct {
    const slab_source *source;
    slab_block *block; /* holds `size` bytes from `start` on */
    uint64_t start;
    size_t size;
} slab_window;

slab_status slab_window_fill(slab_window *window, uint64_t offset, size_t size, slab_error *err);

static inline bool slab_window_holds(const slab_window *window, uint64_t offset, size_t size)
{
    uint64_t skip = offset - window->start;
    return skip < window->size && size <= window->size - skip;
}

/* From 1 to SLAB_WINDOW_MOST bytes, valid until the window's next use. */
static inline slab_status slab_window_view(slab_window *window, uint64_t offset, size_t size,
                                           const uint8_t **out, slab_error *err)
{
    if (!slab_window_holds(window, offset, size))
        SLAB_TRY(slab_window_fill(window, offset, size, err));
    *out = window->block->bytes + (offset - window->start);
    return SLAB_OK;
}

/* Any number of bytes. Long runs bypass the buffer. */
slab_status slab_window_copy(slab_window *window, uint64_t offset, void *to, size_t size,
                             slab_error *err);
void slab_window_clear(slab_window *window);

#endif
