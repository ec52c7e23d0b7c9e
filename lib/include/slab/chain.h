/* The block stream: bytes in pooled blocks that grow geometrically, readable as a scatter list. */
#ifndef SLAB_CHAIN_H
#define SLAB_CHAIN_H

#include "slab/error.h"
#include "slab/ref.h"

#include <string.h>

/* A pooled buffer. `bytes` is 64-byte aligned and not zeroed. Give it up with slab_release. */
typedef struct {
    slab_ref ref;
    size_t size;     /* as asked for; its maker may lower it */
    size_t capacity; /* at least `size` */
    uint8_t *bytes;
} slab_block;

slab_block *slab_block_new(size_t size); /* NULL without memory */

typedef struct {
    const void *owner; /* a counted value that keeps `bytes` alive; NULL for static bytes */
    const uint8_t *bytes;
    size_t size;
} slab_span;

/* All zeros is an empty chain. Running out of memory sticks: later writes do nothing, so a
 * writer checks slab_chain_status once, at the end. Not thread-safe. */
typedef struct {
    slab_span *spans; /* the scatter list */
    size_t count, capacity;
    uint64_t length;
    uint8_t *tail; /* writable space that continues the last span */
    size_t room;
    size_t read_span, read_offset;
    bool failed;
} slab_chain;

uint8_t *slab_chain_grow(slab_chain *chain, size_t size);

/* Space for `size` adjacent bytes, or NULL on failure. Commit as many as were used. */
static inline uint8_t *slab_chain_reserve(slab_chain *chain, size_t size)
{
    return chain->tail && size <= chain->room ? chain->tail : slab_chain_grow(chain, size);
}

static inline void slab_chain_commit(slab_chain *chain, size_t size)
{
    chain->spans[chain->count - 1].size += size;
    chain->length += size;
    chain->tail += size;
    chain->room -= size;
}

static inline void slab_chain_write(slab_chain *chain, const void *bytes, size_t size)
{
    uint8_t *to = size ? slab_chain_reserve(chain, size) : NULL;
    if (to) {
        memcpy(to, bytes, size);
        slab_chain_commit(chain, size);
    }
}

static inline void slab_chain_text(slab_chain *chain, const char *text)
{
    slab_chain_write(chain, text, strlen(text));
}

void slab_chain_printf(slab_chain *chain, const char *format, ...) SLAB_PRINTF(2, 3);
/* Appends bytes without copying them, and retains their owner. */
void slab_chain_share(slab_chain *chain, const void *owner, const void *bytes, size_t size);
/* Appends all of `from`, failure included, without copying, and leaves it empty. */
void slab_chain_move(slab_chain *chain, slab_chain *from);
/* Keeps at most `size` bytes from `offset` on, and rewinds. */
void slab_chain_slice(slab_chain *chain, uint64_t offset, uint64_t size);
/* The content as adjacent bytes, copied only if it lies in several spans. NULL on failure.
 * They may be shared with the cache, and need not be aligned. */
const uint8_t *slab_chain_flatten(slab_chain *chain);

/* Copies from the read position and advances it. Short only at the end. */
size_t slab_chain_read(slab_chain *chain, void *to, size_t size);
void slab_chain_seek(slab_chain *chain, uint64_t position);

slab_status slab_chain_status(const slab_chain *chain, slab_error *err);
/* Releases everything and leaves an empty chain. */
void slab_chain_clear(slab_chain *chain);

#endif
