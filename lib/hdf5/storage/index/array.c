#include "hdf5/storage/index/array.h"

static slab_status hold(h5_index *index, const h5_block *block, slab_cursor *out, slab_error *err)
{
    const h5_cached_block *cached;
    SLAB_TRY(h5_block_load(index->file, block, &cached, err));
    slab_release(index->leaf);
    index->leaf = cached;
    *out = cached->body;
    return SLAB_OK;
}

slab_status h5_array_block(h5_index *index, const char *what, const char *signature,
                           uint64_t address, uint64_t size, slab_cursor *out, slab_error *err)
{
    h5_block block = {what, signature, address,
                      slab_saturated_sum(size, H5_ARRAY_PREFIX_SIZE + H5_CHECKSUM_SIZE),
                      .checksummed = true};
    SLAB_TRY(hold(index, &block, out, err));
    SLAB_TRY(h5_version(out, what, 0, 0, NULL, err));
    unsigned filtered = slab_cursor_uint(out, 1);
    uint64_t header = index->dataset->layout.address;
    if (filtered != (index->dataset->pipeline.count > 0) ||
        (address != header && h5_address(index->file, out) != header))
        return slab_corrupt(err, address, "%s belongs to another array", what);
    return SLAB_OK;
}

slab_status h5_array_page(h5_index *index, const h5_pages *pages, uint64_t number, slab_error *err)
{
    const h5_entries *all = &pages->entries;
    uint64_t page = (number - all->first) / pages->page_entries, bit = pages->first_bit + page;
    h5_entries entries = {.first = all->first + page * pages->page_entries, .size = all->size};
    uint64_t count = slab_min(pages->page_entries, all->end - entries.first);
    entries.end = entries.first + count;
    if (pages->bitmap[bit / 8] & 0x80 >> bit % 8) {
        uint64_t before = slab_saturated_sum(
            slab_saturated_product(entries.first - all->first, all->size), page * H5_CHECKSUM_SIZE);
        h5_block block = {
            .what = pages->what,
            .address = slab_saturated_sum(pages->address, before),
            .size = slab_saturated_sum(slab_saturated_product(count, all->size), H5_CHECKSUM_SIZE),
            .checksummed = true,
        };
        slab_cursor body;
        SLAB_TRY(hold(index, &block, &body, err));
        entries.bytes = slab_cursor_take(&body, count * all->size);
    }
    index->entries = entries;
    return SLAB_OK;
}
