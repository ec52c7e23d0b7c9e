/* Szip: the plain size (4 bytes), then scanlines in CCSDS 121 coding, each padded to whole blocks.
 * Pixels of 32 and 64 bits are shuffled first, and coded as bytes.
 *
 * This drives libaec itself. Given a truncated stream of padded scanlines, SZ_BufftoBuffDecompress
 * of libaec 1.0.6 reports success and the full size, and the missing part is uninitialised heap. */
#include "base/checked.h"
#include "hdf5/filter/codec.h"
#include "hdf5/filter/transpose.h"

#include <szlib.h>

enum { OPTIONS, PIXELS_PER_BLOCK, BITS_PER_PIXEL, PIXELS_PER_SCANLINE };

static bool decode_exactly(struct aec_stream *stream, uint8_t *to, size_t size)
{
    stream->next_out = to;
    stream->avail_out = size;
    return aec_decode(stream, AEC_NO_FLUSH) == AEC_OK && stream->avail_out == 0;
}

static bool decode_scanlines(struct aec_stream *stream, size_t line_samples, uint8_t *to,
                             size_t size)
{
    size_t sample_size = stream->bits_per_sample > 16 ? 4 : stream->bits_per_sample > 8 ? 2 : 1;
    size_t padding = (stream->rsi * stream->block_size - line_samples) * sample_size;
    size_t line = padding ? line_samples * sample_size : size;
    uint8_t ignored[SZ_MAX_PIXELS_PER_BLOCK * 4];
    for (size_t done = 0; done < size; done += line) {
        if (done && !decode_exactly(stream, ignored, padding))
            return false;
        if (!decode_exactly(stream, to + done, slab_min(line, size - done)))
            return false;
    }
    return true;
}

static slab_status decode(const h5_filter_job *job, unsigned sample_bits, slab_block *into,
                          slab_error *err)
{
    uint32_t options = h5_filter_parameter(job, OPTIONS);
    uint32_t block = h5_filter_parameter(job, PIXELS_PER_BLOCK);
    uint32_t line = h5_filter_parameter(job, PIXELS_PER_SCANLINE);
    if (!block || block % 2 || block > SZ_MAX_PIXELS_PER_BLOCK || !line ||
        line > SZ_MAX_PIXELS_PER_SCANLINE || !sample_bits || sample_bits > 32)
        return h5_filter_fault(job, H5_BAD_PARAMETERS, err);

    struct aec_stream stream = {
        .next_in = job->input.bytes + job->input.pos,
        .avail_in = slab_cursor_left(&job->input),
        .bits_per_sample = sample_bits,
        .block_size = block,
        .rsi = slab_divide_up(line, block),
        .flags = (options & SZ_MSB_OPTION_MASK ? AEC_DATA_MSB : 0) |
                 (options & SZ_NN_OPTION_MASK ? AEC_DATA_PREPROCESS : 0),
    };
    if (aec_decode_init(&stream) != AEC_OK)
        return slab_no_memory(err);
    bool whole = decode_scanlines(&stream, line, into->bytes, into->size);
    aec_decode_end(&stream);
    return whole ? SLAB_OK : h5_filter_fault(job, H5_DAMAGED, err);
}

slab_status h5_undo_szip(h5_filter_job *job, slab_error *err)
{
    uint32_t pixel_bits = h5_filter_parameter(job, BITS_PER_PIXEL);
    size_t size = slab_cursor_uint(&job->input, 4);
    SLAB_TRY(h5_filter_output(job, size, err));
    if (pixel_bits != 32 && pixel_bits != 64)
        return decode(job, pixel_bits, job->output, err);

    slab_block *planes = slab_block_new(size);
    slab_status status = planes ? decode(job, 8, planes, err) : slab_no_memory(err);
    if (status == SLAB_OK)
        h5_unshuffle(planes->bytes, size, pixel_bits / 8, job->output->bytes);
    slab_release(planes);
    return status;
}
