/* The metadata cache image. On request, libhdf5 closes a file by saving its cache in one block
 * instead of writing each entry to its address, where stale bytes or none are then left. The
 * specification does not describe it.
 *
 *   message   version, address, size
 *   block     "MDCI", version, flags, size, entries:4, entries, checksum
 *   entry     type, flags, ring, age, children:2, dirty children:2, parents:2, rank:4,
 *             address, size, addresses of the parents, bytes */
#include "hdf5/file.h"

#include <stdlib.h>

#define WHAT "metadata cache image"

typedef struct h5_image_entry {
    uint64_t address;
    slab_cursor bytes;
} entry;

static uint64_t end_of(const entry *item)
{
    return slab_saturated_sum(item->address, item->bytes.size);
}

static int by_address(const void *a, const void *b)
{
    uint64_t left = ((const entry *)a)->address, right = ((const entry *)b)->address;
    return (left > right) - (left < right);
}

static entry read_entry(const slab_file *file, slab_cursor *c)
{
    slab_cursor_take(c, 8);
    uint64_t parents = slab_cursor_uint(c, 2);
    slab_cursor_take(c, 4);
    entry item = {.address = h5_address(file, c)};
    uint64_t size = h5_length(file, c);
    slab_cursor_take(c, parents * h5_superblock_of(file)->offset_size);
    item.bytes = slab_cursor_child(c, size);
    return item;
}

static slab_status read_entries(const slab_file *file, slab_cursor c, h5_superblock *superblock,
                                slab_error *err)
{
    SLAB_TRY(h5_version(&c, WHAT, 0, 0, NULL, err));
    slab_cursor_take(&c, 1 + superblock->length_size);
    uint64_t count = slab_cursor_uint(&c, 4);
    if (count > slab_cursor_left(&c) / 16)
        return slab_corrupt(err, c.origin, WHAT " is too short for its entries");
    entry *entries = slab_arena_alloc(slab_shared_arena(superblock), count, sizeof *entries);
    if (!entries)
        return slab_no_memory(err);
    for (uint64_t i = 0; i < count; i++)
        entries[i] = read_entry(file, &c);
    SLAB_TRY(slab_cursor_status(&c, WHAT, err));

    qsort(entries, count, sizeof *entries, by_address);
    for (uint64_t i = 1; i < count; i++)
        if (end_of(&entries[i - 1]) > entries[i].address)
            return slab_corrupt(err, entries[i].bytes.origin, WHAT " has entries that overlap");
    superblock->image = entries;
    superblock->image_count = count;
    return SLAB_OK;
}

slab_status h5_image_load(slab_file *file, slab_cursor message, slab_error *err)
{
    h5_block block = {.what = WHAT, .signature = "MDCI", .checksummed = true};
    SLAB_TRY(h5_version(&message, WHAT, 0, 0, NULL, err));
    block.address = h5_address(file, &message);
    block.size = h5_length(file, &message);
    SLAB_TRY(slab_cursor_status(&message, WHAT, err));
    if (block.address == H5_UNDEFINED)
        return SLAB_OK;
    slab_cursor c;
    SLAB_TRY(h5_block_read(file, &block, slab_shared_arena(file->state), &c, err));
    return read_entries(file, c, file->state, err);
}

void h5_image_apply(const slab_file *file, uint64_t address, uint8_t *bytes, size_t size)
{
    const h5_superblock *superblock = h5_superblock_of(file);
    const entry *entries = superblock->image;
    size_t low = 0, high = superblock->image_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (end_of(&entries[middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low; i < superblock->image_count && entries[i].address < address + size; i++) {
        uint64_t start = slab_max(entries[i].address, address);
        uint64_t end = slab_min(end_of(&entries[i]), address + size);
        memcpy(bytes + (start - address), entries[i].bytes.bytes + (start - entries[i].address),
               end - start);
    }
}
