/* The shuffle and bitshuffle filters.
 *
 * Bitshuffle transposes the bits of each block of elements. Blocks hold a multiple of 8 elements,
 * and up to 7 that are left over follow as they are. With a compressor, the chunk begins with the
 * plain size (8 bytes) and the block size in bytes (4), and each block with its length (4), all
 * big-endian. */
#include "base/checked.h"
#include "hdf5/filter/codec.h"
#include "hdf5/filter/transpose.h"

slab_status h5_undo_shuffle(h5_filter_job *job, slab_error *err)
{
    size_t element_size = h5_filter_parameter(job, 0);
    if (!element_size)
        return h5_filter_fault(job, H5_BAD_PARAMETERS, err);
    if (element_size == 1)
        return SLAB_OK;
    SLAB_TRY(h5_filter_output(job, job->input.size, err));
    h5_unshuffle(job->input.bytes, job->input.size, element_size, job->output->bytes);
    return SLAB_OK;
}

enum { ELEMENT_SIZE = 2, BLOCK_ELEMENTS, COMPRESSOR };
enum { UNCOMPRESSED = 0, WITH_LZ4 = 2, WITH_ZSTD = 3 };

typedef struct {
    size_t element_size;
    size_t block_elements;
    h5_expand_fn *expand; /* NULL without a compressor */
    uint64_t total;
} bitshuffle_layout;

static slab_status read_layout(h5_filter_job *job, bitshuffle_layout *out, slab_error *err)
{
    uint32_t compressor = h5_filter_parameter(job, COMPRESSOR);
    *out = (bitshuffle_layout){.element_size = h5_filter_parameter(job, ELEMENT_SIZE),
                               .block_elements = h5_filter_parameter(job, BLOCK_ELEMENTS),
                               .total = job->input.size};
    if (!out->element_size)
        return h5_filter_fault(job, H5_BAD_PARAMETERS, err);
    if (compressor == WITH_LZ4 || compressor == WITH_ZSTD) {
        out->expand = compressor == WITH_LZ4 ? h5_expand_lz4 : h5_expand_zstd;
        out->total = slab_cursor_big_endian(&job->input, 8);
        out->block_elements = slab_cursor_big_endian(&job->input, 4) / out->element_size;
    } else if (compressor != UNCOMPRESSED) {
        return slab_fail(err, SLAB_UNSUPPORTED,
                         "filter 32008 (bitshuffle) with compressor %u is not supported",
                         compressor);
    }
    if (!out->block_elements)
        out->block_elements = slab_max(8192 / out->element_size / 8 * 8, 128);
    if (job->input.failed || out->block_elements % 8 || out->total % out->element_size)
        return h5_filter_fault(job, H5_DAMAGED, err);
    return SLAB_OK;
}

/* `scratch` is as large as the block. The bits go there and back, staying in the cache. */
static slab_status undo_block(h5_filter_job *job, const bitshuffle_layout *layout, size_t count,
                              uint8_t *scratch, uint8_t *to, slab_error *err)
{
    size_t size = count * layout->element_size;
    size_t stored = layout->expand ? slab_cursor_big_endian(&job->input, 4) : size;
    slab_cursor block = slab_cursor_child(&job->input, stored);
    if (block.failed)
        return h5_filter_fault(job, H5_DAMAGED, err);
    if (layout->expand)
        SLAB_TRY(layout->expand(job, block, to, size, err));
    const uint8_t *bits = layout->expand ? to : block.bytes;
    for (size_t plane = 0; plane < size; plane += count)
        h5_unshuffle_bits(bits + plane, count, scratch + plane);
    h5_unshuffle(scratch, size, layout->element_size, to);
    return SLAB_OK;
}

static slab_status undo_blocks(h5_filter_job *job, const bitshuffle_layout *layout,
                               uint8_t *scratch, slab_error *err)
{
    uint8_t *to = job->output->bytes;
    size_t left = layout->total / layout->element_size;
    while (left >= 8) {
        size_t count = slab_min(layout->block_elements, left / 8 * 8);
        SLAB_TRY(undo_block(job, layout, count, scratch, to, err));
        to += count * layout->element_size;
        left -= count;
    }
    const uint8_t *rest = slab_cursor_take(&job->input, left * layout->element_size);
    if (!rest)
        return h5_filter_fault(job, H5_DAMAGED, err);
    memcpy(to, rest, left * layout->element_size);
    return SLAB_OK;
}

slab_status h5_undo_bitshuffle(h5_filter_job *job, slab_error *err)
{
    bitshuffle_layout layout;
    SLAB_TRY(read_layout(job, &layout, err));
    SLAB_TRY(h5_filter_output(job, layout.total, err));
    slab_block *scratch =
        slab_block_new(slab_min(layout.block_elements * layout.element_size, layout.total));
    if (!scratch)
        return slab_no_memory(err);
    slab_status status = undo_blocks(job, &layout, scratch->bytes, err);
    slab_release(scratch);
    return status;
}
