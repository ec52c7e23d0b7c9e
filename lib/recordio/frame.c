#include "recordio/frame.h"

#include "base/checked.h"
#include "base/simd.h"

#include <inttypes.h>

enum { WHOLE, FIRST, MIDDLE, LAST };
enum { LENGTH_BITS = 29, WORD = 4, SEARCH_BLOCK = 128, WORTH_SHARING = 32 << 10 };

static const uint32_t magic = 0xced7230a;

typedef struct {
    uint32_t magic, flag_and_length;
} part_header;

static unsigned part_flag(part_header header)
{
    return header.flag_and_length >> LENGTH_BITS;
}

static uint32_t part_length(part_header header)
{
    return header.flag_and_length & (SLAB_RECORD_LIMIT - 1);
}

static uint64_t padded(uint64_t size)
{
    return slab_divide_up(size, WORD) * WORD;
}

slab_status slab_frame_probe(const slab_source *source, slab_error *err)
{
    part_header header = {};
    SLAB_TRY(slab_source_read(source, 0, &header, slab_min(sizeof header, source->size),
                              "record header", err));
    if (header.magic != magic || part_flag(header) > FIRST)
        return slab_fail(err, SLAB_NOT_FOUND, "not a RecordIO file");
    return SLAB_OK;
}

static slab_status truncated(slab_frame *frame, slab_error *err)
{
    frame->truncated = true;
    return slab_corrupt(err, frame->offset, "the file ends inside this record");
}

/* Fewer bytes than a header are left: a truncation, if they are how a header starts. */
static slab_status explain_remnant(slab_window *window, slab_frame *frame, slab_error *err)
{
    uint32_t start = magic;
    if (frame->offset >= window->source->size)
        return slab_corrupt(err, frame->offset, "the file ends before this record");
    size_t size = slab_min(window->source->size - frame->end, sizeof start);
    SLAB_TRY(slab_window_copy(window, frame->end, &start, size, err));
    if (start != magic)
        return slab_corrupt(err, frame->end, "record header lacks the magic word");
    return truncated(frame, err);
}

/* Reads the header at `frame->end`, and moves that past the part. */
static inline slab_status next_part(slab_window *window, slab_frame *frame, part_header *out,
                                    slab_error *err)
{
    uint64_t at = frame->end, file_size = window->source->size;
    if (at > file_size || file_size - at < sizeof *out)
        return explain_remnant(window, frame, err);
    const uint8_t *bytes;
    SLAB_TRY(slab_window_view(window, at, sizeof *out, &bytes, err));
    memcpy(out, bytes, sizeof *out);
    if (out->magic != magic)
        return slab_corrupt(err, at, "record header lacks the magic word");

    unsigned flag = part_flag(*out);
    if (at == frame->offset ? flag > FIRST : flag != MIDDLE && flag != LAST)
        return slab_corrupt(err, at, "record header has flag %u, which cannot %s a record", flag,
                            at == frame->offset ? "start" : "continue");
    frame->end = at + sizeof *out + padded(part_length(*out));
    return frame->end > file_size ? truncated(frame, err) : SLAB_OK;
}

slab_status slab_frame_find(slab_window *window, uint64_t offset, slab_join join, slab_frame *out,
                            slab_error *err)
{
    *out = (slab_frame){.offset = offset, .end = offset};
    uint64_t joints = 0;
    bool unaligned = false;
    for (;; joints++) {
        part_header header = {};
        SLAB_TRY(next_part(window, out, &header, err));
        out->size += part_length(header);
        if (part_flag(header) == WHOLE || part_flag(header) == LAST)
            break;
        unaligned |= part_length(header) % WORD != 0;
    }
    out->split = joints > 0;
    out->plain = out->split && (join == SLAB_JOIN_AUTO ? unaligned : join == SLAB_JOIN_PLAIN);
    out->size += out->plain ? 0 : joints * WORD;
    return SLAB_OK;
}

/* The part of a payload that a copy still wants. */
typedef struct {
    uint64_t skip;
    uint8_t *to;
    size_t size;
} wanted_bytes;

/* Copies what is wanted of the payload's next `size` bytes, which lie at `offset`. */
static slab_status copy_run(slab_window *window, uint64_t offset, uint64_t size,
                            wanted_bytes *wanted, slab_error *err)
{
    uint64_t skipped = slab_min(wanted->skip, size);
    size_t taken = slab_min(wanted->size, size - skipped);
    SLAB_TRY(slab_window_copy(window, offset + skipped, wanted->to, taken, err));
    *wanted = (wanted_bytes){wanted->skip - skipped, wanted->to + taken, wanted->size - taken};
    return SLAB_OK;
}

slab_status slab_frame_copy(slab_window *window, const slab_frame *frame, uint64_t skip, void *to,
                            size_t size, slab_error *err)
{
    if (!frame->split)
        return slab_window_copy(window, frame->offset + SLAB_PART_HEADER_SIZE + skip, to, size,
                                err);
    wanted_bytes wanted = {skip, to, size};
    slab_frame walked = {.offset = frame->offset, .end = frame->offset};
    while (wanted.size) {
        uint64_t at = walked.end;
        part_header header = {};
        SLAB_TRY(next_part(window, &walked, &header, err));
        /* The word that the writer dropped is the one that starts this part's header. */
        if (at != frame->offset && !frame->plain)
            SLAB_TRY(copy_run(window, at, WORD, &wanted, err));
        SLAB_TRY(copy_run(window, at + sizeof header, part_length(header), &wanted, err));
    }
    return SLAB_OK;
}

static inline bool is_magic(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word == magic;
}

/* The offset of the first aligned magic word, or `size`. */
SLAB_VECTORISED static size_t find_magic(const uint8_t *bytes, size_t size)
{
    size_t at = 0;
    for (; size - at >= SEARCH_BLOCK; at += SEARCH_BLOCK) {
        uint32_t found = 0;
#pragma GCC unroll 1 /* once unrolled, it is no longer vectorised */
        for (size_t i = 0; i < SEARCH_BLOCK; i += WORD)
            found |= is_magic(bytes + at + i);
        if (found)
            break;
    }
    for (; size - at >= WORD; at += WORD)
        if (is_magic(bytes + at))
            return at;
    return size;
}

static void write_part(slab_chain *out, const void *owner, uint32_t flag, const uint8_t *bytes,
                       size_t size)
{
    static const uint8_t zeros[WORD];
    part_header header = {magic, flag << LENGTH_BITS | (uint32_t)size};
    slab_chain_write(out, &header, sizeof header);
    if (owner && size >= WORTH_SHARING)
        slab_chain_share(out, owner, bytes, size);
    else
        slab_chain_write(out, bytes, size);
    slab_chain_write(out, zeros, padded(size) - size);
}

slab_status slab_frame_check_size(uint64_t size, slab_error *err)
{
    if (size >= SLAB_RECORD_LIMIT)
        return slab_fail(err, SLAB_LIMIT,
                         "a record of %" PRIu64 " bytes is too long: RecordIO holds less than "
                         "2^29 bytes (512 MiB) in each",
                         size);
    return SLAB_OK;
}

slab_status slab_frame_write(slab_chain *out, const void *owner, const uint8_t *bytes, size_t size,
                             uint64_t *splits, slab_error *err)
{
    SLAB_TRY(slab_frame_check_size(size, err));
    bool split = false;
    for (size_t length; (length = find_magic(bytes, size)) < size; split = true) {
        write_part(out, owner, split ? MIDDLE : FIRST, bytes, length);
        bytes += length + WORD;
        size -= length + WORD;
        ++*splits;
    }
    write_part(out, owner, split ? LAST : WHOLE, bytes, size);
    return slab_chain_status(out, err);
}

uint64_t slab_part_boundary(uint64_t file_size, uint64_t index, uint64_t parts)
{
    uint64_t step = padded(slab_divide_up(file_size, parts));
    return slab_min(file_size, slab_saturated_product(step, index));
}
