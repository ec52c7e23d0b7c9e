/* The header of a fractal heap, and its three kinds of object: tiny ones lie in their ids, huge
 * ones anywhere in the file, and the rest in the blocks of a doubling table (fractal_table.c). */
#include "hdf5/fractal_heap.h"

#include <inttypes.h>
#include <stdlib.h>

#define CHECKSUMMED_BLOCKS 0x02
/* Longer ids give the length of a tiny object a second byte. */
#define LONGEST_SHORT_ID 18

/* The high four bits of an id, the first two of which are a version of 0. */
enum { MANAGED_OBJECT, HUGE_OBJECT, TINY_OBJECT };

typedef struct {
    const slab_file *file;
    uint64_t address;
} request;

static slab_status read_table(const slab_file *file, slab_cursor *c, uint64_t largest_object,
                              h5_fractal_heap *heap, slab_error *err)
{
    uint64_t width = slab_cursor_uint(c, 2);
    uint64_t first_size = h5_length(file, c);
    uint64_t largest_size = h5_length(file, c);
    uint64_t offset_bits = slab_cursor_uint(c, 2);
    slab_cursor_take(c, 2); /* rows that a new root gets */
    heap->root = (h5_fractal_place){h5_address(file, c), first_size, first_size, 0};
    heap->root_rows = (unsigned)slab_cursor_uint(c, 2);
    heap->width_bits = h5_log2(width);
    heap->first_size_bits = h5_log2(first_size);
    if (!h5_is_power_of_two(width) || !h5_is_power_of_two(first_size) ||
        !h5_is_power_of_two(largest_size) || largest_size < first_size || offset_bits > 64 ||
        heap->width_bits + heap->first_size_bits + heap->root_rows > slab_min(offset_bits + 1, 64))
        return slab_corrupt(err, heap->address, "fractal heap has an impossible doubling table");
    heap->direct_rows = h5_log2(largest_size) - heap->first_size_bits + 2;
    heap->offset_width = (unsigned)slab_divide_up(offset_bits, 8);
    heap->length_width =
        (unsigned)slab_min(slab_divide_up(h5_log2(largest_size), 8), h5_width_for(largest_object));
    return SLAB_OK;
}

/* An id that has room for a huge object's place holds it; any other holds a key to the tree. */
static h5_btree2_type huge_type(const h5_superblock *superblock, const h5_fractal_heap *heap)
{
    size_t place_size = superblock->offset_size + superblock->length_size;
    if (heap->pipeline.count == 0)
        return heap->id_size > place_size ? H5_DIRECT_HUGE_RECORDS : H5_HUGE_RECORDS;
    place_size += 4 + superblock->length_size;
    return heap->id_size > place_size ? H5_FILTERED_DIRECT_HUGE_RECORDS : H5_FILTERED_HUGE_RECORDS;
}

/* The header's size depends on that of its filter pipeline. */
static slab_status read_header_block(const request *wanted, slab_arena *arena, slab_cursor *out,
                                     slab_error *err)
{
    const h5_superblock *superblock = h5_superblock_of(wanted->file);
    h5_block block = {
        .what = "fractal heap header", .signature = "FRHP", .address = wanted->address, .size = 9};
    SLAB_TRY(h5_block_read(wanted->file, &block, arena, out, err));
    slab_cursor_take(out, 3);
    uint64_t pipeline_size = slab_cursor_uint(out, 2);
    block.size = 26 + 12 * superblock->length_size + 3 * superblock->offset_size;
    if (pipeline_size)
        block.size += superblock->length_size + 4 + pipeline_size;
    block.checksummed = true;
    SLAB_TRY(h5_block_read(wanted->file, &block, arena, out, err));
    return h5_version(out, block.what, 0, 0, NULL, err);
}

static slab_status read_header(const request *wanted, h5_fractal_heap *heap, slab_error *err)
{
    const slab_file *file = wanted->file;
    const h5_superblock *superblock = h5_superblock_of(file);
    slab_cursor c;
    SLAB_TRY(read_header_block(wanted, slab_shared_arena(heap), &c, err));
    heap->address = wanted->address;
    heap->id_size = slab_cursor_uint(&c, 2);
    bool filtered = slab_cursor_uint(&c, 2) > 0;
    heap->checksummed = slab_cursor_uint(&c, 1) & CHECKSUMMED_BLOCKS;
    uint64_t largest_object = slab_cursor_uint(&c, 4);
    h5_length(file, &c); /* the next huge key */
    heap->huge_tree = h5_address(file, &c);
    h5_length(file, &c); /* the amount of free space */
    heap->free_space = h5_address(file, &c);
    slab_cursor_take(&c, 8 * (uint64_t)superblock->length_size); /* more such bookkeeping */
    SLAB_TRY(read_table(file, &c, largest_object, heap, err));
    if (filtered) {
        heap->root.stored_size = h5_length(file, &c);
        heap->root.skipped = (uint32_t)slab_cursor_uint(&c, 4);
        SLAB_TRY(h5_pipeline_parse(&c, slab_shared_arena(heap), &heap->pipeline, err));
    }
    heap->huge_type = huge_type(superblock, heap);
    return SLAB_OK;
}

static slab_status load_header(void *context, void **out, slab_error *err)
{
    h5_fractal_heap *heap = slab_shared_new(sizeof *heap);
    return heap ? h5_deliver(read_header(context, heap, err), heap, out) : slab_no_memory(err);
}

slab_status h5_fractal_open(const slab_file *file, uint64_t address, h5_fractal_reader *out,
                            slab_error *err)
{
    *out = (h5_fractal_reader){.file = file};
    slab_key key = {.load = load_header, .number = address};
    return slab_cache_get(file->scope, &key, &(request){file, address}, &out->heap, err);
}

void h5_fractal_close(h5_fractal_reader *reader)
{
    slab_release(reader->heap);
    slab_arena_clear(&reader->arena);
    free(reader->blocks);
}

slab_status h5_fractal_fetch(const h5_fractal_reader *reader, const h5_fractal_place *place,
                             const char *what, slab_block **out, slab_error *err)
{
    const slab_file *file = reader->file;
    *out = NULL;
    if (slab_max(place->size, place->stored_size) > h5_allowance(file))
        return slab_corrupt(err, place->address, "%s claims the absurd size of %" PRIu64 " bytes",
                            what, slab_max(place->size, place->stored_size));
    SLAB_TRY(slab_source_load(&file->source, place->address, place->stored_size, what, out, err));
    h5_image_apply(file, place->address, (*out)->bytes, (*out)->size);
    if (reader->heap->pipeline.count == 0)
        return SLAB_OK;
    slab_status status = h5_pipeline_undo(&reader->heap->pipeline, place->skipped, place->address,
                                          place->size, out, err);
    if (status != SLAB_OK) {
        slab_release(*out);
        *out = NULL;
    }
    return status;
}

h5_fractal_place h5_huge_place(const slab_file *file, h5_btree2_type type, slab_cursor *c)
{
    h5_fractal_place place = {.address = h5_address(file, c)};
    place.size = place.stored_size = h5_length(file, c);
    if (type == H5_FILTERED_HUGE_RECORDS || type == H5_FILTERED_DIRECT_HUGE_RECORDS) {
        place.skipped = (uint32_t)slab_cursor_uint(c, 4);
        place.size = h5_length(file, c);
    }
    return place;
}

typedef struct {
    const h5_fractal_reader *reader;
    uint64_t key;
    h5_fractal_place *place;
    bool found;
} huge_search;

static int locate_huge(void *context, slab_cursor record)
{
    const huge_search *search = context;
    h5_huge_place(search->reader->file, search->reader->heap->huge_type, &record);
    uint64_t key = h5_length(search->reader->file, &record);
    return (key > search->key) - (key < search->key);
}

static slab_status take_huge(void *context, slab_cursor record, slab_error *err)
{
    huge_search *search = context;
    *search->place = h5_huge_place(search->reader->file, search->reader->heap->huge_type, &record);
    search->found = true;
    return slab_cursor_status(&record, "huge object record", err);
}

static slab_status find_huge(const h5_fractal_reader *reader, slab_cursor id, h5_fractal_place *out,
                             slab_error *err)
{
    const h5_fractal_heap *heap = reader->heap;
    if (heap->huge_type >= H5_DIRECT_HUGE_RECORDS) {
        *out = h5_huge_place(reader->file, heap->huge_type, &id);
        return slab_cursor_status(&id, "fractal heap id", err);
    }
    huge_search search = {reader, slab_cursor_uint(&id, slab_min(slab_cursor_left(&id), 8)), out,
                          false};
    h5_walk walk = {
        .locate = locate_huge, .visit = take_huge, .context = &search, .done = &search.found};
    SLAB_TRY(h5_btree2_walk_at(reader->file, heap->huge_tree, heap->huge_type, &walk, err));
    if (!search.found)
        return slab_corrupt(err, heap->address, "fractal heap lacks huge object %" PRIu64,
                            search.key);
    return SLAB_OK;
}

static slab_status read_huge(const h5_fractal_reader *reader, slab_cursor id, slab_arena *arena,
                             slab_cursor *out, slab_error *err)
{
    h5_fractal_place place = {};
    SLAB_TRY(find_huge(reader, id, &place, err));
    slab_block *block;
    SLAB_TRY(h5_fractal_fetch(reader, &place, "huge heap object", &block, err));
    *out = slab_cursor_over(block->bytes, block->size, place.address);
    bool held = slab_arena_hold(arena, block);
    slab_release(block);
    return held ? SLAB_OK : slab_no_memory(err);
}

static slab_status read_tiny(const h5_fractal_heap *heap, uint64_t length, slab_cursor id,
                             slab_arena *arena, slab_cursor *out, slab_error *err)
{
    if (heap->id_size > LONGEST_SHORT_ID)
        length = length << 8 | slab_cursor_uint(&id, 1);
    *out = slab_cursor_child(&id, length + 1);
    SLAB_TRY(slab_cursor_status(&id, "tiny heap object", err));
    out->bytes = slab_arena_copy(arena, out->bytes, out->size);
    return out->bytes ? SLAB_OK : slab_no_memory(err);
}

static slab_status read_managed(h5_fractal_reader *reader, slab_cursor id, slab_arena *arena,
                                slab_cursor *out, slab_error *err)
{
    uint64_t offset = slab_cursor_uint(&id, reader->heap->offset_width);
    uint64_t size = slab_cursor_uint(&id, reader->heap->length_width);
    SLAB_TRY(slab_cursor_status(&id, "fractal heap id", err));
    return h5_fractal_table_read(reader, offset, size, arena, out, err);
}

static slab_status read_object(h5_fractal_reader *reader, slab_cursor id, slab_arena *arena,
                               slab_cursor *out, slab_error *err)
{
    uint64_t first = slab_cursor_uint(&id, 1);
    switch (first >> 4) {
    case MANAGED_OBJECT:
        return read_managed(reader, id, arena, out, err);
    case HUGE_OBJECT:
        return read_huge(reader, id, arena, out, err);
    case TINY_OBJECT:
        return read_tiny(reader->heap, first & 0x0f, id, arena, out, err);
    default:
        return slab_corrupt(err, id.origin, "fractal heap id is of an unknown kind");
    }
}

slab_status h5_fractal_read(h5_fractal_reader *reader, slab_cursor id, slab_arena *arena,
                            slab_cursor *out, slab_error *err)
{
    if (reader->copied > h5_allowance(reader->file))
        return slab_corrupt(err, reader->heap->address,
                            "fractal heap gives far more bytes than its file holds");
    id = slab_cursor_child(&id, slab_min(slab_cursor_left(&id), reader->heap->id_size));
    SLAB_TRY(read_object(reader, id, arena, out, err));
    reader->copied += out->size;
    return SLAB_OK;
}
