/* format=csv: RFC 4180 in UTF-8. A compound, complex number or array spreads over columns, named
 * by the path to each: position.x, z.r, samples.0. A sequence is one cell that holds its JSON. */
#include "base/arena.h"
#include "base/checked.h"
#include "encode/dtype.h"
#include "encode/number.h"
#include "encode/text.h"
#include "slab/effort.h"
#include "slab/json.h"
#include "slab/parameter.h"

enum { LONGEST_HEADER = 16 << 20, COLUMN_NANOSECONDS = 100 };

static const slab_notation plain_notation = {"NaN", "Infinity", "-Infinity", false, "\r\n"};
/* What numpy.savetxt writes, but for its needless digits. */
static const slab_notation h5grove_notation = {"nan", "inf", "-inf", true, "\n"};

typedef struct {
    slab_ref ref;
    const slab_notation *notation;
    bool escape;      /* keep spreadsheets from running text as a formula */
    bool truth_words; /* booleans are true and false, not 1 and 0 */
    bool one_column;
    uint64_t width; /* elements in a row */
    slab_bytes header;
} csv_table;

/* Cells */

static bool is_formula(slab_bytes text)
{
    return text.size && text.bytes[0] && strchr("=+-@\t\r", text.bytes[0]);
}

static bool has_delimiter(slab_bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.bytes[i] && strchr(",\"\r\n", text.bytes[i]))
            return true;
    return false;
}

static void put_characters(slab_chain *out, slab_bytes text)
{
    for (size_t done = 0; done < text.size;) {
        size_t plain = slab_plain_length(text.bytes + done, text.size - done, '"');
        slab_chain_write(out, text.bytes + done, plain);
        if ((done += plain) == text.size)
            break;
        uint32_t code_point;
        uint8_t encoded[4];
        done += slab_take_character(text.bytes + done, text.size - done, &code_point);
        slab_chain_write(out, encoded, (size_t)(slab_put_utf8(encoded, code_point) - encoded));
        if (code_point == '"')
            slab_put_char(out, '"');
    }
}

static void put_text(slab_chain *out, const csv_table *table, slab_bytes text)
{
    size_t plain = slab_plain_length(text.bytes, text.size, ',');
    /* Readers skip a line that is empty or all spaces. */
    bool quoted = (table->one_column && (text.size == 0 || text.bytes[0] <= ' ')) ||
                  has_delimiter((slab_bytes){text.bytes + plain, text.size - plain});
    if (quoted)
        slab_put_char(out, '"');
    if (table->escape && is_formula(text))
        slab_put_char(out, '\'');
    slab_chain_write(out, text.bytes, plain);
    put_characters(out, (slab_bytes){text.bytes + plain, text.size - plain});
    if (quoted)
        slab_put_char(out, '"');
}

/* Makes a cell of `text`, and clears it. */
static void put_gathered(slab_chain *out, const csv_table *table, slab_chain *text)
{
    const uint8_t *bytes = slab_chain_flatten(text);
    if (bytes)
        put_text(out, table, (slab_bytes){bytes, text->length});
    else
        out->failed = true;
    slab_chain_clear(text);
}

/* A reference's JSON as the bare path, where it is a string without escapes; null as nothing. */
static slab_bytes bare_reference(slab_bytes json)
{
    if (json.size == 0 || json.bytes[0] == 'n')
        return (slab_bytes){json.bytes, 0};
    if (json.bytes[0] == '"' && !memchr(json.bytes, '\\', json.size))
        return (slab_bytes){json.bytes + 1, json.size - 2};
    return json;
}

static const uint8_t *put_content(slab_chain *out, const csv_table *table, const slab_type *type,
                                  const uint8_t *from)
{
    const uint8_t *next = from;
    slab_bytes content = slab_take_content(type, &next);
    if (type->kind == SLAB_STRING || type->kind == SLAB_REFERENCE) {
        put_text(out, table, type->kind == SLAB_STRING ? content : bare_reference(content));
        return next;
    }
    slab_chain text = {0};
    if (type->kind == SLAB_OPAQUE)
        slab_put_base64(&text, content);
    else
        slab_json_values(&text, type, NULL, from, SLAB_JSON_PLAIN);
    put_gathered(out, table, &text);
    return next;
}

/* Columns */

/* How many parts a value spreads into; 0 if it is one cell. */
static size_t count_parts(const slab_type *type)
{
    if (type->kind == SLAB_COMPOUND || type->kind == SLAB_ARRAY)
        return type->count;
    return type->kind == SLAB_COMPLEX ? 2 : 0;
}

static const slab_type *part_type(const slab_type *type, size_t index)
{
    return type->kind == SLAB_COMPOUND ? type->members[index].type : type->base;
}

static bool is_one_column(const slab_type *type)
{
    while (count_parts(type) == 1)
        type = part_type(type, 0);
    return count_parts(type) == 0;
}

/* Writes the cells of one value, and returns the address of the next. */
static const uint8_t *put_cells(slab_chain *out, const csv_table *table, const slab_type *type,
                                const uint8_t *from)
{
    if (type->boolean && table->truth_words) {
        slab_put_boolean(out, from, type->size);
        return from + type->size;
    }
    if (type->number) {
        slab_print_number(out, type->number, from, table->notation);
        return from + type->size;
    }
    size_t parts = count_parts(type);
    for (size_t i = 0; i < parts; i++) {
        if (i)
            slab_put_char(out, ',');
        from = put_cells(out, table, part_type(type, i), from);
    }
    return parts ? from : put_content(out, table, type, from);
}

/* Part `index` of `type`, which `outer` leads to. */
typedef struct column_path {
    const struct column_path *outer;
    const slab_type *type;
    size_t index;
} column_path;

static void put_path(slab_chain *out, const column_path *path)
{
    if (path->outer) {
        put_path(out, path->outer);
        slab_put_char(out, '.');
    }
    if (path->type->kind == SLAB_COMPOUND)
        slab_chain_text(out, path->type->members[path->index].name);
    else if (path->type->kind == SLAB_COMPLEX)
        slab_put_char(out, "ri"[path->index]);
    else
        slab_json_uint(out, path->index);
}

static slab_status put_names(slab_chain *out, const csv_table *table, const slab_type *type,
                             const column_path *outer, slab_error *err)
{
    for (size_t i = 0; i < count_parts(type); i++) {
        if (i)
            slab_put_char(out, ',');
        SLAB_TRY(put_names(out, table, part_type(type, i), &(column_path){outer, type, i}, err));
    }
    if (count_parts(type) == 0 && outer) {
        slab_chain name = {0};
        put_path(&name, outer);
        put_gathered(out, table, &name);
        SLAB_TRY(slab_effort_expect(COLUMN_NANOSECONDS, err));
    }
    if (out->length > LONGEST_HEADER)
        return slab_fail(err, SLAB_LIMIT,
                         "the CSV header row would exceed the limit of 16 MiB; select fewer "
                         "columns with fields= or select=, or ask for format=json");
    return slab_chain_status(out, err);
}

/* A row of several compounds is named like an array of them. */
static slab_status make_header(csv_table *table, const slab_stream_info *info, slab_error *err)
{
    slab_type row = {.kind = SLAB_ARRAY, .base = info->type, .count = table->width};
    slab_chain names = {0};
    slab_status status =
        put_names(&names, table, info->shape.rank == 2 ? &row : row.base, NULL, err);
    slab_chain_text(&names, table->notation->row_break);
    uint8_t *bytes =
        names.failed ? NULL : slab_arena_alloc(slab_shared_arena(table), names.length, 1);
    if (bytes)
        table->header = (slab_bytes){bytes, slab_chain_read(&names, bytes, names.length)};
    slab_chain_clear(&names);
    return status == SLAB_OK && !bytes ? slab_no_memory(err) : status;
}

/* The encoder */

static slab_status open_csv(slab_encoding *encoding, slab_error *err)
{
    const slab_stream_info *info = encoding->info;
    const slab_query *query = encoding->query;
    unsigned choice;
    SLAB_TRY(
        slab_parse_choice("escape", query->escape, (const char *[]){"none", NULL}, &choice, err));
    if (info->shape.rank > 2)
        return slab_fail(err, SLAB_UNACCEPTABLE,
                         "csv holds up to 2 axes and the selection has %u; pick indexes with "
                         "select=, or ask for format=json or npy",
                         info->shape.rank);
    csv_table *table = encoding->state = slab_shared_new(sizeof *table);
    if (!table)
        return slab_no_memory(err);
    table->notation = query->h5grove ? &h5grove_notation : &plain_notation;
    table->escape = !query->escape;
    table->truth_words = !query->h5grove;
    table->width = info->shape.rank == 2 ? info->shape.dims[1] : 1;
    table->one_column = table->width == 1 && is_one_column(info->type);
    slab_open_text(encoding, "text/csv; charset=utf-8");
    bool named = count_parts(slab_array_element(info->type)) && table->width && !query->h5grove;
    return named ? make_header(table, info, err) : SLAB_OK;
}

static void begin_csv(slab_encoding *encoding, slab_chain *out)
{
    const csv_table *table = encoding->state;
    slab_chain_write(out, table->header.bytes, table->header.size);
}

/* Returns the column that comes next. */
static uint64_t end_element(slab_chain *out, const csv_table *table, uint64_t column)
{
    if (column + 1 < table->width) {
        slab_put_char(out, ',');
        return column + 1;
    }
    slab_chain_text(out, table->notation->row_break);
    return 0;
}

static void write_elements(const slab_encoding *encoding, const uint8_t *from, uint64_t position,
                           uint64_t count, slab_chain *out)
{
    const csv_table *table = encoding->state;
    const slab_type *type = encoding->info->type;
    uint64_t column = position % table->width;
    if (type->number && !type->boolean) {
        slab_print_numbers(out, type->number, from, count, column, table->width, table->notation);
        end_element(out, table, (position + count - 1) % table->width);
        return;
    }
    while (count--) {
        from = put_cells(out, table, type, from);
        column = end_element(out, table, column);
    }
}

static slab_status write_csv(slab_encoding *encoding, slab_batch *batch, slab_chain *out,
                             slab_error *err)
{
    return slab_write_text(encoding, batch, write_elements, out, err);
}

const slab_encoder slab_csv_encoder = {
    .name = "csv",
    .open = open_csv,
    .begin = begin_csv,
    .write = write_csv,
};
