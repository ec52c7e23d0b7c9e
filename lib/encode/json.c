/* JSON's strings and numbers, for documents that are written piece by piece. */
#include "slab/json.h"

#include "base/checked.h"
#include "encode/json_value.h"
#include "encode/plain.h"
#include "slab/parameter.h"

enum {
    SEGMENT = 1024,     /* bytes of a string for which output is reserved at once */
    LONGEST_ESCAPE = 6, /* for each of those bytes */
};

slab_status slab_json_parse_style(const char *int64, bool h5grove, unsigned *out, slab_error *err)
{
    unsigned choice;
    *out = (int64 ? SLAB_JSON_QUOTE_INT64 : 0) | (h5grove ? SLAB_JSON_H5GROVE : 0);
    return slab_parse_choice("int64", int64, (const char *[]){"string", NULL}, &choice, err);
}

static uint8_t *put_unit(uint8_t *to, uint32_t unit)
{
    *to++ = '\\';
    *to++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4)
        *to++ = (uint8_t)"0123456789abcdef"[unit >> shift & 15];
    return to;
}

static uint8_t *put_character(uint8_t *to, uint32_t code_point, bool ascii)
{
    static const uint8_t letters[0x80] = {
        ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    if (code_point < 0x80 && letters[code_point]) {
        to[0] = '\\';
        to[1] = letters[code_point];
        return to + 2;
    }
    if (code_point >= 0x80 && !ascii)
        return slab_put_utf8(to, code_point);
    if (code_point < 0x10000)
        return put_unit(to, code_point);
    code_point -= 0x10000;
    return put_unit(put_unit(to, 0xd800 + (code_point >> 10)), 0xdc00 + (code_point & 0x3ff));
}

/* Writes at least the character at `*done`, which is not plain. */
static uint8_t *put_unusual(uint8_t *to, slab_bytes text, size_t *done, size_t end, bool ascii)
{
    const uint8_t *from = text.bytes + *done;
    size_t wide = ascii ? 0 : slab_wide_length(text, *done, end);
    uint32_t code_point;
    *done += wide ? wide : slab_take_character(from, text.size - *done, &code_point);
    return wide ? mempcpy(to, from, wide) : put_character(to, code_point, ascii);
}

/* From the first byte that is not plain to the closing quote. */
[[gnu::noinline]] static void put_rest(slab_chain *out, slab_bytes text, size_t done, bool ascii)
{
    while (done < text.size) {
        /* A segment's last copy or character may reach beyond it. */
        size_t end = done + slab_min(SEGMENT, text.size - done);
        uint8_t *start = slab_chain_reserve(out, LONGEST_ESCAPE * (end - done) + SLAB_STRETCH),
                *to = start;
        if (!start)
            return;
        while (done < end) {
            size_t plain =
                slab_take_plain(to, text.bytes + done, end - done, text.size - done, '\\');
            to += plain;
            if ((done += plain) < end)
                to = put_unusual(to, text, &done, end, ascii);
        }
        slab_chain_commit(out, (size_t)(to - start));
    }
    slab_put_char(out, '"');
}

/* With the padding among the `readable` bytes, strings of one type all take the same branches. */
SLAB_INLINE void put_string(slab_chain *out, slab_bytes text, size_t readable, unsigned style)
{
    uint8_t *to = slab_chain_reserve(out, 1 + text.size + SLAB_STRETCH);
    if (!to)
        return;
    size_t plain = slab_take_plain(to + 1, text.bytes, text.size, readable, '\\');
    to[0] = to[1 + plain] = '"';
    if (plain == text.size) {
        slab_chain_commit(out, text.size + 2);
    } else {
        slab_chain_commit(out, plain + 1);
        put_rest(out, text, plain, style & SLAB_JSON_ASCII);
    }
}

const uint8_t *slab_json_write_string(slab_chain *out, const slab_text_plan *plan,
                                      const uint8_t *from)
{
    slab_bytes text = slab_take_content(plan->type, &from);
    put_string(out, text, (size_t)(from - text.bytes), plan->style);
    return from;
}

void slab_json_bytes(slab_chain *out, const void *bytes, size_t size, unsigned style)
{
    put_string(out, (slab_bytes){bytes, size}, size, style);
}

void slab_json_string(slab_chain *out, const char *text)
{
    if (text)
        slab_json_bytes(out, text, strlen(text), SLAB_JSON_PLAIN);
    else
        slab_chain_text(out, "null");
}

void slab_json_gathered(slab_chain *out, slab_chain *text)
{
    const uint8_t *bytes = slab_chain_flatten(text);
    if (bytes)
        slab_json_bytes(out, bytes, text->length, SLAB_JSON_PLAIN);
    else
        out->failed = true;
    slab_chain_clear(text);
}

void slab_json_key(slab_chain *out, const char *name, bool *first)
{
    if (!*first)
        slab_put_char(out, ',');
    *first = false;
    slab_json_string(out, name);
    slab_put_char(out, ':');
}

void slab_json_uint(slab_chain *out, uint64_t value)
{
    slab_print_number(out, SLAB_U64, (const uint8_t *)&value, &slab_json_notation);
}

void slab_json_double(slab_chain *out, double value)
{
    slab_print_number(out, SLAB_F64, (const uint8_t *)&value, &slab_json_notation);
}

void slab_json_dims(slab_chain *out, const uint64_t *dims, size_t count)
{
    slab_put_char(out, '[');
    for (size_t i = 0; i < count; i++) {
        if (i)
            slab_put_char(out, ',');
        if (dims[i] == SLAB_UNLIMITED)
            slab_chain_text(out, "null");
        else
            slab_json_uint(out, dims[i]);
    }
    slab_put_char(out, ']');
}
