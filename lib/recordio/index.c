/* Parsing an index. */
#include "recordio/index.h"

#include "base/checked.h"
#include "slab/effort.h"
#include "slab/recordio.h"

#include <inttypes.h>
#include <stdlib.h>

enum { NANOSECONDS_PER_BYTE = 2, SAFE_DIGITS = 19, RADIX_BITS = 11, RADIX = 1 << RADIX_BITS };

typedef struct {
    slab_index *index;
    slab_window *records;
    size_t capacity;
    uint64_t line;
    bool after_return; /* the last line ended with CR, so an LF now ends no other */
    bool misfit;       /* a key is not of the kind that is being tried */
} index_parser;

bool slab_record_index_path(const char *path, char *out, size_t capacity)
{
    static const char extension[] = ".idx";
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    /* Numbered shards, such as train.001 and train.002, must not share an index. */
    bool replace =
        dot && dot != name && strcmp(dot, extension) != 0 && dot[1 + strspn(dot + 1, "0123456789")];
    size_t stem = replace ? (size_t)(dot - path) : strlen(path);
    if (stem + sizeof extension > capacity)
        return false;
    memcpy(mempcpy(out, path, stem), extension, sizeof extension);
    return true;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

/* The end of the digits at `at`. Their value wraps if there are more than SAFE_DIGITS. */
static inline const char *read_digits(const char *at, const char *end, uint64_t *out)
{
    uint64_t value = 0;
    for (; at < end && (uint8_t)(*at - '0') < 10; at++)
        value = value * 10 + (uint8_t)(*at - '0');
    *out = value;
    return at;
}

static bool parse_decimal(const char *text, size_t size, uint64_t *out)
{
    static const char largest[] = "18446744073709551615";
    bool fits =
        size <= SAFE_DIGITS || (size == strlen(largest) && memcmp(text, largest, size) <= 0);
    return size && fits && read_digits(text, text + size, out) == text + size;
}

bool slab_key_number(slab_key_kind kind, const char *text, size_t size, uint64_t *out)
{
    bool negative = kind == SLAB_SIGNED_KEYS && size > 0 && text[0] == '-';
    uint64_t magnitude;
    if (!parse_decimal(text + negative, size - negative, &magnitude))
        return false;
    if (text[negative] == '0' && size > 1)
        return false;
    *out = negative ? -magnitude : magnitude;
    return kind == SLAB_UNSIGNED_KEYS || magnitude - negative <= INT64_MAX;
}

static inline slab_status add_entry(index_parser *parser, slab_index_entry entry, slab_error *err)
{
    slab_index *index = parser->index;
    if (parser->line > UINT32_MAX)
        return slab_fail(err, SLAB_LIMIT, "an index may have at most 2^32 - 1 lines");
    if (index->count == parser->capacity &&
        !slab_array_reserve(&index->entries, &parser->capacity, index->count, sizeof entry))
        return slab_no_memory(err);
    entry.line = (uint32_t)parser->line;
    index->entries[index->count++] = entry;
    return SLAB_OK;
}

static slab_status add_keyed(index_parser *parser, const char *key, size_t size, uint64_t offset,
                             slab_error *err)
{
    slab_index_entry entry = {.offset = offset};
    uint64_t number;
    if (parser->index->keys == SLAB_TEXT_KEYS) {
        entry.key.text = slab_arena_copy(&parser->index->text, key, size);
        if (!entry.key.text)
            return slab_no_memory(err);
    } else if (slab_key_number(parser->index->keys, key, size, &number)) {
        entry.key.number = number;
    } else {
        parser->misfit = true;
        return SLAB_OK;
    }
    return add_entry(parser, entry, err);
}

static slab_status malformed(const index_parser *parser, slab_error *err)
{
    return slab_fail(err, SLAB_CORRUPT, "line %" PRIu64 " is not a key, a tab and a byte offset",
                     parser->line);
}

static const char *trim_end(const char *start, const char *end)
{
    while (end > start && is_blank(end[-1]))
        end--;
    return end;
}

/* Spaces may stand for the tab. The key then cannot hold any, or a line of three columns would
 * pass for a key and the wrong offset. */
static bool split_line(const char *start, const char *end, size_t *key_size, uint64_t *offset)
{
    const char *digits = end;
    while (digits > start && !is_blank(digits[-1]))
        digits--;
    if (digits <= start)
        return false;
    *key_size = (size_t)(trim_end(start, digits) - start);
    bool has_tab = memchr(start, '\t', (size_t)(digits - start));
    return !memchr(start, has_tab ? '\t' : ' ', *key_size) && !memchr(start, '\0', *key_size) &&
           parse_decimal(digits, (size_t)(end - digits), offset);
}

/* Whether the text could be the start of a key like those before it. */
static bool is_lone_key(const slab_index *index, const char *text, size_t size)
{
    uint64_t number;
    if (index->keys == SLAB_TEXT_KEYS)
        return !memchr(text, '\t', size);
    size_t sign = text[0] == '-';
    return size == sign || parse_decimal(text + sign, size - sign, &number);
}

/* A line that is not `ended` stops with the file, perhaps because its writer is not done. */
static slab_status parse_line(index_parser *parser, const char *start, const char *end, bool ended,
                              slab_error *err)
{
    while (start < end && is_blank(*start))
        start++;
    end = trim_end(start, end);
    if (start == end)
        return SLAB_OK;
    size_t key_size;
    uint64_t offset;
    bool valid = split_line(start, end, &key_size, &offset);
    bool cut = !ended && !valid && is_lone_key(parser->index, start, (size_t)(end - start));
    if (!ended && valid)
        SLAB_TRY(slab_index_offset_is_cut(parser->index, parser->records, offset, &cut, err));
    if (cut) {
        parser->index->cut_line = parser->line;
        return SLAB_OK;
    }
    return valid ? add_keyed(parser, start, key_size, offset, err) : malformed(parser, err);
}

/* The end of the line, if it is just two plain numbers, as nearly every line is. Else NULL. */
static inline const char *match_usual_line(const char *at, const char *end, slab_index_entry *out)
{
    uint64_t key, offset;
    const char *gap = read_digits(at, end, &key);
    if (gap == at || gap - at >= SAFE_DIGITS || (*at == '0' && gap - at > 1) || gap == end ||
        !is_blank(*gap))
        return NULL;
    const char *stop = read_digits(gap + 1, end, &offset);
    if (stop == gap + 1 || stop - gap > SAFE_DIGITS || stop == end || !is_line_end(*stop))
        return NULL;
    *out = (slab_index_entry){.offset = offset, .key.number = key};
    return stop;
}

/* Parses the line at `*at` and moves past it. Stays put if its end has not been read yet. */
static inline slab_status take_line(index_parser *parser, const char **at, const char *end,
                                    bool file_ends, slab_error *err)
{
    slab_index_entry entry;
    bool numbers = parser->index->keys != SLAB_TEXT_KEYS;
    const char *stop = numbers ? match_usual_line(*at, end, &entry) : NULL;
    if (stop) {
        SLAB_TRY(add_entry(parser, entry, err));
    } else {
        for (stop = *at; stop < end && !is_line_end(*stop);)
            stop++;
        if (stop == end && !file_ends)
            return SLAB_OK;
        SLAB_TRY(parse_line(parser, *at, stop, stop < end, err));
    }
    parser->line += !(parser->after_return && stop == *at && *stop == '\n');
    parser->after_return = stop < end && *stop == '\r';
    *at = stop + (stop < end);
    return SLAB_OK;
}

/* Parses the whole lines of one window's worth of text, and moves `position` past them. */
static slab_status parse_piece(index_parser *parser, slab_window *window, uint64_t *position,
                               slab_error *err)
{
    uint64_t left = window->source->size - *position;
    size_t size = slab_min(left, SLAB_WINDOW_MOST);
    const uint8_t *bytes;
    SLAB_TRY(slab_window_view(window, *position, size, &bytes, err));
    const char *start = (const char *)bytes, *at = start, *before = NULL;
    if (*position == 0 && size >= 2 && (!memcmp(at, "\xff\xfe", 2) || !memcmp(at, "\xfe\xff", 2)))
        return slab_fail(err, SLAB_CORRUPT, "line 1 is UTF-16, not UTF-8");
    if (*position == 0 && size >= 3 && !memcmp(at, "\xef\xbb\xbf", 3))
        at += 3;
    while (at != before && at < start + size && !parser->misfit) {
        before = at;
        SLAB_TRY(take_line(parser, &at, start + size, size == left, err));
    }
    *position += (uint64_t)(at - start);
    return at == start ? malformed(parser, err) : SLAB_OK;
}

static slab_status parse_file(slab_session *session, const slab_source *source,
                              index_parser *parser, slab_error *err)
{
    slab_window window = {.source = source};
    slab_status status = SLAB_OK;
    for (uint64_t position = 0; status == SLAB_OK && position < source->size && !parser->misfit;) {
        status = slab_session_check(session, err);
        if (status == SLAB_OK)
            status = parse_piece(parser, &window, &position, err);
    }
    slab_window_clear(&window);
    return status;
}

/* One stable pass of a radix sort by offset. */
static void distribute(const slab_index_entry *from, slab_index_entry *to, size_t count,
                       unsigned shift)
{
    size_t places[RADIX + 1] = {};
    for (size_t i = 0; i < count; i++)
        places[(from[i].offset >> shift) % RADIX + 1]++;
    for (size_t digit = 1; digit < RADIX; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[places[(from[i].offset >> shift) % RADIX]++] = from[i];
}

/* From sorted entries, puts the last for each offset first, and the others behind those. */
static size_t separate_repeats(const slab_index_entry *from, slab_index_entry *to, size_t count)
{
    size_t records = 0, repeats = 0;
    for (size_t i = 0; i < count; i++) {
        bool repeated = i + 1 < count && from[i + 1].offset == from[i].offset;
        to[repeated ? count - ++repeats : records++] = from[i];
    }
    return records;
}

static slab_status put_in_file_order(slab_index *index, slab_error *err)
{
    size_t count = index->records = index->count;
    uint64_t varying_bits = 0;
    bool rising = true;
    for (size_t i = 1; i < count; i++) {
        rising &= index->entries[i - 1].offset < index->entries[i].offset;
        varying_bits |= index->entries[i - 1].offset ^ index->entries[i].offset;
    }
    if (rising)
        return SLAB_OK;

    slab_index_entry *from = index->entries, *to = calloc(count, sizeof *to);
    if (!to)
        return slab_no_memory(err);
    for (unsigned shift = 0; shift < 64 && varying_bits >> shift; shift += RADIX_BITS) {
        distribute(from, to, count, shift);
        slab_index_entry *sorted = to;
        to = from;
        from = sorted;
    }
    index->records = separate_repeats(from, to, count);
    index->entries = to;
    free(from);
    return SLAB_OK;
}

slab_status slab_index_read(slab_session *session, const slab_source *source, slab_window *records,
                            slab_index *out, slab_error *err)
{
    SLAB_TRY(slab_effort_expect(slab_saturated_product(source->size, NANOSECONDS_PER_BYTE), err));
    index_parser parser = {.misfit = true};
    for (slab_key_kind keys = SLAB_UNSIGNED_KEYS; parser.misfit; keys++) {
        parser = (index_parser){
            .index = out, .records = records, .capacity = parser.capacity, .line = 1};
        out->keys = keys;
        out->count = 0;
        SLAB_TRY(parse_file(session, source, &parser, err));
    }
    return put_in_file_order(out, err);
}

void slab_index_clear(slab_index *index)
{
    free(index->entries);
    free(atomic_load(&index->slots));
    slab_arena_clear(&index->text);
    *index = (slab_index){};
}
