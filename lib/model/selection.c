/* The parsers of `rows`, `select`, `part` and `key`. */
#include "model/selection.h"

#include "base/checked.h"
#include "model/format.h"
#include "slab/parameter.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *name, *text; /* the parameter, for messages */
    const char *at, *end;
    const slab_shape *shape;
    slab_error *err;
} parser;

typedef struct {
    bool present, negative;
    uint64_t magnitude; /* saturated */
} integer;

static void skip_spaces(parser *p)
{
    while (p->at < p->end && *p->at == ' ')
        p->at++;
}

static bool accept(parser *p, const char *token)
{
    skip_spaces(p);
    size_t length = strlen(token);
    if ((size_t)(p->end - p->at) < length || memcmp(p->at, token, length) != 0)
        return false;
    p->at += length;
    return true;
}

static bool at_end(parser *p)
{
    skip_spaces(p);
    return p->at == p->end;
}

static integer read_integer(parser *p)
{
    skip_spaces(p);
    integer value = {.negative = *p->at == '-'}; /* no digit or sign follows the end */
    const char *digits = p->at + value.negative;
    const char *at = slab_read_digits(digits, &value.magnitude);
    value.present = at > digits;
    value.negative &= value.magnitude != 0;
    if (value.present)
        p->at = at;
    return value;
}

/* Fails with the problem, the parameter before it and the dataset's shape after it. */
static slab_status refuse(const parser *p, const char *problem)
{
    char shape[200] = "";
    size_t used = 0;
    for (unsigned i = 0; i < p->shape->rank && used < sizeof shape; i++)
        used += (size_t)snprintf(shape + used, sizeof shape - used, "%s%" PRIu64, i ? ", " : "",
                                 p->shape->dims[i]);
    return slab_fail(p->err, SLAB_INVALID, "%s=%.80s: %s; the shape is [%s]", p->name, p->text,
                     problem, shape);
}

static slab_status refuse_syntax(const parser *p)
{
    return refuse(p, "expected indexes or slices between commas, such as 7, 10:20 or 0:100:2");
}

static slab_status refuse_rowless(const parser *p)
{
    return slab_fail(p->err, SLAB_INVALID, "%s=%.80s: a %s has no rows; use format= alone", p->name,
                     p->text, p->shape->null ? "null dataspace" : "scalar");
}

static uint64_t clamp(integer bound, uint64_t absent, uint64_t length)
{
    if (!bound.present)
        return absent;
    uint64_t magnitude = slab_min(bound.magnitude, length);
    return bound.negative ? length - magnitude : magnitude;
}

/* One index or Python slice of an axis. */
static slab_status read_item(parser *p, uint64_t length, slab_slice *out, bool *is_index)
{
    integer first = read_integer(p);
    uint64_t start = clamp(first, 0, length);
    *is_index = !accept(p, ":");
    if (*is_index) {
        if (!first.present)
            return refuse_syntax(p);
        if (first.magnitude - first.negative >= length)
            return refuse(p, "an index is out of range");
        *out = (slab_slice){.start = start, .step = 1, .count = 1};
        return SLAB_OK;
    }
    uint64_t stop = clamp(read_integer(p), length, length);
    integer step = accept(p, ":") ? read_integer(p) : (integer){};
    if (step.present && (step.negative || step.magnitude == 0))
        return refuse(p, "a step must be 1 or more");
    *out = (slab_slice){.start = start, .step = step.present ? step.magnitude : 1, .count = length};
    out->count = slab_slice_below(out, stop);
    if (out->count < 2)
        out->step = 1;
    return SLAB_OK;
}

static slab_status read_axis(parser *p, unsigned axis, slab_selection *out)
{
    bool is_index;
    SLAB_TRY(read_item(p, p->shape->dims[axis], &out->box.axes[axis], &is_index));
    out->dropped |= (uint32_t)is_index << axis;
    return SLAB_OK;
}

/* The items from here on; a last comma does not start one. */
static size_t count_items(const parser *p)
{
    size_t count = 0;
    bool open = false;
    for (const char *at = p->at; at < p->end; at++) {
        count += *at == ',';
        open = *at == ' ' ? open : *at != ',';
    }
    return count + open;
}

static slab_status end_item(parser *p)
{
    return accept(p, ",") || at_end(p) ? SLAB_OK : refuse_syntax(p);
}

static slab_status parse_select(parser *p, slab_selection *out)
{
    unsigned axis = 0, rank = p->shape->rank;
    bool elided = false;
    while (!at_end(p)) {
        if (accept(p, "...")) {
            if (elided)
                return refuse(p, "only one ... is allowed");
            elided = true;
            SLAB_TRY(end_item(p));
            axis = (unsigned)slab_max(axis, rank - slab_min(count_items(p), rank));
            continue;
        }
        if (axis == rank)
            return refuse(p, "there are more indexes than axes");
        SLAB_TRY(read_axis(p, axis++, out));
        SLAB_TRY(end_item(p));
    }
    return SLAB_OK;
}

/* Rows that continue the previous item join it, so that they are read together. */
static void append_rows(slab_selection *out, slab_slice rows)
{
    slab_slice *last = &out->rows[out->row_count ? out->row_count - 1 : 0];
    if (out->row_count && last->step == 1 && rows.step == 1 &&
        last->start + last->count == rows.start)
        last->count += rows.count;
    else
        out->rows[out->row_count++] = rows;
    out->box.axes[0].count = slab_saturated_sum(out->box.axes[0].count, rows.count);
}

static slab_status parse_rows(parser *p, const slab_limits *limits, slab_selection *out)
{
    if (at_end(p))
        return SLAB_OK;
    if (p->shape->rank == 0)
        return accept(p, ":") && at_end(p) ? SLAB_OK : refuse_rowless(p);
    if (!memchr(p->at, ',', (size_t)(p->end - p->at))) {
        SLAB_TRY(read_axis(p, 0, out));
        return end_item(p);
    }
    size_t items = count_items(p);
    if (items > limits->row_items)
        return slab_fail(p->err, SLAB_LIMIT,
                         "rows lists %zu items, over the limit of %" PRIu64
                         "; split the request, or use slices",
                         items, limits->row_items);
    out->rows = calloc(items + 1, sizeof *out->rows);
    if (!out->rows)
        return slab_no_memory(p->err);
    out->row_count = out->box.axes[0].count = 0;
    while (!at_end(p)) {
        slab_slice rows;
        bool is_index;
        SLAB_TRY(read_item(p, p->shape->dims[0], &rows, &is_index));
        SLAB_TRY(end_item(p));
        append_rows(out, rows);
    }
    return SLAB_OK;
}

static slab_status parse_part(parser *p, const slab_node *dataset, slab_selection *out)
{
    integer index = read_integer(p);
    integer parts = accept(p, "/") ? read_integer(p) : (integer){};
    if (!index.present || index.negative || parts.negative || index.magnitude >= parts.magnitude ||
        parts.magnitude > INT64_MAX || !at_end(p))
        return refuse(p, "expected i/N with i from 0 to N-1, such as 0/8");
    if (p->shape->rank == 0)
        return refuse_rowless(p);
    uint64_t first = slab_fraction(index.magnitude, p->shape->dims[0], parts.magnitude);
    uint64_t end = slab_fraction(index.magnitude + 1, p->shape->dims[0], parts.magnitude);
    const slab_format *format = dataset->file->format;
    if (format->part)
        SLAB_TRY(format->part(dataset, index.magnitude, parts.magnitude, &first, &end, p->err));
    out->box.axes[0] = (slab_slice){.start = first, .step = 1, .count = end - first};
    return SLAB_OK;
}

static slab_status parse_key(const slab_node *dataset, const char *key, slab_selection *out,
                             slab_error *err)
{
    if (!dataset->file->format->key)
        return slab_fail(err, SLAB_INVALID, "key= is for RecordIO files; use rows=");
    out->box.axes[0] = (slab_slice){.step = 1, .count = 1};
    out->dropped = 1;
    return dataset->file->format->key(dataset, key, &out->box.axes[0].start, err);
}

/* A parser over the text, without the brackets that may enclose it. */
static parser parser_for(const char *name, const char *text, const slab_shape *shape,
                         slab_error *err)
{
    parser p = {name, text, text, text + strlen(text), shape, err};
    skip_spaces(&p);
    while (p.end > p.at && p.end[-1] == ' ')
        p.end--;
    if (p.end - p.at >= 2 &&
        ((*p.at == '[' && p.end[-1] == ']') || (*p.at == '(' && p.end[-1] == ')'))) {
        p.at++;
        p.end--;
    }
    return p;
}

/* Narrows `out`, which starts as the whole. */
static slab_status parse(const slab_node *dataset, const slab_query *query, slab_selection *out,
                         slab_error *err)
{
    if (!!query->rows + !!query->key + !!query->select + !!query->part > 1)
        return slab_fail(err, SLAB_INVALID,
                         "rows, key, select and part exclude each other; give one of them");
    if (query->rows) {
        parser p = parser_for("rows", query->rows, &out->shape, err);
        return parse_rows(&p, &dataset->file->options->limits, out);
    }
    if (query->select) {
        parser p =
            parser_for(query->h5grove ? "selection" : "select", query->select, &out->shape, err);
        return parse_select(&p, out);
    }
    if (query->part) {
        parser p = parser_for("part", query->part, &out->shape, err);
        return parse_part(&p, dataset, out);
    }
    return query->key ? parse_key(dataset, query->key, out, err) : SLAB_OK;
}

/* Refuses a query that depends on rows that damage may hide. On an endless axis such a query, be it
 * open-ended or counted from the end, reaches past the sound rows. */
static slab_status refuse_hidden_rows(const slab_node *dataset, const slab_query *query,
                                      slab_error *err)
{
    const slab_object *object = dataset->object;
    slab_shape endless = object->shape;
    endless.dims[0] = INT64_MAX;
    slab_selection wanted;
    slab_selection_whole(&endless, &wanted);
    slab_status status = parse(dataset, query, &wanted, err);
    for (size_t i = 0; status == SLAB_OK && i < wanted.row_count; i++) {
        const slab_slice *rows = wanted.rows ? &wanted.rows[i] : &wanted.box.axes[0];
        if (slab_slice_below(rows, object->shape.dims[0]) < rows->count)
            status = slab_fail(err, SLAB_CORRUPT, "%s", object->notice);
    }
    slab_selection_clear(&wanted);
    return status == SLAB_INVALID ? SLAB_OK : status; /* to be reported with the known shape */
}

slab_status slab_selection_parse(const slab_node *dataset, const slab_query *query,
                                 slab_selection *out, slab_error *err)
{
    slab_selection_whole(&dataset->object->shape, out);
    if (dataset->object->cut_short)
        SLAB_TRY(refuse_hidden_rows(dataset, query, err));
    slab_status status = parse(dataset, query, out, err);
    out->shape.rank = 0;
    for (unsigned i = 0; i < out->box.rank; i++)
        if (!(out->dropped >> i & 1))
            out->shape.dims[out->shape.rank++] = out->box.axes[i].count;
    out->count = slab_shape_count(&out->shape);
    if (status == SLAB_OK && out->count > INT64_MAX)
        status = slab_fail(err, SLAB_LIMIT, "the selection has over 2^63 elements; select fewer");
    if (status != SLAB_OK)
        slab_selection_clear(out);
    return status;
}
