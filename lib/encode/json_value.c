#include "encode/json_value.h"

#include "base/checked.h"
#include "slab/json.h"

enum {
    SHORTEST_RUN = 4,     /* fewer numbers are quicker one at a time */
    MOST_HOLLOW = 100000, /* empty arrays in one value of a document */
    WITHIN_PARTS = 1 << 8 /* a style of our own: inside a compound or complex number */
};

#define NULL_NAME SLAB_NAME("null")

const slab_notation slab_json_notation = {NULL_NAME, SLAB_NAME("\"Infinity\""),
                                          SLAB_NAME("\"-Infinity\""), .row_break = "],["};
static const slab_notation truth_notation = {.truth = true, .row_break = "],["};
static const slab_notation h5grove_notation = {NULL_NAME, NULL_NAME, NULL_NAME, .row_break = "],["};
/* h5grove turns the parts of a value into Python's floats, which are doubles. */
static const slab_notation h5grove_parts_notation = {NULL_NAME, NULL_NAME, NULL_NAME, .widen = true,
                                                     .row_break = "],["};

static const uint8_t *write_base64(slab_chain *out, const slab_text_plan *plan, const uint8_t *from)
{
    slab_put_char(out, '"');
    slab_put_base64(out, slab_take_content(plan->type, &from));
    slab_put_char(out, '"');
    return from;
}

/* Its content is JSON already. h5grove gives Python's name for it instead. */
static const uint8_t *write_reference(slab_chain *out, const slab_text_plan *plan,
                                      const uint8_t *from)
{
    slab_bytes text = slab_take_content(plan->type, &from);
    if (plan->style & SLAB_JSON_H5GROVE) {
        bool region = plan->type->stored.reference == SLAB_TO_REGION;
        slab_chain_text(out, region ? "\"<HDF5 region reference" : "\"<HDF5 object reference");
        slab_chain_text(out, text.size == 0 || text.bytes[0] == 'n' ? " (null)>\"" : ">\"");
    } else if (text.size) {
        slab_chain_write(out, text.bytes, text.size);
    } else {
        slab_chain_text(out, "null");
    }
    return from;
}

static const uint8_t *write_nested(slab_chain *out, const slab_text_plan *element, unsigned rank,
                                   const uint64_t *dims, uint64_t count, const uint8_t *from)
{
    slab_json_brackets(out, '[', rank);
    from = slab_json_elements(out, element, rank, dims, from, 0, count);
    slab_json_brackets(out, ']', rank);
    return from;
}

static const uint8_t *write_array(slab_chain *out, const slab_text_plan *plan, const uint8_t *from)
{
    const slab_type *type = plan->type;
    return write_nested(out, plan->parts, type->rank, type->dims, type->count, from);
}

static const uint8_t *write_sequence(slab_chain *out, const slab_text_plan *plan,
                                     const uint8_t *from)
{
    const slab_type *base = plan->type->base;
    slab_bytes content = slab_take_content(plan->type, &from);
    uint64_t count = base->size ? content.size / base->size : 0;
    for (size_t at = 0; !base->size && at < content.size; count++)
        at += slab_value_size(base, content.bytes + at);
    write_nested(out, plan->parts, 1, &count, count, content.bytes);
    return from;
}

/* Closes and reopens the axes that end just before element `position`. */
static void put_separator(slab_chain *out, unsigned rank, const uint64_t *dims, uint64_t position)
{
    unsigned ended = 0;
    for (; ended + 1 < rank && position % dims[rank - 1 - ended] == 0; ended++)
        position /= dims[rank - 1 - ended];
    slab_json_brackets(out, ']', ended);
    slab_put_char(out, ',');
    slab_json_brackets(out, '[', ended);
}

static void put_array_lead(slab_chain *out, const slab_text_plan *plan, size_t index)
{
    const slab_type *type = plan->type;
    if (index == 0 || index == type->count)
        slab_json_brackets(out, index ? ']' : '[', type->rank);
    else
        put_separator(out, type->rank, type->dims, index);
}

static void put_lead(slab_chain *out, const slab_text_plan *plan, size_t index)
{
    const slab_type *type = plan->type;
    bool named = !(plan->style & SLAB_JSON_H5GROVE) && !slab_complex_part(type);
    if (index == 0)
        slab_put_char(out, named ? '{' : '[');
    if (index == slab_count_parts(type)) {
        slab_put_char(out, named ? '}' : ']');
        return;
    }
    if (index)
        slab_put_char(out, ',');
    if (named) {
        slab_json_bytes(out, type->members[index].name, strlen(type->members[index].name),
                        plan->style);
        slab_put_char(out, ':');
    }
}

static bool prepare_number(slab_text_plan *plan, slab_arena *arena)
{
    slab_number number = plan->type->number;
    plan->write = slab_write_number;
    plan->notation = &slab_json_notation;
    if (plan->type->boolean)
        plan->notation = &truth_notation;
    else if (plan->style & SLAB_JSON_QUOTE_INT64 && (number == SLAB_I64 || number == SLAB_U64))
        return slab_prepare_quoted(plan, arena);
    else if (plan->style & SLAB_JSON_H5GROVE)
        plan->notation = plan->style & WITHIN_PARTS ? &h5grove_parts_notation : &h5grove_notation;
    return true;
}

bool slab_json_prepare(slab_text_plan *plan, const slab_type *type, unsigned style,
                       slab_arena *arena)
{
    *plan = (slab_text_plan){.type = type, .style = style};
    switch (type->kind) {
    case SLAB_COMPOUND:
    case SLAB_COMPLEX:
        plan->style |= WITHIN_PARTS;
        return slab_prepare_members(plan, slab_json_prepare, put_lead, arena);
    case SLAB_ARRAY:
        if (slab_is_vector(plan))
            return slab_prepare_members(plan, slab_json_prepare, put_array_lead, arena);
        plan->write = write_array;
        return slab_prepare_base(plan, slab_json_prepare, arena);
    case SLAB_SEQUENCE:
        plan->write = write_sequence;
        return slab_prepare_base(plan, slab_json_prepare, arena);
    case SLAB_STRING:
        plan->write = slab_json_write_string;
        return true;
    case SLAB_OPAQUE: /* h5grove takes HDF5's for text */
        plan->write =
            style & SLAB_JSON_H5GROVE && type->size ? slab_json_write_string : write_base64;
        return true;
    case SLAB_REFERENCE:
        plan->write = write_reference;
        return true;
    default:
        return prepare_number(plan, arena);
    }
}

void slab_json_brackets(slab_chain *out, char bracket, unsigned count)
{
    while (count--)
        slab_put_char(out, bracket);
}

const uint8_t *slab_json_elements(slab_chain *out, const slab_text_plan *plan, unsigned rank,
                                  const uint64_t *dims, const uint8_t *from, uint64_t position,
                                  uint64_t count)
{
    /* The number printer breaks rows itself, and so takes a whole plane at once. */
    bool in_bulk = plan->write == slab_write_number && count >= SHORTEST_RUN;
    uint64_t width = rank > 1 ? dims[rank - 1] : UINT64_MAX;
    uint64_t period = !in_bulk ? width : rank > 2 ? width * dims[rank - 2] : UINT64_MAX;
    for (uint64_t end = position + count; position < end;) {
        if (position)
            put_separator(out, rank, dims, position);
        uint64_t run = slab_min(end - position, rank > 1 ? period - position % period : period);
        if (in_bulk) {
            slab_print_numbers(out, plan->type->number, from, run, position % width, width,
                               plan->notation);
            from += run * plan->type->size;
        } else {
            from = slab_write_values(out, plan, from, run, ",");
        }
        position += run;
    }
    return from;
}

uint64_t slab_json_hollow_count(const slab_shape *shape)
{
    uint64_t total = 1, level = 1;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        level = slab_saturated_product(level, shape->dims[axis]);
        total = slab_saturated_sum(total, level);
    }
    return total;
}

/* One of `dims` is zero. */
static void put_hollow(slab_chain *out, const uint64_t *dims)
{
    slab_put_char(out, '[');
    for (uint64_t i = 0; i < dims[0] && !out->failed; i++) {
        if (i)
            slab_put_char(out, ',');
        put_hollow(out, dims + 1);
    }
    slab_put_char(out, ']');
}

void slab_json_hollow(slab_chain *out, const slab_shape *shape)
{
    if (shape->null)
        slab_chain_text(out, "null");
    else
        put_hollow(out, shape->dims);
}

void slab_json_values(slab_chain *out, const slab_type *type, const slab_shape *shape,
                      const uint8_t *bytes, unsigned style)
{
    uint64_t count = shape ? slab_shape_count(shape) : 1;
    if (count == 0) {
        if (slab_json_hollow_count(shape) <= MOST_HOLLOW)
            slab_json_hollow(out, shape);
        else
            slab_chain_text(out, "[]");
        return;
    }
    slab_arena arena = {};
    slab_text_plan plan;
    if (!slab_json_prepare(&plan, type, style, &arena))
        out->failed = true;
    else if (shape)
        write_nested(out, &plan, shape->rank, shape->dims, count, bytes);
    else
        plan.write(out, &plan, bytes);
    slab_arena_clear(&arena);
}
