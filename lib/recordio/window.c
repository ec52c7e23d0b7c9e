#include "recordio/window.h"

#include "base/checked.h"

enum {
    LEAST_FILL = 256,
    NEARBY = 4096, /* copying this much costs about as much as a system call */
};

slab_status slab_window_fill(slab_window *window, uint64_t offset, size_t size, slab_error *err)
{
    bool follows = window->size && offset - window->start <= window->size + NEARBY;
    uint64_t ahead = follows ? slab_min(2 * window->size, SLAB_WINDOW_MOST) : LEAST_FILL;
    uint64_t left = window->source->size - slab_min(offset, window->source->size);
    size_t wanted = slab_max(size, slab_min(ahead, left));

    window->size = 0;
    if (!window->block || window->block->capacity < wanted) {
        slab_release(window->block);
        window->block = slab_block_new(wanted);
        if (!window->block)
            return slab_no_memory(err);
    }
    SLAB_TRY(slab_source_read(window->source, offset, window->block->bytes, wanted, "record", err));
    window->start = offset;
    window->size = wanted;
    return SLAB_OK;
}

slab_status slab_window_copy(slab_window *window, uint64_t offset, void *to, size_t size,
                             slab_error *err)
{
    if (size == 0)
        return SLAB_OK;
    if (size > NEARBY && !slab_window_holds(window, offset, size))
        return slab_source_read(window->source, offset, to, size, "record", err);
    const uint8_t *bytes;
    SLAB_TRY(slab_window_view(window, offset, size, &bytes, err));
    memcpy(to, bytes, size);
    return SLAB_OK;
}

void slab_window_clear(slab_window *window)
{
    slab_release(window->block);
    *window = (slab_window){.source = window->source};
}
