/* Chunks in a fixed array (specification VII.C): a header, and one data block that holds either the
 * entries or, if they exceed a page, a bitmap of the pages that follow it. */
#include "hdf5/storage/index/array.h"

typedef struct {
    size_t entry_size;
    uint64_t page_entries, count;
    uint64_t data_block;
} header;

static slab_status read_header(h5_index *index, header *out, slab_error *err)
{
    const h5_superblock *superblock = h5_superblock_of(index->file);
    uint64_t address = index->dataset->layout.address;
    slab_cursor c;
    SLAB_TRY(h5_array_block(index, "fixed array header", "FAHD", address,
                            2 + superblock->length_size + superblock->offset_size, &c, err));
    out->entry_size = slab_cursor_uint(&c, 1);
    out->page_entries = UINT64_C(1) << slab_min(slab_cursor_uint(&c, 1), 63);
    out->count = h5_length(index->file, &c);
    out->data_block = h5_address(index->file, &c);
    return h5_entry_check(index, out->entry_size, "fixed array header", address, err);
}

slab_status h5_fixed_array_seek(h5_index *index, uint64_t number, slab_error *err)
{
    header array;
    SLAB_TRY(read_header(index, &array, err));
    if (number >= array.count)
        return slab_corrupt(err, index->dataset->layout.address,
                            "fixed array header has fewer entries than the dataset has chunks");
    h5_entries all = {.end = array.count, .size = array.entry_size};
    if (array.data_block == H5_UNDEFINED) {
        index->entries = all;
        return SLAB_OK;
    }
    bool paged = array.count > array.page_entries;
    uint64_t content = paged ? slab_divide_up(slab_divide_up(array.count, array.page_entries), 8)
                             : slab_saturated_product(array.count, array.entry_size);
    uint64_t size = slab_saturated_sum(content, h5_superblock_of(index->file)->offset_size);
    slab_cursor c;
    SLAB_TRY(
        h5_array_block(index, "fixed array data block", "FADB", array.data_block, size, &c, err));
    const uint8_t *bytes = slab_cursor_take(&c, content);
    if (!paged) {
        all.bytes = bytes;
        index->entries = all;
        return SLAB_OK;
    }
    h5_pages pages = {
        .what = "fixed array page",
        .address = array.data_block + H5_ARRAY_PREFIX_SIZE + size + H5_CHECKSUM_SIZE,
        .entries = all,
        .page_entries = array.page_entries,
        .bitmap = bytes,
    };
    return h5_array_page(index, &pages, number, err);
}
