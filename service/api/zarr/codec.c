/* Naming an array's codecs, and applying them. Zarr has one list for all chunks, where HDF5 may
 * store any one chunk without some of its filters, so those few are encoded again. */
#include "api/zarr/array.h"

#include "slab/effort.h"

#include <blosc.h>
#include <zlib.h>
#include <zstd.h>

enum { BLOSC_LEVEL_AT = 4, BLOSC_SHUFFLE_AT, BLOSC_COMPRESSOR_AT }; /* among its parameters */
enum { NANOSECONDS_PER_BYTE = 10, MOST_LEVEL = 9, MOST_ZSTD_LEVEL = 22 };

/* Decoders need none of the parameters, so `usual` can stand for one that is absent or odd. */
static unsigned parameter(const slab_filter *filter, size_t index, unsigned most, unsigned usual)
{
    bool valid = index < filter->parameter_count && filter->parameters[index] <= most;
    return valid ? filter->parameters[index] : usual;
}

/* NULL for Snappy, which clients are built without. */
static const char *blosc_name(const slab_filter *filter)
{
    static const char *const names[] = {"blosclz", "lz4", "lz4hc", NULL, "zlib", "zstd"};
    return names[parameter(filter, BLOSC_COMPRESSOR_AT, BLOSC_ZSTD, BLOSC_BLOSCLZ)];
}

bool zarr_has_compressor(const slab_filter *filter)
{
    return filter->id == ZARR_ZLIB || filter->id == ZARR_ZSTD ||
           (filter->id == ZARR_BLOSC && blosc_name(filter));
}

static void write_compressor(slab_chain *out, const slab_filter *filter, size_t element_size)
{
    static const char *const shuffles[] = {"noshuffle", "shuffle", "bitshuffle"};
    if (filter->id == ZARR_ZLIB)
        slab_chain_printf(out, ",{\"name\":\"numcodecs.zlib\",\"configuration\":{\"level\":%u}}",
                          parameter(filter, 0, MOST_LEVEL, 1));
    else if (filter->id == ZARR_ZSTD)
        slab_chain_printf(
            out, ",{\"name\":\"zstd\",\"configuration\":{\"level\":%u,\"checksum\":false}}",
            parameter(filter, 0, MOST_ZSTD_LEVEL, 0));
    else
        slab_chain_printf(
            out,
            ",{\"name\":\"blosc\",\"configuration\":{\"cname\":\"%s\",\"clevel\":%u,"
            "\"shuffle\":\"%s\",\"typesize\":%zu,\"blocksize\":0}}",
            blosc_name(filter), parameter(filter, BLOSC_LEVEL_AT, MOST_LEVEL, 5),
            shuffles[parameter(filter, BLOSC_SHUFFLE_AT, BLOSC_BITSHUFFLE, BLOSC_SHUFFLE)],
            element_size);
}

void zarr_write_codecs(slab_chain *out, const zarr_array *array, size_t element_size)
{
    if (array->element == ZARR_STRING)
        slab_chain_text(out, "[{\"name\":\"vlen-utf8\",\"configuration\":{}}");
    else
        slab_chain_printf(out, "[{\"name\":\"bytes\",\"configuration\":{\"endian\":\"%s\"}}",
                          array->big_endian ? "big" : "little");
    if (array->shuffled)
        slab_chain_printf(
            out, ",{\"name\":\"numcodecs.shuffle\",\"configuration\":{\"elementsize\":%zu}}",
            element_size);
    if (array->compression)
        write_compressor(out, array->compression, element_size);
    slab_chain_text(out, "]");
}

/* Puts each byte where the byte order and the shuffle want it. */
static void arrange(const zarr_array *array, size_t element_size, const uint8_t *from, size_t size,
                    uint8_t *to)
{
    size_t count = size / element_size;
    size_t flip = array->big_endian ? array->number->size - 1 : 0; /* sizes are powers of two */
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < element_size; byte++)
            to[array->shuffled ? byte * count + i : i * element_size + byte] =
                from[i * element_size + (byte ^ flip)];
}

/* The size written, or 0 on failure. */
static size_t compress_quickly(zarr_compressor compressor, const slab_block *from, uint8_t *to,
                               size_t room)
{
    if (compressor == ZARR_ZLIB) {
        uLongf size = room;
        return compress2(to, &size, from->bytes, from->size, Z_BEST_SPEED) == Z_OK ? size : 0;
    }
    if (compressor == ZARR_ZSTD) {
        size_t size = ZSTD_compress(to, room, from->bytes, from->size, 1);
        return ZSTD_isError(size) ? 0 : size;
    }
    int size = blosc_compress_ctx(0, BLOSC_NOSHUFFLE, 1, from->size, from->bytes, to,
                                  from->size + BLOSC_MAX_OVERHEAD, "blosclz", 0, 1);
    return size > 0 ? (size_t)size : 0;
}

static slab_status append_compressed(zarr_compressor compressor, const slab_block *plain,
                                     slab_chain *out, slab_error *err)
{
    size_t room = ZSTD_compressBound(plain->size); /* the largest bound of the three */
    uint8_t *to = slab_chain_reserve(out, room);
    size_t size = to ? compress_quickly(compressor, plain, to, room) : 0;
    if (size == 0)
        return slab_no_memory(err);
    slab_chain_commit(out, size);
    return SLAB_OK;
}

slab_status zarr_encode(const zarr_array *array, size_t element_size, slab_chain *chunk,
                        slab_error *err)
{
    SLAB_TRY(slab_effort_expect(chunk->length * NANOSECONDS_PER_BYTE, err));
    const uint8_t *bytes = slab_chain_flatten(chunk);
    slab_block *plain = bytes ? slab_block_new(chunk->length) : NULL;
    if (!plain)
        return slab_no_memory(err);
    arrange(array, element_size, bytes, plain->size, plain->bytes);
    slab_chain_clear(chunk);
    slab_status status = SLAB_OK;
    if (array->compression)
        status = append_compressed(array->compressor, plain, chunk, err);
    else
        slab_chain_share(chunk, plain, plain->bytes, plain->size);
    slab_release(plain);
    return status;
}
