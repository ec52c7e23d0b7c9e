/* "HEAP", version, padding:3, size of the data, offset of the free list, address of the data. */
#include "hdf5/local_heap.h"

#include <inttypes.h>

#define PAGE_BYTES 4096

static slab_status read_header(const slab_file *file, uint64_t address, slab_arena *scratch,
                               h5_local_heap *out, slab_error *err)
{
    const h5_superblock *superblock = h5_superblock_of(file);
    h5_block block = {.what = "local heap",
                      .signature = "HEAP",
                      .address = address,
                      .size = 8 + 2 * superblock->length_size + superblock->offset_size};
    slab_cursor c;
    SLAB_TRY(h5_block_read(file, &block, scratch, &c, err));
    SLAB_TRY(h5_version(&c, block.what, 0, 0, NULL, err));
    slab_cursor_take(&c, 3);
    out->file = file;
    out->size = h5_length(file, &c);
    h5_length(file, &c);
    out->address = h5_address(file, &c);
    if (slab_saturated_sum(out->address, out->size) == UINT64_MAX && out->size)
        return slab_corrupt(err, address, "local heap has its data at an impossible address");
    return SLAB_OK;
}

slab_status h5_local_heap_open(const slab_file *file, uint64_t address, h5_local_heap *out,
                               slab_error *err)
{
    slab_arena scratch = {};
    slab_status status = read_header(file, address, &scratch, out, err);
    slab_arena_clear(&scratch);
    return status;
}

/* The page that holds `offset`, and a cursor from there to its end. */
static slab_status page_at(const h5_local_heap *heap, uint64_t offset, const h5_cached_block **out,
                           slab_cursor *rest, slab_error *err)
{
    if (offset >= heap->size)
        return slab_corrupt(err, heap->address,
                            "local heap of %" PRIu64 " bytes has no name at %" PRIu64, heap->size,
                            offset);
    uint64_t start = offset - offset % PAGE_BYTES;
    h5_block page = {.what = "local heap data",
                     .address = heap->address + start,
                     .size = slab_min(PAGE_BYTES, heap->size - start)};
    SLAB_TRY(h5_block_load(heap->file, &page, out, err));
    *rest = (*out)->body;
    slab_cursor_take(rest, offset - start);
    return SLAB_OK;
}

/* Adds up the length of a text that runs on from one page into others. */
static slab_status measure(const h5_local_heap *heap, uint64_t offset, uint64_t *length,
                           slab_error *err)
{
    for (bool ended = false; !ended;) {
        const h5_cached_block *holder;
        slab_cursor rest;
        SLAB_TRY(page_at(heap, offset + *length, &holder, &rest, err));
        size_t left = slab_cursor_left(&rest);
        size_t part = strnlen((const char *)rest.bytes + rest.pos, left);
        slab_release(holder);
        *length += part;
        ended = part < left;
    }
    return SLAB_OK;
}

static slab_status read_across_pages(const h5_local_heap *heap, uint64_t offset, slab_arena *arena,
                                     const char **out, slab_error *err)
{
    h5_block block = {.what = "local heap data", .address = heap->address + offset};
    SLAB_TRY(measure(heap, offset, &block.size, err));
    block.size++;
    slab_cursor c;
    SLAB_TRY(h5_block_read(heap->file, &block, arena, &c, err));
    *out = slab_cursor_string(&c);
    return slab_cursor_status(&c, block.what, err);
}

slab_status h5_local_heap_text(const h5_local_heap *heap, uint64_t offset, slab_arena *arena,
                               const char **out, slab_error *err)
{
    const h5_cached_block *holder;
    slab_cursor rest;
    SLAB_TRY(page_at(heap, offset, &holder, &rest, err));
    const char *text = slab_cursor_string(&rest);
    *out = text ? slab_arena_text(arena, text) : NULL;
    slab_release(holder);
    if (rest.failed)
        return read_across_pages(heap, offset, arena, out, err);
    return *out ? SLAB_OK : slab_no_memory(err);
}
