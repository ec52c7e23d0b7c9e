#include "encode/text.h"

#include "base/checked.h"

size_t slab_take_character(const uint8_t *bytes, size_t size, uint32_t *code_point)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    *code_point = bytes[0];
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > size)
        return 1;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 1;
    *code_point = value;
    return length;
}

size_t slab_wide_length(slab_bytes text, size_t start, size_t end)
{
    size_t at = start, taken;
    uint32_t code_point;
    while (at < end && text.bytes[at] >= 0x80 &&
           (taken = slab_take_character(text.bytes + at, text.size - at, &code_point)) > 1)
        at += taken;
    return at - start;
}

uint8_t *slab_put_utf8(uint8_t *to, uint32_t code_point)
{
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int following = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    *to++ = (uint8_t)(leads[following] | code_point >> (6 * following));
    while (following--)
        *to++ = 0x80 | (code_point >> (6 * following) & 0x3f);
    return to;
}

static void put_quartet(uint8_t *to, const uint8_t *three)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t bits = (uint32_t)three[0] << 16 | (uint32_t)three[1] << 8 | three[2];
    for (int i = 0; i < 4; i++)
        to[i] = (uint8_t)alphabet[bits >> (18 - 6 * i) & 63];
}

void slab_put_base64(slab_chain *out, slab_bytes content)
{
    size_t whole = content.size / 3, rest = content.size % 3;
    uint8_t *to = slab_chain_reserve(out, 4 * whole + 4);
    if (!to)
        return;
    for (size_t i = 0; i < whole; i++)
        put_quartet(to + 4 * i, content.bytes + 3 * i);
    if (rest) {
        uint8_t last[3] = {};
        memcpy(last, content.bytes + 3 * whole, rest);
        put_quartet(to + 4 * whole, last);
        memset(to + 4 * whole + rest + 1, '=', 3 - rest);
    }
    slab_chain_commit(out, 4 * (whole + (rest != 0)));
}

enum { PIECE_BYTES = 64 << 10, MOST_PIECES = 64 };

typedef struct {
    const uint8_t *from;
    uint64_t position, count;
    slab_chain text;
} piece;

typedef struct {
    const slab_encoding *encoding;
    slab_text_fn *write;
    piece pieces[MOST_PIECES];
} text_job;

static slab_status write_piece(void *context, size_t index, slab_error *err)
{
    text_job *job = context;
    const piece *own = &job->pieces[index];
    slab_chain text = {}; /* not in place, where it would share a cache line with its neighbour */
    job->write(job->encoding, own->from, own->position, own->count, &text);
    job->pieces[index].text = text;
    return slab_chain_status(&text, err);
}

/* Into at most MOST_PIECES pieces, each of at least `bytes` but for the last. */
static size_t cut(text_job *job, const uint8_t *from, uint64_t count, size_t bytes)
{
    const slab_type *type = job->encoding->info->type;
    size_t pieces = 0;
    for (uint64_t done = 0; done < count; pieces++) {
        uint64_t taken = type->size ? slab_min(slab_divide_up(bytes, type->size), count - done) : 0;
        size_t size = taken * type->size;
        for (; size < bytes && done + taken < count; taken++)
            size += slab_value_size(type, from + size);
        job->pieces[pieces] = (piece){from, job->encoding->position + done, taken, {}};
        from += size;
        done += taken;
    }
    return pieces;
}

slab_status slab_write_text(const slab_encoding *encoding, slab_batch *batch, slab_text_fn *write,
                            slab_chain *out, slab_error *err)
{
    const uint8_t *from = slab_chain_flatten(&batch->bytes);
    if (!from)
        return slab_no_memory(err);
    slab_pool *pool = encoding->options->pool;
    uint64_t length = batch->bytes.length;
    uint64_t wanted =
        slab_min(length / PIECE_BYTES, slab_min(2 * slab_pool_threads(pool), MOST_PIECES));
    if (wanted < 2 || !pool) {
        write(encoding, from, encoding->position, batch->count, out);
        return slab_chain_status(out, err);
    }
    text_job job = {.encoding = encoding, .write = write};
    size_t count = cut(&job, from, batch->count, length / wanted + 1);
    slab_status status = slab_parallel(pool, count, write_piece, &job, err);
    for (size_t i = 0; i < count; i++)
        slab_chain_move(out, &job.pieces[i].text);
    return status == SLAB_OK ? slab_chain_status(out, err) : status;
}

/* Of what a value's text holds besides its content: the names of members. */
static uint64_t name_bytes(const slab_type *type)
{
    if (type->kind == SLAB_ARRAY)
        return slab_saturated_product(type->count, name_bytes(type->base));
    if (type->kind == SLAB_SEQUENCE)
        return name_bytes(type->base);
    uint64_t total = 0;
    for (size_t i = 0; type->kind == SLAB_COMPOUND && i < type->count; i++) {
        total = slab_saturated_sum(total, strlen(type->members[i].name) + 4);
        total = slab_saturated_sum(total, name_bytes(type->members[i].type));
    }
    return total;
}

void slab_open_text(slab_encoding *encoding, const char *media_type)
{
    const slab_type *type = encoding->info->type;
    uint64_t names = name_bytes(type) / (type->size ? type->size : 16);
    encoding->info->media_type = media_type;
    encoding->info->text = true;
    encoding->expansion = (type->size == 1 ? 6 : 4) + (unsigned)slab_min(names, 1 << 16);
    encoding->nanoseconds = type->number || type->kind == SLAB_STRING ? 1 : 2;
}
