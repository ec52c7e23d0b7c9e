#include "encode/json_value.h"

#include "base/checked.h"
#include "slab/json.h"

enum {
    LEAD_COPY = 16,       /* a lead is copied in units of this, and so is padded */
    SHORTEST_RUN = 4,     /* fewer numbers are quicker one at a time */
    MOST_HOLLOW = 100000, /* empty arrays in one value of a document */
    WITHIN_PARTS = 1 << 8 /* a style of our own: inside a compound or complex number */
};

const slab_notation slab_json_notation = {"null", "\"Infinity\"", "\"-Infinity\"", false, "],["};
static const slab_notation h5grove_notation = {"null", "null", "null", false, "],["};
/* h5grove turns the parts of a value into Python's floats, which are doubles. */
static const slab_notation h5grove_parts_notation = {"null", "null", "null", true, "],["};

static const uint8_t *write_number(slab_chain *out, const slab_json_plan *plan, const uint8_t *from)
{
    slab_print_number(out, plan->type->number, from, plan->notation);
    return from + plan->type->size;
}

static const uint8_t *write_quoted(slab_chain *out, const slab_json_plan *plan, const uint8_t *from)
{
    slab_put_char(out, '"');
    from = write_number(out, plan, from);
    slab_put_char(out, '"');
    return from;
}

static const uint8_t *write_boolean(slab_chain *out, const slab_json_plan *plan,
                                    const uint8_t *from)
{
    slab_put_boolean(out, from, plan->type->size);
    return from + plan->type->size;
}

static const uint8_t *write_string(slab_chain *out, const slab_json_plan *plan, const uint8_t *from)
{
    slab_bytes text = slab_take_content(plan->type, &from);
    slab_json_bytes(out, text.bytes, text.size, plan->style);
    return from;
}

static const uint8_t *write_base64(slab_chain *out, const slab_json_plan *plan, const uint8_t *from)
{
    slab_put_char(out, '"');
    slab_put_base64(out, slab_take_content(plan->type, &from));
    slab_put_char(out, '"');
    return from;
}

/* Its content is JSON already. h5grove gives Python's name for it instead. */
static const uint8_t *write_reference(slab_chain *out, const slab_json_plan *plan,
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

static const uint8_t *write_members(slab_chain *out, const slab_json_plan *plan,
                                    const uint8_t *from)
{
    const slab_json_plan *member = plan->parts;
    for (;; member++) {
        uint8_t *to = slab_chain_reserve(out, member->lead.size + LEAD_COPY);
        if (to) {
            for (size_t done = 0; done < member->lead.size; done += LEAD_COPY)
                memcpy(to + done, member->lead.bytes + done, LEAD_COPY);
            slab_chain_commit(out, member->lead.size);
        }
        if (!member->write) /* the extra one at the end, whose lead closes the value */
            return from;
        from = member->write(out, member, from);
    }
}

static const uint8_t *write_nested(slab_chain *out, const slab_json_plan *element, unsigned rank,
                                   const uint64_t *dims, uint64_t count, const uint8_t *from)
{
    slab_json_brackets(out, '[', rank);
    from = slab_json_elements(out, element, rank, dims, from, 0, count);
    slab_json_brackets(out, ']', rank);
    return from;
}

static const uint8_t *write_complex(slab_chain *out, const slab_json_plan *plan,
                                    const uint8_t *from)
{
    return write_nested(out, plan->parts, 1, &(uint64_t){2}, 2, from);
}

static const uint8_t *write_array(slab_chain *out, const slab_json_plan *plan, const uint8_t *from)
{
    const slab_type *type = plan->type;
    return write_nested(out, plan->parts, type->rank, type->dims, type->count, from);
}

static const uint8_t *write_sequence(slab_chain *out, const slab_json_plan *plan,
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

/* The lead of member `index`, or after the last the closing bracket. */
static void put_lead(slab_chain *out, const slab_type *type, size_t index, unsigned style)
{
    const char *brackets = style & SLAB_JSON_H5GROVE ? "[]" : "{}";
    if (index == 0)
        slab_put_char(out, brackets[0]);
    if (index == type->count) {
        slab_put_char(out, brackets[1]);
        return;
    }
    if (index)
        slab_put_char(out, ',');
    if (!(style & SLAB_JSON_H5GROVE)) {
        slab_json_bytes(out, type->members[index].name, strlen(type->members[index].name), style);
        slab_put_char(out, ':');
    }
}

static bool prepare_leads(slab_json_plan *plan, slab_arena *arena)
{
    slab_chain leads = {0};
    for (size_t i = 0; i <= plan->type->count; i++) {
        uint64_t start = leads.length;
        put_lead(&leads, plan->type, i, plan->style);
        plan->parts[i].lead.size = leads.length - start;
    }
    uint8_t *bytes = leads.failed ? NULL : slab_arena_alloc(arena, leads.length + LEAD_COPY, 1);
    bool prepared = bytes != NULL;
    for (size_t i = 0; prepared && i <= plan->type->count; i++) {
        plan->parts[i].lead.bytes = bytes;
        bytes += slab_chain_read(&leads, bytes, plan->parts[i].lead.size);
    }
    slab_chain_clear(&leads);
    return prepared;
}

static bool prepare_members(slab_json_plan *plan, slab_arena *arena)
{
    const slab_type *type = plan->type;
    plan->write = write_members;
    plan->parts = slab_arena_alloc(arena, type->count + 1, sizeof *plan->parts);
    if (!plan->parts)
        return false;
    for (size_t i = 0; i < type->count; i++)
        if (!slab_json_prepare(&plan->parts[i], type->members[i].type, plan->style | WITHIN_PARTS,
                               arena))
            return false;
    return prepare_leads(plan, arena);
}

static bool prepare_base(slab_json_plan *plan, const slab_type *base, unsigned style,
                         slab_arena *arena)
{
    plan->parts = slab_arena_alloc(arena, 1, sizeof *plan->parts);
    return plan->parts && slab_json_prepare(plan->parts, base, style, arena);
}

static void prepare_number(slab_json_plan *plan)
{
    slab_number number = plan->type->number;
    bool quoted = plan->style & SLAB_JSON_QUOTE_INT64 && (number == SLAB_I64 || number == SLAB_U64);
    plan->write = plan->type->boolean ? write_boolean : quoted ? write_quoted : write_number;
    plan->notation = &slab_json_notation;
    if (plan->style & SLAB_JSON_H5GROVE)
        plan->notation = plan->style & WITHIN_PARTS ? &h5grove_parts_notation : &h5grove_notation;
}

bool slab_json_prepare(slab_json_plan *plan, const slab_type *type, unsigned style,
                       slab_arena *arena)
{
    *plan = (slab_json_plan){.type = type, .style = style};
    const slab_type *part = slab_complex_part(type);
    if (part) {
        plan->write = write_complex;
        return prepare_base(plan, part, style | WITHIN_PARTS, arena);
    }
    switch (type->kind) {
    case SLAB_COMPOUND:
        return prepare_members(plan, arena);
    case SLAB_ARRAY:
    case SLAB_SEQUENCE:
        plan->write = type->kind == SLAB_ARRAY ? write_array : write_sequence;
        return prepare_base(plan, type->base, style, arena);
    case SLAB_STRING:
        plan->write = write_string;
        return true;
    case SLAB_OPAQUE: /* h5grove takes HDF5's for text */
        plan->write = style & SLAB_JSON_H5GROVE && type->size ? write_string : write_base64;
        return true;
    case SLAB_REFERENCE:
        plan->write = write_reference;
        return true;
    default:
        prepare_number(plan);
        return true;
    }
}

void slab_json_brackets(slab_chain *out, char bracket, unsigned count)
{
    while (count--)
        slab_put_char(out, bracket);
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

/* Elements of one row. */
static const uint8_t *write_each(slab_chain *out, const slab_json_plan *plan, const uint8_t *from,
                                 uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        if (i)
            slab_put_char(out, ',');
        from = plan->write(out, plan, from);
    }
    return from;
}

const uint8_t *slab_json_elements(slab_chain *out, const slab_json_plan *plan, unsigned rank,
                                  const uint64_t *dims, const uint8_t *from, uint64_t position,
                                  uint64_t count)
{
    /* The number printer breaks rows itself, and so takes a whole plane at once. */
    bool in_bulk = plan->write == write_number && count >= SHORTEST_RUN;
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
            from = write_each(out, plan, from, run);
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
    slab_arena arena = {0};
    slab_json_plan plan;
    if (!slab_json_prepare(&plan, type, style, &arena))
        out->failed = true;
    else if (shape)
        write_nested(out, &plan, shape->rank, shape->dims, count, bytes);
    else
        plan.write(out, &plan, bytes);
    slab_arena_clear(&arena);
}
