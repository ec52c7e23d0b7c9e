/* The keys and entries that several indexes have in common. */
#include "hdf5/storage/index/kinds.h"

enum { MASK_SIZE = 4 };

int h5_key_compare(const uint8_t *key, const uint64_t *wanted, unsigned rank)
{
    for (unsigned i = 0; i < rank; i++) {
        uint64_t stored;
        memcpy(&stored, key + i * sizeof stored, sizeof stored);
        if (stored != wanted[i])
            return stored < wanted[i] ? -1 : 1;
    }
    return 0;
}

static int compare_at(const h5_keys *keys, size_t index, const uint64_t *wanted)
{
    return h5_key_compare(keys->keys + index * keys->record_size, wanted, keys->rank);
}

size_t h5_keys_up_to(const h5_keys *keys, const uint64_t *wanted)
{
    size_t low = 0, high = keys->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_at(keys, middle, wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool h5_keys_span(const h5_keys *keys, const uint64_t *wanted)
{
    return keys->count && compare_at(keys, 0, wanted) <= 0 &&
           compare_at(keys, keys->count - 1, wanted) >= 0;
}

void h5_entry_decode(const slab_file *file, const h5_dataset *dataset, const uint8_t *entry,
                     size_t size, h5_chunk *out)
{
    slab_cursor c = slab_cursor_over(entry, size, 0);
    *out = (h5_chunk){.address = h5_address(file, &c), .size = dataset->chunk_bytes};
    if (slab_cursor_left(&c) > MASK_SIZE) {
        out->size = slab_cursor_uint(&c, slab_cursor_left(&c) - MASK_SIZE);
        out->skipped = slab_cursor_uint(&c, MASK_SIZE);
    }
}

slab_status h5_entry_check(const h5_index *index, uint64_t size, const char *what, uint64_t address,
                           slab_error *err)
{
    uint64_t bare = h5_superblock_of(index->file)->offset_size;
    bool fits = index->dataset->pipeline.count
                    ? size > bare + MASK_SIZE && size <= bare + MASK_SIZE + sizeof(uint64_t)
                    : size == bare;
    return fits ? SLAB_OK
                : slab_corrupt(err, address, "%s has entries of a size that chunks cannot have",
                               what);
}
