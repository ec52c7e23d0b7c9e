/* One gzip stream from blocks that are deflated apart, so that all cores share the work and a slow
 * client holds no compressor. A full flush ends each block on a byte, with no history after it. */
#include "http/http.h"

#include "slab/effort.h"

#include <libdeflate.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    BLOCK_BYTES = 128 << 10,
    SAMPLE_BYTES = 8 << 10,
    PROBES = 8,
    PROBE_BYTES = 24,
    NOISE_PERCENT = 46, /* what Huffman coding alone leaves of random digits */
    FLUSH_BYTES = 16,
    NANOSECONDS_PER_BYTE = 10,
    MEMORY_LEVEL = 8,
};

typedef struct {
    const uint8_t *bytes;
    uInt size;
    bool numeric;
    uLong crc;
    slab_chain deflated;
} block;

/* Whether any of a few places repeats what came shortly before, as masks and grids do. */
static bool has_repeats(const block *one)
{
    for (size_t probe = 1; probe <= PROBES; probe++) {
        size_t at = one->size * probe / PROBES - PROBE_BYTES;
        size_t reach = at < 1U << MAX_WBITS ? at : 1U << MAX_WBITS;
        if (memmem(one->bytes + at - reach, reach, one->bytes + at, PROBE_BYTES))
            return true;
    }
    return false;
}

/* In noisy numbers, looking for repeats takes nearly half the time and makes the result longer. */
static bool choose_strategy(z_stream *z, const block *one)
{
    uInt rest = z->avail_in - SAMPLE_BYTES;
    z->avail_in = SAMPLE_BYTES;
    if (deflate(z, Z_BLOCK) != Z_OK)
        return false;
    bool noisy = 100 * z->total_out >= (uLong)NOISE_PERCENT * SAMPLE_BYTES && !has_repeats(one);
    bool chosen = !noisy || deflateParams(z, Z_BEST_SPEED, Z_HUFFMAN_ONLY) == Z_OK;
    z->avail_in = rest;
    return chosen;
}

static slab_status deflate_block(void *context, size_t index, slab_error *err)
{
    block *one = (block *)context + index;
    z_stream z = {.next_in = one->bytes, .avail_in = one->size};
    if (deflateInit2(&z, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) !=
        Z_OK)
        return slab_no_memory(err);
    z.avail_out = (uInt)deflateBound(&z, one->size) + 2 * FLUSH_BYTES;
    z.next_out = slab_chain_reserve(&one->deflated, z.avail_out);
    bool sampled = one->numeric && one->size > 2 * SAMPLE_BYTES;
    bool done = z.next_out && (!sampled || choose_strategy(&z, one)) &&
                deflate(&z, Z_FULL_FLUSH) == Z_OK && z.avail_out;
    if (done)
        slab_chain_commit(&one->deflated, z.total_out);
    deflateEnd(&z);
    one->crc = libdeflate_crc32(0, one->bytes, one->size);
    return done ? SLAB_OK : slab_no_memory(err);
}

static slab_status deflate_piece(http_gzip_state *state, slab_pool *pool, slab_chain *piece,
                                 slab_chain *out, slab_error *err)
{
    SLAB_TRY(slab_effort_expect(piece->length * NANOSECONDS_PER_BYTE, err));
    size_t count = (piece->length + BLOCK_BYTES - 1) / BLOCK_BYTES;
    const uint8_t *bytes = slab_chain_flatten(piece);
    block *blocks = bytes ? calloc(count + 1, sizeof *blocks) : NULL;
    if (!blocks)
        return slab_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        blocks[i].bytes = bytes + i * BLOCK_BYTES;
        blocks[i].numeric = state->numeric;
        blocks[i].size = i + 1 < count ? BLOCK_BYTES : (uInt)(piece->length - i * BLOCK_BYTES);
    }
    slab_status status = slab_parallel(pool, count, deflate_block, blocks, err);
    for (size_t i = 0; i < count; i++) {
        state->crc = (uint32_t)crc32_combine(state->crc, blocks[i].crc, blocks[i].size);
        state->length += blocks[i].size;
        slab_chain_move(out, &blocks[i].deflated);
    }
    free(blocks);
    return status;
}

slab_status http_gzip_piece(http_gzip_state *state, slab_pool *pool, slab_chain *piece, bool last,
                            slab_error *err)
{
    static const uint8_t header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};
    static const uint8_t empty_last_block[] = {3, 0};
    if (!piece->length && !last)
        return SLAB_OK;
    slab_chain out = {};
    if (!state->begun)
        slab_chain_write(&out, header, sizeof header);
    state->begun = true;
    slab_status status = deflate_piece(state, pool, piece, &out, err);
    if (last) {
        slab_chain_write(&out, empty_last_block, sizeof empty_last_block);
        slab_chain_write(&out, &state->crc, sizeof state->crc);
        slab_chain_write(&out, &state->length, sizeof state->length);
    }
    slab_chain_clear(piece);
    slab_chain_move(piece, &out);
    return status == SLAB_OK ? slab_chain_status(piece, err) : status;
}
