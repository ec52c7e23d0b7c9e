/* The filters that are a library's format, with at most a header of their own. */
#include "base/checked.h"
#include "hdf5/filter/codec.h"

#include <blosc.h>
#include <bzlib.h>
#include <errno.h>
#include <libdeflate.h>
#include <limits.h>
#include <lz4.h>
#include <lzf.h>
#include <pthread.h>
#include <zstd.h>
#include <zstd_errors.h>

/* Decoder states cost more to make than a small chunk does to decode, so each thread keeps its own
 * until it ends. */
static thread_local struct {
    struct libdeflate_decompressor *deflate;
    ZSTD_DCtx *zstd;
} decoders;

static pthread_key_t thread_end;
static bool has_thread_end;

static void free_decoders(void *)
{
    libdeflate_free_decompressor(decoders.deflate);
    ZSTD_freeDCtx(decoders.zstd);
    memset(&decoders, 0, sizeof decoders);
}

static void make_thread_end(void)
{
    has_thread_end = pthread_key_create(&thread_end, free_decoders) == 0;
}

static bool free_decoders_with_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_thread_end);
    return has_thread_end && pthread_setspecific(thread_end, &decoders) == 0;
}

/* One zlib stream. */
slab_status h5_undo_deflate(h5_filter_job *job, slab_error *err)
{
    if (!decoders.deflate && free_decoders_with_thread())
        decoders.deflate = libdeflate_alloc_decompressor();
    if (!decoders.deflate)
        return slab_no_memory(err);
    SLAB_TRY(h5_filter_output(job, job->most, err));
    enum libdeflate_result result =
        libdeflate_zlib_decompress(decoders.deflate, job->input.bytes, job->input.size,
                                   job->output->bytes, job->most, &job->output->size);
    if (result == LIBDEFLATE_SUCCESS)
        return SLAB_OK;
    return h5_filter_fault(job, result == LIBDEFLATE_INSUFFICIENT_SPACE ? H5_OVERLONG : H5_DAMAGED,
                           err);
}

/* `*size` is the room at `to`, and then the length of the result. */
static slab_status decode_zstd(const h5_filter_job *job, slab_cursor from, uint8_t *to,
                               size_t *size, slab_error *err)
{
    if (!decoders.zstd && free_decoders_with_thread())
        decoders.zstd = ZSTD_createDCtx();
    if (!decoders.zstd)
        return slab_no_memory(err);
    size_t result = ZSTD_decompressDCtx(decoders.zstd, to, *size, from.bytes, from.size);
    if (ZSTD_isError(result)) {
        bool overlong = ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall;
        return h5_filter_fault(job, overlong ? H5_OVERLONG : H5_DAMAGED, err);
    }
    *size = result;
    return SLAB_OK;
}

slab_status h5_expand_zstd(const h5_filter_job *job, slab_cursor from, uint8_t *to, size_t size,
                           slab_error *err)
{
    size_t decoded = size;
    SLAB_TRY(decode_zstd(job, from, to, &decoded, err));
    return decoded == size ? SLAB_OK : h5_filter_fault(job, H5_DAMAGED, err);
}

/* One standard frame. */
slab_status h5_undo_zstd(h5_filter_job *job, slab_error *err)
{
    SLAB_TRY(h5_filter_output(job, job->most, err));
    return decode_zstd(job, job->input, job->output->bytes, &job->output->size, err);
}

slab_status h5_expand_lz4(const h5_filter_job *job, slab_cursor from, uint8_t *to, size_t size,
                          slab_error *err)
{
    if (from.size > INT_MAX || size > INT_MAX ||
        LZ4_decompress_safe((const char *)from.bytes, (char *)to, (int)from.size, (int)size) !=
            (int)size)
        return h5_filter_fault(job, H5_DAMAGED, err);
    return SLAB_OK;
}

/* Big-endian: the plain size (8 bytes) and the block size (4), then each block's length (4) and
 * bytes. A block as long as its plain form is stored as it is. */
slab_status h5_undo_lz4(h5_filter_job *job, slab_error *err)
{
    uint64_t total = slab_cursor_big_endian(&job->input, 8);
    uint64_t block_size = slab_cursor_big_endian(&job->input, 4);
    if (!block_size)
        return h5_filter_fault(job, H5_DAMAGED, err);
    SLAB_TRY(h5_filter_output(job, total, err));
    for (uint64_t done = 0; done < total; done += block_size) {
        size_t size = slab_min(block_size, total - done);
        slab_cursor block = slab_cursor_child(&job->input, slab_cursor_big_endian(&job->input, 4));
        if (block.failed)
            return h5_filter_fault(job, H5_DAMAGED, err);
        if (block.size == size)
            memcpy(job->output->bytes + done, block.bytes, size);
        else
            SLAB_TRY(h5_expand_lz4(job, block, job->output->bytes + done, size, err));
    }
    return SLAB_OK;
}

/* A bare LZF stream. */
slab_status h5_undo_lzf(h5_filter_job *job, slab_error *err)
{
    SLAB_TRY(h5_filter_output(job, slab_min(job->most, UINT_MAX), err));
    job->output->size = lzf_decompress(job->input.bytes, slab_min(job->input.size, UINT_MAX),
                                       job->output->bytes, job->output->size);
    if (!job->output->size)
        return h5_filter_fault(job, errno == E2BIG ? H5_OVERLONG : H5_DAMAGED, err);
    return SLAB_OK;
}

/* One Blosc 1 frame, which names its own compressor and shuffle. It also states its length, and a
 * writer of whole buffers may have left more after it. */
slab_status h5_undo_blosc(h5_filter_job *job, slab_error *err)
{
    size_t size, length = 0, block_size;
    if (job->input.size >= BLOSC_MIN_HEADER_LENGTH)
        blosc_cbuffer_sizes(job->input.bytes, &size, &length, &block_size);
    if (blosc_cbuffer_validate(job->input.bytes, slab_min(length, job->input.size), &size) != 0)
        return h5_filter_fault(job, H5_DAMAGED, err);
    SLAB_TRY(h5_filter_output(job, size, err));
    int decoded = blosc_decompress_ctx(job->input.bytes, job->output->bytes, size, 1);
    return decoded > 0 && (size_t)decoded == size ? SLAB_OK : h5_filter_fault(job, H5_DAMAGED, err);
}

/* One standard stream. */
slab_status h5_undo_bzip2(h5_filter_job *job, slab_error *err)
{
    unsigned size = slab_min(job->most, UINT_MAX);
    SLAB_TRY(h5_filter_output(job, size, err));
    int result =
        BZ2_bzBuffToBuffDecompress((char *)job->output->bytes, &size, (char *)job->input.bytes,
                                   slab_min(job->input.size, UINT_MAX), 0, 0);
    job->output->size = size;
    if (result == BZ_MEM_ERROR)
        return slab_no_memory(err);
    if (result != BZ_OK)
        return h5_filter_fault(job, result == BZ_OUTBUFF_FULL ? H5_OVERLONG : H5_DAMAGED, err);
    return SLAB_OK;
}
