/* The doubling table, which maps offsets in a fractal heap to blocks in the file.
 *
 * An indirect block is a table of fixed width. The blocks of its first two rows have the starting
 * size, and each later row doubles it. Up to a largest size they are direct blocks, which hold the
 * objects; beyond it they are indirect blocks with just enough rows to cover their share.
 *
 *   direct     "FHDB", version, heap, offset, [checksum], objects
 *   indirect   "FHIB", version, heap, offset, entries, checksum
 *   entry      address, [stored size and filter mask, for a direct block of a filtered heap] */
#include "hdf5/fractal_heap.h"

#include <inttypes.h>

#define MOST_KEPT_BYTES (UINT64_C(48) << 20)

/* A block's place in the heap and in the file. */
typedef struct {
    uint64_t offset;
    uint64_t rows; /* 0 for a direct block */
    h5_fractal_place place;
} block_pointer;

typedef struct h5_fractal_block {
    slab_ref ref;
    slab_cursor bytes; /* all of a direct block; the entries of an indirect one */
} heap_block;

typedef struct {
    const h5_fractal_reader *reader;
    const block_pointer *pointer;
} request;

static size_t prefix_size(const h5_fractal_reader *reader)
{
    return H5_SIGNATURE_SIZE + 1 + h5_superblock_of(reader->file)->offset_size +
           reader->heap->offset_width;
}

/* Of the first `count` entries of an indirect block. */
static uint64_t entries_size(const h5_fractal_reader *reader, uint64_t count)
{
    const h5_superblock *superblock = h5_superblock_of(reader->file);
    const h5_fractal_heap *heap = reader->heap;
    uint64_t direct = slab_min(count, (uint64_t)heap->direct_rows << heap->width_bits);
    uint64_t filtered = heap->pipeline.count ? direct : 0;
    return count * superblock->offset_size + filtered * (superblock->length_size + 4);
}

/* Reads what follows the signature in blocks of both kinds. */
static slab_status check_prefix(const request *wanted, const char *what, slab_cursor *c,
                                slab_error *err)
{
    const h5_fractal_heap *heap = wanted->reader->heap;
    SLAB_TRY(h5_version(c, what, 0, 0, NULL, err));
    if (h5_address(wanted->reader->file, c) != heap->address ||
        slab_cursor_uint(c, heap->offset_width) != wanted->pointer->offset)
        return slab_corrupt(err, wanted->pointer->place.address, "%s belongs somewhere else", what);
    return SLAB_OK;
}

static slab_status read_indirect(const request *wanted, heap_block *loaded, slab_error *err)
{
    const h5_fractal_reader *reader = wanted->reader;
    uint64_t count = wanted->pointer->rows << reader->heap->width_bits;
    h5_block block = {.what = "fractal heap indirect block",
                      .signature = "FHIB",
                      .address = wanted->pointer->place.address,
                      .size = prefix_size(reader) + entries_size(reader, count) + H5_CHECKSUM_SIZE,
                      .checksummed = true};
    SLAB_TRY(h5_block_read(reader->file, &block, slab_shared_arena(loaded), &loaded->bytes, err));
    return check_prefix(wanted, block.what, &loaded->bytes, err);
}

static slab_status read_direct(const request *wanted, heap_block *loaded, slab_error *err)
{
    const h5_fractal_reader *reader = wanted->reader;
    const h5_fractal_place *place = &wanted->pointer->place;
    h5_block block = {.what = "fractal heap direct block",
                      .signature = "FHDB",
                      .address = place->address,
                      .size = place->size,
                      .checksum_at = reader->heap->checksummed ? prefix_size(reader) : 0};
    slab_block *plain = NULL;
    unsigned attempts = 0;
    slab_status status;
    do {
        slab_release(plain);
        status = h5_fractal_fetch(reader, place, block.what, &plain, err);
        if (status == SLAB_OK)
            status = h5_block_check(&block, plain->bytes, err);
    } while (h5_retry(reader->file, &status, &attempts, err));
    if (status == SLAB_OK) {
        loaded->bytes = slab_cursor_over(plain->bytes, plain->size, place->address);
        if (!slab_arena_hold(slab_shared_arena(loaded), plain))
            status = slab_no_memory(err);
    }
    slab_release(plain);
    SLAB_TRY(status);

    slab_cursor prefix = loaded->bytes;
    slab_cursor_take(&prefix, H5_SIGNATURE_SIZE);
    return check_prefix(wanted, block.what, &prefix, err);
}

static slab_status load_block(void *context, void **out, slab_error *err)
{
    const request *wanted = context;
    heap_block *block = slab_shared_new(sizeof *block);
    if (!block)
        return slab_no_memory(err);
    slab_status status =
        wanted->pointer->rows ? read_indirect(wanted, block, err) : read_direct(wanted, block, err);
    return h5_deliver(status, block, out);
}

/* An indirect block begins where its first child does, so the rows tell them apart. */
static uint64_t identity(const block_pointer *pointer)
{
    return pointer->offset + pointer->rows;
}

static slab_status keep(h5_fractal_reader *reader, const block_pointer *pointer,
                        const heap_block *block, slab_error *err)
{
    size_t count = reader->known.count;
    if (!slab_array_reserve(&reader->blocks, &reader->capacity, count, sizeof(heap_block *)) ||
        !slab_arena_hold(&reader->arena, block))
        return slab_no_memory(err);
    reader->blocks[count] = block;
    reader->kept += block->bytes.size;
    return h5_address_map_add(&reader->known, &reader->arena, identity(pointer), err);
}

/* The bytes last until the next call. */
static slab_status block_bytes(h5_fractal_reader *reader, const block_pointer *pointer,
                               slab_cursor *out, slab_error *err)
{
    size_t known = h5_address_map_find(&reader->known, identity(pointer));
    if (known != H5_ABSENT) {
        *out = reader->blocks[known]->bytes;
        return SLAB_OK;
    }
    if (reader->kept > MOST_KEPT_BYTES) {
        slab_arena_clear(&reader->arena);
        reader->known = (h5_address_map){};
        reader->kept = 0;
    }
    uint64_t form[] = {reader->heap->address, pointer->offset, pointer->rows};
    slab_key key = {.load = load_block,
                    .number = pointer->place.address,
                    .name = form,
                    .name_size = sizeof form};
    const heap_block *block;
    SLAB_TRY(slab_cache_get(reader->file->scope, &key, &(request){reader, pointer}, &block, err));
    *out = block->bytes;
    slab_status status = keep(reader, pointer, block, err);
    slab_release(block);
    return status;
}

static slab_status no_object(const h5_fractal_heap *heap, uint64_t offset, slab_error *err)
{
    return slab_corrupt(err, heap->address, "fractal heap has no object at %" PRIu64, offset);
}

/* Moves from an indirect block to the child that covers `offset`, which has fewer rows. */
static slab_status step_down(h5_fractal_reader *reader, uint64_t offset, block_pointer *pointer,
                             slab_error *err)
{
    const h5_fractal_heap *heap = reader->heap;
    unsigned first_row_bits = heap->width_bits + heap->first_size_bits;
    uint64_t within = offset - pointer->offset;
    unsigned row = within >> first_row_bits ? h5_log2(within) - first_row_bits + 1 : 0;
    bool direct = row < heap->direct_rows;
    if (row >= pointer->rows || (!direct && row <= heap->width_bits))
        return no_object(heap, offset, err);
    unsigned size_bits = heap->first_size_bits + (row ? row - 1 : 0);
    uint64_t size = UINT64_C(1) << size_bits;
    uint64_t column = (within >> size_bits) & ((UINT64_C(1) << heap->width_bits) - 1);

    slab_cursor entry;
    SLAB_TRY(block_bytes(reader, pointer, &entry, err));
    slab_cursor_take(&entry, entries_size(reader, ((uint64_t)row << heap->width_bits) + column));
    pointer->offset = offset - within % size;
    pointer->rows = direct ? 0 : row - heap->width_bits;
    pointer->place = (h5_fractal_place){h5_address(reader->file, &entry), size, size, 0};
    if (direct && heap->pipeline.count) {
        pointer->place.stored_size = h5_length(reader->file, &entry);
        pointer->place.skipped = (uint32_t)slab_cursor_uint(&entry, 4);
    }
    return slab_cursor_status(&entry, "fractal heap indirect block", err);
}

slab_status h5_fractal_table_read(h5_fractal_reader *reader, uint64_t offset, uint64_t size,
                                  slab_arena *arena, slab_cursor *out, slab_error *err)
{
    block_pointer pointer = {.rows = reader->heap->root_rows, .place = reader->heap->root};
    while (pointer.rows && pointer.place.address != H5_UNDEFINED)
        SLAB_TRY(step_down(reader, offset, &pointer, err));
    if (pointer.place.address == H5_UNDEFINED)
        return no_object(reader->heap, offset, err);

    slab_cursor block;
    SLAB_TRY(block_bytes(reader, &pointer, &block, err));
    slab_cursor_take(&block, offset - pointer.offset);
    *out = slab_cursor_child(&block, size);
    if (block.failed)
        return no_object(reader->heap, offset, err);
    out->bytes = slab_arena_copy(arena, out->bytes, out->size);
    return out->bytes ? SLAB_OK : slab_no_memory(err);
}
