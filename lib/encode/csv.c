/* format=csv: RFC 4180 in UTF-8. A compound, complex number or array spreads over columns, named
 * by the path to each: position.x, z.r, samples.0. A sequence is one cell that holds its JSON. */
#include "base/checked.h"
#include "encode/json_value.h"
#include "encode/plain.h"
#include "slab/effort.h"
#include "slab/json.h"
#include "slab/parameter.h"

enum { LONGEST_HEADER = 16 << 20, COLUMN_NANOSECONDS = 100 };

static const slab_notation plain_notation = {SLAB_NAME("NaN"), SLAB_NAME("Infinity"),
                                             SLAB_NAME("-Infinity"), .row_break = "\r\n"};
static const slab_notation truth_notation = {.truth = true, .row_break = "\r\n"};
/* What numpy.savetxt writes, but for its needless digits. */
static const slab_notation h5grove_notation = {SLAB_NAME("nan"), SLAB_NAME("inf"),
                                               SLAB_NAME("-inf"), .widen = true, .row_break = "\n"};

enum {
    ESCAPE = 1 << 0, /* keep spreadsheets from running text as a formula */
    ONE_COLUMN = 1 << 1,
    H5GROVE = 1 << 2,
};

typedef struct {
    slab_ref ref;
    slab_text_plan plan;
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
    uint8_t found = 0;
    for (const uint8_t *at = text.bytes; at < text.bytes + text.size; at++)
        found |= (*at == ',') | (*at == '"') | (*at == '\r') | (*at == '\n');
    return found;
}

static size_t plain_length(const uint8_t *bytes, size_t size, char special)
{
    return slab_take_plain(NULL, bytes, size, size, special);
}

static void put_characters(slab_chain *out, slab_bytes text)
{
    for (size_t done = 0; done < text.size;) {
        size_t start = done;
        for (size_t wide = 1; wide; done += wide) {
            done += plain_length(text.bytes + done, text.size - done, '"');
            wide = slab_wide_length(text, done, text.size);
        }
        slab_chain_write(out, text.bytes + start, done - start);
        if (done == text.size)
            break;
        uint32_t code_point;
        uint8_t encoded[4];
        done += slab_take_character(text.bytes + done, text.size - done, &code_point);
        slab_chain_write(out, encoded, (size_t)(slab_put_utf8(encoded, code_point) - encoded));
        if (code_point == '"')
            slab_put_char(out, '"');
    }
}

static void put_text(slab_chain *out, unsigned style, slab_bytes text)
{
    size_t plain = plain_length(text.bytes, text.size, ',');
    /* Readers skip a line that is empty or all spaces. */
    bool quoted = (style & ONE_COLUMN && (text.size == 0 || text.bytes[0] <= ' ')) ||
                  has_delimiter((slab_bytes){text.bytes + plain, text.size - plain});
    if (quoted)
        slab_put_char(out, '"');
    if (style & ESCAPE && is_formula(text))
        slab_put_char(out, '\'');
    slab_chain_write(out, text.bytes, plain);
    put_characters(out, (slab_bytes){text.bytes + plain, text.size - plain});
    if (quoted)
        slab_put_char(out, '"');
}

/* Makes a cell of `text`, and clears it. */
static void put_gathered(slab_chain *out, unsigned style, slab_chain *text)
{
    const uint8_t *bytes = slab_chain_flatten(text);
    if (bytes)
        put_text(out, style, (slab_bytes){bytes, text->length});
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

static const uint8_t *write_text(slab_chain *out, const slab_text_plan *plan, const uint8_t *from)
{
    slab_bytes text = slab_take_content(plan->type, &from);
    put_text(out, plan->style, plan->type->kind == SLAB_REFERENCE ? bare_reference(text) : text);
    return from;
}

static const uint8_t *write_opaque(slab_chain *out, const slab_text_plan *plan, const uint8_t *from)
{
    slab_chain text = {};
    slab_put_base64(&text, slab_take_content(plan->type, &from));
    put_gathered(out, plan->style, &text);
    return from;
}

/* As JSON, whose plan is in `parts`. */
static const uint8_t *write_sequence(slab_chain *out, const slab_text_plan *plan,
                                     const uint8_t *from)
{
    slab_chain text = {};
    from = plan->parts->write(&text, plan->parts, from);
    put_gathered(out, plan->style, &text);
    return from;
}

/* Columns */

/* `count` values from `column` of a row of `width`, with what parts them. */
static const uint8_t *write_rows(slab_chain *out, const slab_text_plan *plan, const uint8_t *from,
                                 uint64_t count, uint64_t column, uint64_t width)
{
    const char *row_break = plan->notation->row_break;
    if (plan->write == slab_write_number) {
        slab_print_numbers(out, plan->type->number, from, count, column, width, plan->notation);
        return from + count * plan->type->size;
    }
    if (width == 1)
        return slab_write_values(out, plan, from, count, row_break);
    for (; count > width - column; count -= width - column, column = 0) {
        from = slab_write_values(out, plan, from, width - column, ",");
        slab_chain_text(out, row_break);
    }
    return slab_write_values(out, plan, from, count, ",");
}

static const uint8_t *write_array(slab_chain *out, const slab_text_plan *plan, const uint8_t *from)
{
    return write_rows(out, plan->parts, from, plan->type->count, 0, UINT64_MAX);
}

static void put_lead(slab_chain *out, const slab_text_plan *plan, size_t index)
{
    if (index > 0 && index < slab_count_parts(plan->type))
        slab_put_char(out, ',');
}

static bool prepare(slab_text_plan *plan, const slab_type *type, unsigned style, slab_arena *arena)
{
    *plan = (slab_text_plan){.type = type,
                             .style = style,
                             .notation = style & H5GROVE ? &h5grove_notation : &plain_notation};
    switch (type->kind) {
    case SLAB_COMPOUND:
    case SLAB_COMPLEX:
        return slab_prepare_members(plan, prepare, put_lead, arena);
    case SLAB_ARRAY:
        if (slab_is_vector(plan))
            return slab_prepare_members(plan, prepare, put_lead, arena);
        plan->write = write_array;
        return slab_prepare_base(plan, prepare, arena);
    case SLAB_STRING:
    case SLAB_REFERENCE:
        plan->write = write_text;
        return true;
    case SLAB_OPAQUE:
        plan->write = write_opaque;
        return true;
    case SLAB_SEQUENCE:
        plan->write = write_sequence;
        plan->parts = slab_arena_alloc(arena, 1, sizeof *plan->parts);
        return plan->parts && slab_json_prepare(plan->parts, type, style & SLAB_TEXT_NESTED, arena);
    default:
        plan->write = slab_write_number;
        if (type->boolean && !(style & H5GROVE))
            plan->notation = &truth_notation;
        return true;
    }
}

static bool is_one_column(const slab_type *type)
{
    while (slab_count_parts(type) == 1)
        type = slab_part_type(type, 0);
    return slab_count_parts(type) == 0;
}

/* The header row */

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
    for (size_t i = 0; i < slab_count_parts(type); i++) {
        if (i)
            slab_put_char(out, ',');
        SLAB_TRY(
            put_names(out, table, slab_part_type(type, i), &(column_path){outer, type, i}, err));
    }
    if (slab_count_parts(type) == 0 && outer) {
        slab_chain name = {};
        put_path(&name, outer);
        put_gathered(out, table->plan.style, &name);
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
    slab_chain names = {};
    slab_status status =
        put_names(&names, table, info->shape.rank == 2 ? &row : row.base, NULL, err);
    slab_chain_text(&names, table->plan.notation->row_break);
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
    table->width = info->shape.rank == 2 ? info->shape.dims[1] : 1;
    unsigned style = (query->escape ? 0 : ESCAPE) | (query->h5grove ? H5GROVE : 0) |
                     (table->width == 1 && is_one_column(info->type) ? ONE_COLUMN : 0);
    if (!prepare(&table->plan, info->type, style, slab_shared_arena(table)))
        return slab_no_memory(err);
    slab_open_text(encoding, "text/csv; charset=utf-8");
    bool named =
        slab_count_parts(slab_array_element(info->type)) && table->width && !query->h5grove;
    return named ? make_header(table, info, err) : SLAB_OK;
}

static void begin_csv(slab_encoding *encoding, slab_chain *out)
{
    const csv_table *table = encoding->state;
    slab_chain_write(out, table->header.bytes, table->header.size);
}

static void write_elements(const slab_encoding *encoding, const uint8_t *from, uint64_t position,
                           uint64_t count, slab_chain *out)
{
    const csv_table *table = encoding->state;
    write_rows(out, &table->plan, from, count, position % table->width, table->width);
    slab_chain_text(out, (position + count) % table->width ? "," : table->plan.notation->row_break);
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
