/* Specification III.E. A collection is "GCOL", a version, 3 spare bytes and its size. Each object
 * is an index (2 bytes), a reference count (2), 4 spare bytes, its size, and its bytes. Headers and
 * objects are padded to multiples of 8. Index 0 is the free space at the end. */
#include "hdf5/value/global_heap.h"

#include "base/bytes.h"
#include "hdf5/file.h"

#include <stdlib.h>

#define WHAT "global heap collection"
#define HEADER_SIZE 16 /* of a collection and of an object, for every width of size */
#define SIZE_AT 8
#define MOST_HELD_BYTES (16 << 20) /* by one reader, besides its last two collections */

typedef struct h5_collection {
    slab_ref ref;
    uint64_t address;
    slab_block *block;
    size_t count;
    size_t *starts; /* by index: where the object's bytes begin, or 0 if there is none */
} collection;

typedef struct {
    const slab_file *file;
    uint64_t address, size;
} location;

static void destroy_collection(void *value)
{
    collection *heap = value;
    slab_release(heap->block);
    free(heap->starts);
    free(heap);
}

static uint64_t size_in(const slab_file *file, const uint8_t *header)
{
    return slab_load(header + SIZE_AT, h5_superblock_of(file)->length_size);
}

/* Stops at an object that overruns the collection, which leaves those before it readable. */
static slab_status index_objects(const slab_file *file, collection *heap, slab_error *err)
{
    const uint8_t *bytes = heap->block->bytes;
    size_t end = heap->block->size, capacity = 0;
    for (size_t start = 2 * HEADER_SIZE; start <= end;) {
        size_t index = slab_load(bytes + start - HEADER_SIZE, 2);
        uint64_t size = size_in(file, bytes + start - HEADER_SIZE);
        if (!index || size > end - start)
            break;
        for (; heap->count <= index; heap->count++) {
            if (heap->count == capacity &&
                !slab_array_reserve(&heap->starts, &capacity, heap->count, sizeof *heap->starts))
                return slab_no_memory(err);
            heap->starts[heap->count] = 0;
        }
        heap->starts[index] = start;
        start += (size + 7) / 8 * 8 + HEADER_SIZE;
    }
    heap->ref.weight += heap->block->capacity + capacity * sizeof *heap->starts;
    return SLAB_OK;
}

static slab_status load_collection(void *context, void **out, slab_error *err)
{
    const location *where = context;
    collection *heap = calloc(1, sizeof *heap);
    if (!heap)
        return slab_no_memory(err);
    slab_ref_init(&heap->ref, sizeof *heap, destroy_collection);
    heap->address = where->address;
    slab_status status = slab_source_load(&where->file->source, where->address, where->size, WHAT,
                                          &heap->block, err);
    if (status == SLAB_OK) {
        h5_image_apply(where->file, where->address, heap->block->bytes, heap->block->size);
        status = index_objects(where->file, heap, err);
    }
    return h5_deliver(status, heap, out);
}

/* The specification demands 4096 bytes or more, but some writers make them smaller. */
static slab_status measure_collection(location *where, slab_error *err)
{
    const slab_source *source = &where->file->source;
    uint8_t header[HEADER_SIZE];
    SLAB_TRY(slab_source_read(source, where->address, header, sizeof header, WHAT, err));
    h5_image_apply(where->file, where->address, header, sizeof header);
    if (memcmp(header, "GCOL\1", H5_SIGNATURE_SIZE + 1) != 0)
        return slab_corrupt(err, where->address, WHAT " has a wrong signature or version");
    where->size = size_in(where->file, header);
    return slab_source_covers(source, where->address, where->size, WHAT, err);
}

static slab_status fetch_collection(const slab_file *file, uint64_t address, const collection **out,
                                    slab_error *err)
{
    slab_key key = {.load = load_collection, .number = address};
    *out = slab_cache_peek(file->scope, &key);
    if (*out)
        return SLAB_OK;
    location where = {.file = file, .address = address};
    SLAB_TRY(measure_collection(&where, err));
    key.size = where.size;
    return slab_cache_get(file->scope, &key, &where, out, err);
}

/* Points `latest` at the collection. */
static slab_status select_collection(h5_heap_reader *reader, uint64_t address, slab_error *err)
{
    size_t held = 0;
    for (unsigned slot = 0; slot < H5_HEAP_SLOTS && reader->recent[slot]; slot++) {
        if (reader->recent[slot]->address == address) {
            reader->latest = slot;
            return SLAB_OK;
        }
        held += slot == reader->latest ? 0 : reader->recent[slot]->ref.weight;
    }
    if (held > MOST_HELD_BYTES)
        h5_heap_reader_clear(reader);
    const collection *heap;
    SLAB_TRY(fetch_collection(reader->file, address, &heap, err));
    reader->latest = reader->oldest;
    reader->oldest = (reader->oldest + 1) % H5_HEAP_SLOTS;
    slab_release(reader->recent[reader->latest]);
    reader->recent[reader->latest] = heap;
    return SLAB_OK;
}

slab_status h5_heap_read(h5_heap_reader *reader, uint64_t address, uint32_t index, slab_cursor *out,
                         slab_error *err)
{
    const collection *heap = reader->recent[reader->latest];
    if (!heap || heap->address != address) {
        SLAB_TRY(select_collection(reader, address, err));
        heap = reader->recent[reader->latest];
    }
    size_t start = index < heap->count ? heap->starts[index] : 0;
    if (!start)
        return slab_corrupt(err, address, WHAT " has no object %u", index);
    const uint8_t *bytes = heap->block->bytes + start;
    size_t size = size_in(reader->file, bytes - HEADER_SIZE);
    /* In place: GCC copies slab_cursor_over's result through the stack, and stalls on it. */
    *out = (slab_cursor){.bytes = bytes, .size = size, .origin = address + start};
    return SLAB_OK;
}

slab_status h5_heap_follow(h5_heap_reader *reader, slab_cursor id, slab_cursor *out,
                           slab_error *err)
{
    uint64_t address = h5_target_address(reader->file, &id);
    uint32_t index = (uint32_t)slab_cursor_uint(&id, 4);
    *out = (slab_cursor){};
    return address == H5_UNDEFINED ? SLAB_OK : h5_heap_read(reader, address, index, out, err);
}

const void *h5_heap_owner(const h5_heap_reader *reader)
{
    return reader->recent[reader->latest];
}

void h5_heap_reader_clear(h5_heap_reader *reader)
{
    for (unsigned slot = 0; slot < H5_HEAP_SLOTS; slot++)
        slab_release(reader->recent[slot]);
    *reader = (h5_heap_reader){.file = reader->file};
}
