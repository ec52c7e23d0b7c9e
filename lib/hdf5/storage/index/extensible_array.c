/* Chunks in an extensible array (specification VII.D).
 *
 * The index block holds the first few entries. The rest come in tiers: tier t has 2^(t/2) data
 * blocks of 2^((t+1)/2) times the least number of entries, so each tier is twice the one before.
 * The index block points to the data blocks of the first tiers, and to one secondary block for each
 * later tier. A data block with more entries than a page is followed by its pages instead. */
#include "hdf5/storage/index/array.h"

/* With more, the number of the last entry of the last tier could overflow. */
enum { MOST_BITS = 62 };

typedef struct {
    size_t entry_size, offset_size;
    size_t number_size;      /* of the field that gives a block's first entry */
    uint64_t inline_entries; /* in the index block */
    uint64_t least_entries;  /* in a data block */
    uint64_t page_entries;
    unsigned tiers;
    unsigned direct_tiers;  /* those without a secondary block */
    uint64_t direct_blocks; /* the data blocks in them */
    uint64_t end;           /* no entry from this one on has been set */
    uint64_t index_block;
} header;

/* Where an entry belongs. */
typedef struct {
    unsigned tier;
    uint64_t blocks, block; /* data blocks in the tier, and which of them */
    h5_entries in_tier, in_block;
} place;

static slab_status parse_parameters(slab_cursor *c, header *out, slab_error *err)
{
    out->entry_size = slab_cursor_uint(c, 1);
    unsigned bits = slab_cursor_uint(c, 1);
    out->inline_entries = slab_cursor_uint(c, 1);
    out->least_entries = slab_cursor_uint(c, 1);
    uint64_t least_blocks = slab_cursor_uint(c, 1); /* in a secondary block */
    out->page_entries = UINT64_C(1) << slab_min(slab_cursor_uint(c, 1), 63);
    out->number_size = (bits + 7) / 8;
    out->tiers = 1 + bits - h5_log2(out->least_entries);
    out->direct_tiers = 2 * h5_log2(least_blocks);
    out->direct_blocks = 2 * (least_blocks - 1);
    if (!h5_is_power_of_two(out->least_entries) || !h5_is_power_of_two(least_blocks) ||
        bits > MOST_BITS || bits < h5_log2(out->least_entries) || out->tiers < out->direct_tiers ||
        out->least_entries * least_blocks > out->page_entries)
        return slab_corrupt(err, c->origin, "extensible array header has impossible parameters");
    return SLAB_OK;
}

static slab_status read_header(h5_index *index, header *out, slab_error *err)
{
    const h5_superblock *superblock = h5_superblock_of(index->file);
    uint64_t address = index->dataset->layout.address;
    slab_cursor c;
    out->offset_size = superblock->offset_size;
    SLAB_TRY(h5_array_block(index, "extensible array header", "EAHD", address,
                            6 + 6 * superblock->length_size + out->offset_size, &c, err));
    SLAB_TRY(parse_parameters(&c, out, err));
    slab_cursor_take(&c, 4 * superblock->length_size); /* statistics */
    out->end = h5_length(index->file, &c);
    slab_cursor_take(&c, superblock->length_size);
    out->index_block = h5_address(index->file, &c);
    return h5_entry_check(index, out->entry_size, "extensible array header", address, err);
}

/* False if the number is beyond the last tier. */
static bool find_place(const header *array, uint64_t number, place *out)
{
    unsigned tier = h5_log2((number - array->inline_entries) / array->least_entries + 1);
    if (tier >= array->tiers)
        return false;
    uint64_t entries = array->least_entries << (tier + 1) / 2;
    uint64_t first = array->inline_entries + (array->least_entries << tier) - array->least_entries;
    out->tier = tier;
    out->blocks = UINT64_C(1) << tier / 2;
    out->block = (number - first) / entries;
    out->in_tier = (h5_entries){.first = first, .end = first + out->blocks * entries};
    first += out->block * entries;
    out->in_block = (h5_entries){.first = first, .end = first + entries, .size = array->entry_size};
    return true;
}

static uint64_t address_at(const h5_index *index, slab_cursor addresses, uint64_t slot)
{
    slab_cursor_take(&addresses, slot * h5_superblock_of(index->file)->offset_size);
    return h5_address(index->file, &addresses);
}

static slab_status seek_data_block(h5_index *index, const header *array, h5_entries entries,
                                   uint64_t address, slab_error *err)
{
    if (address != H5_UNDEFINED) {
        uint64_t content = (entries.end - entries.first) * entries.size;
        slab_cursor c;
        SLAB_TRY(h5_array_block(index, "extensible array data block", "EADB", address,
                                array->offset_size + array->number_size + content, &c, err));
        slab_cursor_take(&c, array->number_size);
        entries.bytes = slab_cursor_take(&c, content);
    }
    index->entries = entries;
    return SLAB_OK;
}

/* The bitmap has whole bytes for each data block, yet its bits are used without gaps. */
static slab_status seek_secondary_block(h5_index *index, const header *array, const place *at,
                                        uint64_t address, uint64_t number, slab_error *err)
{
    if (address == H5_UNDEFINED) {
        index->entries = at->in_tier;
        return SLAB_OK;
    }
    uint64_t entries = at->in_block.end - at->in_block.first;
    uint64_t page_count = entries > array->page_entries ? entries / array->page_entries : 0;
    uint64_t bitmap_size = at->blocks * slab_divide_up(page_count, 8);
    uint64_t head_size = array->offset_size + array->number_size;
    slab_cursor c;
    SLAB_TRY(h5_array_block(index, "extensible array secondary block", "EASB", address,
                            head_size + bitmap_size + at->blocks * array->offset_size, &c, err));
    slab_cursor_take(&c, array->number_size);
    const uint8_t *bitmap = slab_cursor_take(&c, bitmap_size);
    uint64_t data_block = address_at(index, c, at->block);
    if (!page_count || data_block == H5_UNDEFINED)
        return seek_data_block(index, array, at->in_block, data_block, err);
    h5_pages pages = {
        .what = "extensible array page",
        .address =
            slab_saturated_sum(data_block, H5_ARRAY_PREFIX_SIZE + head_size + H5_CHECKSUM_SIZE),
        .entries = at->in_block,
        .page_entries = array->page_entries,
        .bitmap = bitmap,
        .first_bit = at->block * page_count,
    };
    return h5_array_page(index, &pages, number, err);
}

static slab_status seek_index_block(h5_index *index, const header *array, uint64_t number,
                                    slab_error *err)
{
    uint64_t inline_size = array->inline_entries * array->entry_size;
    uint64_t addresses = array->direct_blocks + array->tiers - array->direct_tiers;
    slab_cursor c;
    SLAB_TRY(h5_array_block(index, "extensible array index block", "EAIB", array->index_block,
                            inline_size + (1 + addresses) * array->offset_size, &c, err));
    const uint8_t *bytes = slab_cursor_take(&c, inline_size);
    if (number < array->inline_entries) {
        index->entries = (h5_entries){0, array->inline_entries, bytes, array->entry_size};
        return SLAB_OK;
    }
    place at;
    if (!find_place(array, number, &at))
        return slab_corrupt(err, index->dataset->layout.address,
                            "extensible array header counts more entries than it can hold");
    if (at.tier >= array->direct_tiers) {
        uint64_t slot = array->direct_blocks + at.tier - array->direct_tiers;
        return seek_secondary_block(index, array, &at, address_at(index, c, slot), number, err);
    }
    uint64_t in_earlier_tiers = (at.tier % 2 ? 3 : 2) * at.blocks - 2;
    return seek_data_block(index, array, at.in_block,
                           address_at(index, c, in_earlier_tiers + at.block), err);
}

slab_status h5_extensible_array_seek(h5_index *index, uint64_t number, slab_error *err)
{
    header array;
    SLAB_TRY(read_header(index, &array, err));
    if (number < array.end && array.index_block != H5_UNDEFINED)
        return seek_index_block(index, &array, number, err);
    index->entries = (h5_entries){.first = number, .end = UINT64_MAX};
    return SLAB_OK;
}
