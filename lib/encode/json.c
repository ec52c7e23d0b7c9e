/* JSON's strings and numbers, for documents that are written piece by piece. */
#include "slab/json.h"

#include "base/checked.h"
#include "encode/json_value.h"
#include "slab/parameter.h"

enum {
    SEGMENT = 1024,     /* bytes of a string for which output is reserved at once */
    SHORT = 8,          /* fewer bytes are copied faster than they are measured */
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
        *to++ = (uint8_t) "0123456789abcdef"[unit >> shift & 15];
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

/* How many leading bytes stay as they are. */
static size_t verbatim_length(const uint8_t *text, size_t size, bool ascii)
{
    size_t length = slab_plain_length(text, size, '\\');
    while (!ascii && length < size && text[length] >= 0x80) {
        uint32_t code_point;
        size_t taken = slab_take_character(text + length, size - length, &code_point);
        if (taken == 1)
            break;
        length += taken;
        if (length < size && text[length] < 0x80)
            length += slab_plain_length(text + length, size - length, '\\');
    }
    return length;
}

void slab_json_bytes(slab_chain *out, const void *bytes, size_t size, unsigned style)
{
    const uint8_t *text = bytes;
    size_t done = 0;
    do {
        /* A segment's last character may take three bytes more, and there are two quotes. */
        size_t end = done + slab_min(SEGMENT, size - done);
        uint8_t *start = slab_chain_reserve(out, LONGEST_ESCAPE * (end - done + 4)), *to = start;
        if (!start)
            return;
        if (done == 0)
            *to++ = '"';
        while (done < end) {
            while (end - done < SHORT && done < end && slab_is_plain(text[done], '\\'))
                *to++ = text[done++];
            if (done == end)
                break;
            size_t plain = verbatim_length(text + done, end - done, style & SLAB_JSON_ASCII);
            to = mempcpy(to, text + done, plain);
            if ((done += plain) == end)
                break;
            uint32_t code_point;
            done += slab_take_character(text + done, size - done, &code_point);
            to = put_character(to, code_point, style & SLAB_JSON_ASCII);
        }
        if (done == size)
            *to++ = '"';
        slab_chain_commit(out, (size_t)(to - start));
    } while (done < size);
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
