#include "slab/chain.h"

#include "base/arena.h"
#include "base/checked.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_BLOCK = 896, LARGEST_BLOCK = 1 << 20 }; /* the first fits malloc's thread cache */

static void stop_writing(slab_chain *chain)
{
    chain->tail = NULL;
    chain->room = 0;
}

static void set_failed(slab_chain *chain)
{
    chain->failed = true;
    stop_writing(chain);
}

/* Takes over the span's reference, also on failure. */
static bool append(slab_chain *chain, slab_span span)
{
    if (chain->failed ||
        !slab_array_reserve(&chain->spans, &chain->capacity, chain->count, sizeof span)) {
        slab_release(span.owner);
        set_failed(chain);
        return false;
    }
    chain->spans[chain->count++] = span;
    chain->length += span.size;
    stop_writing(chain);
    return true;
}

uint8_t *slab_chain_grow(slab_chain *chain, size_t size)
{
    size_t step = slab_min(slab_max(chain->length, FIRST_BLOCK), LARGEST_BLOCK);
    slab_block *block = chain->failed ? NULL : slab_block_new(slab_max(size, step));
    if (!block) {
        set_failed(chain);
        return NULL;
    }
    if (!append(chain, (slab_span){.owner = block, .bytes = block->bytes}))
        return NULL;
    chain->tail = block->bytes;
    chain->room = block->capacity;
    return chain->tail;
}

void slab_chain_printf(slab_chain *chain, const char *format, ...)
{
    for (size_t need = 1;;) {
        char *to = (char *)slab_chain_reserve(chain, need);
        if (!to)
            return;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(to, chain->room, format, arguments);
        va_end(arguments);
        if (length < 0) {
            set_failed(chain);
            return;
        }
        if ((size_t)length < chain->room) {
            slab_chain_commit(chain, (size_t)length);
            return;
        }
        need = (size_t)length + 1;
    }
}

void slab_chain_share(slab_chain *chain, const void *owner, const void *bytes, size_t size)
{
    if (size)
        append(chain, (slab_span){.owner = slab_retain(owner), .bytes = bytes, .size = size});
}

void slab_chain_move(slab_chain *chain, slab_chain *from)
{
    if (!chain->spans && !chain->failed) {
        *chain = *from;
        slab_chain_seek(chain, 0);
    } else {
        for (size_t i = 0; i < from->count; i++)
            append(chain, from->spans[i]);
        if (from->failed)
            set_failed(chain);
        free(from->spans);
    }
    *from = (slab_chain){};
}

void slab_chain_slice(slab_chain *chain, uint64_t offset, uint64_t size)
{
    size_t kept = 0;
    chain->length = 0;
    for (size_t i = 0; i < chain->count; i++) {
        slab_span span = chain->spans[i];
        size_t skipped = slab_min(offset, span.size);
        offset -= skipped;
        span.bytes += skipped;
        span.size = slab_min(span.size - skipped, size - chain->length);
        chain->length += span.size;
        if (span.size)
            chain->spans[kept++] = span;
        else
            slab_release(span.owner);
    }
    chain->count = kept;
    stop_writing(chain);
    slab_chain_seek(chain, 0);
}

const uint8_t *slab_chain_flatten(slab_chain *chain)
{
    if (chain->failed)
        return NULL;
    if (!chain->length)
        return (const uint8_t *)"";
    if (chain->spans[0].size == chain->length)
        return chain->spans[0].bytes;
    slab_chain flat = {};
    if (slab_chain_reserve(&flat, chain->length)) {
        slab_chain_seek(chain, 0);
        slab_chain_commit(&flat, slab_chain_read(chain, flat.tail, chain->length));
    }
    slab_chain_clear(chain);
    *chain = flat;
    return chain->failed ? NULL : chain->spans[0].bytes;
}

/* Moves the read position forward, copying unless `to` is NULL. It stays inside the last span, so
 * that bytes written later are read too. */
static uint64_t advance(slab_chain *chain, uint8_t *to, uint64_t size)
{
    uint64_t done = 0;
    while (done < size && chain->read_span < chain->count) {
        const slab_span *span = &chain->spans[chain->read_span];
        size_t part = slab_min(span->size - chain->read_offset, size - done);
        if (to)
            memcpy(to + done, span->bytes + chain->read_offset, part);
        done += part;
        chain->read_offset += part;
        if (done == size || chain->read_span + 1 == chain->count)
            break;
        chain->read_span++;
        chain->read_offset = 0;
    }
    return done;
}

size_t slab_chain_read(slab_chain *chain, void *to, size_t size)
{
    return advance(chain, to, size);
}

void slab_chain_seek(slab_chain *chain, uint64_t position)
{
    chain->read_span = chain->read_offset = 0;
    advance(chain, NULL, position);
}

slab_status slab_chain_status(const slab_chain *chain, slab_error *err)
{
    return chain->failed ? slab_no_memory(err) : SLAB_OK;
}

void slab_chain_clear(slab_chain *chain)
{
    for (size_t i = 0; i < chain->count; i++)
        slab_release(chain->spans[i].owner);
    free(chain->spans);
    *chain = (slab_chain){};
}
