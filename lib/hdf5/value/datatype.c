/* Specification IV.A.2.d, "The Datatype Message". Every type begins with its class and version
 * (1 byte), flags (3) and size (4). What follows depends on the class, and may hold other types. */
#include "hdf5/value/datatype.h"

#include "hdf5/file.h"
#include "hdf5/value/number.h"
#include "hdf5/value/plan.h"

#include <stdlib.h>

#define NEWEST_VERSION 5
#define UNPADDED_VERSION 3 /* from which names and offsets take only the bytes that they need */

/* One type being read. */
typedef struct {
    slab_cursor *cursor;
    slab_arena *arena;
    unsigned offset_size, depth;
    uint64_t offset;
    unsigned version;
    uint32_t flags;
} parser;

static slab_status parse_type(parser p, const slab_type **out, slab_error *err);

static unsigned flag_bits(const parser *p, unsigned at, unsigned count)
{
    return p->flags >> at & ((1U << count) - 1);
}

static unsigned read_field(const parser *p, size_t width)
{
    return (unsigned)slab_cursor_uint(p->cursor, width);
}

static slab_status check_read(const parser *p, slab_error *err)
{
    return slab_cursor_status(p->cursor, "datatype message", err);
}

/* Truncation comes first, since it makes every field read as zero. */
static slab_status require(const parser *p, bool holds, const char *otherwise, slab_error *err)
{
    SLAB_TRY(check_read(p, err));
    return holds ? SLAB_OK : slab_corrupt(err, p->offset, "datatype message has %s", otherwise);
}

static bool bits_fit(const slab_stored_type *stored, uint64_t at, uint64_t count)
{
    return count && at + count <= 8 * stored->size;
}

static void set_number(slab_type *type, slab_number number)
{
    type->number = number;
    type->size = slab_number_size(number);
}

/* Also bitfields, and times, which are signed and have no bit offset. */
static slab_status parse_integer(const parser *p, slab_type *type, slab_error *err)
{
    slab_stored_type *stored = &type->stored;
    stored->order = flag_bits(p, 0, 1) ? SLAB_BIG_ENDIAN : SLAB_LITTLE_ENDIAN;
    stored->is_signed = type->kind == SLAB_INTEGER ? flag_bits(p, 3, 1) : type->kind == SLAB_TIME;
    stored->bit_offset = type->kind == SLAB_TIME ? 0 : read_field(p, 2);
    stored->precision = read_field(p, 2);
    set_number(type, h5_integer_number(stored));
    return require(p, bits_fit(stored, stored->bit_offset, stored->precision),
                   "an integer whose bits lie outside it", err);
}

static slab_status parse_float(const parser *p, slab_type *type, slab_error *err)
{
    enum { IMPLIED = 2 };
    slab_stored_type *stored = &type->stored;
    bool vax = p->version >= 3 && flag_bits(p, 6, 1);
    stored->order = flag_bits(p, 0, 1) ? SLAB_BIG_ENDIAN : SLAB_LITTLE_ENDIAN;
    stored->is_signed = true;
    stored->implied_bit = flag_bits(p, 4, 2) == IMPLIED;
    stored->sign_at = flag_bits(p, 8, 8);
    stored->bit_offset = read_field(p, 2);
    stored->precision = read_field(p, 2);
    stored->exponent_at = read_field(p, 1);
    stored->exponent_bits = read_field(p, 1);
    stored->mantissa_at = read_field(p, 1);
    stored->mantissa_bits = read_field(p, 1);
    stored->exponent_bias = read_field(p, 4);
    SLAB_TRY(require(p,
                     bits_fit(stored, stored->sign_at, 1) &&
                         bits_fit(stored, stored->exponent_at, stored->exponent_bits) &&
                         bits_fit(stored, stored->mantissa_at, stored->mantissa_bits),
                     "a float whose bits lie outside it", err));
    SLAB_TRY(require(p, flag_bits(p, 4, 2) <= IMPLIED, "an unknown float normalisation", err));
    SLAB_TRY(require(p, !vax || (flag_bits(p, 0, 1) && stored->size % 2 == 0),
                     "an unknown byte order", err));
    if (stored->exponent_bits > H5_MOST_EXPONENT_BITS)
        return slab_fail(err, SLAB_UNSUPPORTED, "floats with %u exponent bits are not supported",
                         stored->exponent_bits);
    if (vax)
        stored->order = SLAB_VAX_ORDER;
    set_number(type, h5_float_number(stored));
    return SLAB_OK;
}

/* Padding and character set, four bits each. */
static slab_status parse_text_flags(const parser *p, unsigned at, slab_type *type, slab_error *err)
{
    unsigned padding = flag_bits(p, at, 4);
    SLAB_TRY(require(p, padding <= SLAB_SPACE_PADDED, "an unknown string padding", err));
    type->stored.padding = (slab_padding)padding;
    type->stored.utf8 = flag_bits(p, at + 4, 4) == 1;
    return SLAB_OK;
}

static slab_status parse_string(const parser *p, slab_type *type, slab_error *err)
{
    type->size = type->stored.size;
    return parse_text_flags(p, 0, type, err);
}

static slab_status parse_opaque(const parser *p, slab_type *type, slab_error *err)
{
    size_t tag_size = flag_bits(p, 0, 8);
    const uint8_t *tag = slab_cursor_take(p->cursor, tag_size);
    SLAB_TRY(check_read(p, err));
    type->size = type->stored.size;
    type->stored.tag = slab_arena_copy(p->arena, tag, tag_size);
    return type->stored.tag ? SLAB_OK : slab_no_memory(err);
}

static slab_status parse_name(const parser *p, const char **out, slab_error *err)
{
    const char *name = slab_cursor_string(p->cursor);
    if (name && p->version < UNPADDED_VERSION)
        slab_cursor_take(p->cursor, 7 - strlen(name) % 8);
    SLAB_TRY(check_read(p, err));
    *out = slab_arena_text(p->arena, name);
    return *out ? SLAB_OK : slab_no_memory(err);
}

/* Completes an array of `type->base`, whose extents are 4 bytes each, and gives it its size. */
static slab_status shape_array(const parser *p, slab_cursor extents, slab_type *type,
                               slab_error *err)
{
    uint64_t *dims = slab_arena_alloc(p->arena, type->rank, sizeof *dims);
    if (!dims)
        return slab_no_memory(err);
    type->dims = dims;
    type->count = 1;
    for (unsigned axis = 0; axis < type->rank; axis++) {
        dims[axis] = slab_cursor_uint(&extents, 4);
        type->count = slab_saturated_product(type->count, dims[axis]);
    }
    type->stored.size = slab_saturated_product(type->count, type->base->stored.size);
    type->size = type->count * type->base->size;
    return require(p, type->count && type->stored.size <= UINT32_MAX, "an array of impossible size",
                   err);
}

static slab_status parse_array(const parser *p, slab_type *type, slab_error *err)
{
    bool padded = p->version < UNPADDED_VERSION;
    size_t stated_size = type->stored.size;
    type->rank = read_field(p, 1);
    SLAB_TRY(require(p, type->rank && type->rank <= SLAB_MAX_RANK, "an array of bad rank", err));
    slab_cursor_take(p->cursor, padded ? 3 : 0);
    slab_cursor extents = slab_cursor_child(p->cursor, 4 * type->rank);
    slab_cursor_take(p->cursor, padded ? 4 * type->rank : 0); /* a permutation, never used */
    SLAB_TRY(parse_type(*p, &type->base, err));
    SLAB_TRY(shape_array(p, extents, type, err));
    return require(p, type->stored.size == stated_size, "an array of the wrong size", err);
}

/* Version 1 has no array class. Instead any member may have up to four dimensions. */
static slab_status parse_first_version_member(parser p, const slab_type **out, slab_error *err)
{
    unsigned rank = read_field(&p, 1);
    slab_cursor_take(p.cursor, 11);
    slab_cursor extents = slab_cursor_child(p.cursor, 16);
    SLAB_TRY(require(&p, rank <= 4, "a member of bad rank", err));
    if (!rank)
        return parse_type(p, out, err);

    slab_type *array = slab_arena_alloc(p.arena, 1, sizeof *array);
    if (!array)
        return slab_no_memory(err);
    *array = (slab_type){.kind = SLAB_ARRAY, .rank = rank};
    *out = array;
    p.depth++;
    SLAB_TRY(parse_type(p, &array->base, err));
    return shape_array(&p, extents, array, err);
}

static slab_status parse_member(const parser *p, size_t compound_size, slab_member *member,
                                slab_error *err)
{
    SLAB_TRY(parse_name(p, &member->name, err));
    member->stored_offset =
        read_field(p, p->version < UNPADDED_VERSION ? 4 : h5_width_for(compound_size));
    SLAB_TRY(p->version == 1 ? parse_first_version_member(*p, &member->type, err)
                             : parse_type(*p, &member->type, err));
    return require(p, member->stored_offset + member->type->stored.size <= compound_size,
                   "a member that lies outside its compound", err);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const slab_member *)a)->name, ((const slab_member *)b)->name);
}

static int compare_places(const void *a, const void *b)
{
    size_t first = ((const slab_member *)a)->stored_offset;
    size_t second = ((const slab_member *)b)->stored_offset;
    return (first > second) - (first < second);
}

static slab_status check_members(const parser *p, const slab_type *type, slab_error *err)
{
    slab_member *sorted = malloc(type->count * sizeof *sorted);
    if (!sorted)
        return slab_no_memory(err);
    memcpy(sorted, type->members, type->count * sizeof *sorted);
    bool apart = true, distinct = true;
    qsort(sorted, type->count, sizeof *sorted, compare_places);
    for (const slab_member *m = sorted; m + 1 < sorted + type->count; m++)
        apart = apart && m->stored_offset + m->type->stored.size <= m[1].stored_offset;
    qsort(sorted, type->count, sizeof *sorted, compare_names);
    for (const slab_member *m = sorted; m + 1 < sorted + type->count; m++)
        distinct = distinct && compare_names(m, m + 1) != 0;
    free(sorted);
    SLAB_TRY(require(p, apart, "members that overlap", err));
    return require(p, distinct, "two members of one name", err);
}

/* The number of members or labels, each of which takes some of the message. */
static slab_status read_count(const parser *p, slab_type *type, slab_error *err)
{
    type->count = flag_bits(p, 0, 16);
    return require(p, type->count <= slab_cursor_left(p->cursor) / 2,
                   "more members than it has room for", err);
}

static slab_status parse_compound(const parser *p, slab_type *type, slab_error *err)
{
    SLAB_TRY(read_count(p, type, err));
    if (!type->count)
        return require(p, false, "a compound without members", err);
    slab_member *members = slab_arena_alloc(p->arena, type->count, sizeof *members);
    if (!members)
        return slab_no_memory(err);
    size_t packed = 0;
    bool varies = false;
    for (slab_member *member = members; member < members + type->count; member++) {
        SLAB_TRY(parse_member(p, type->stored.size, member, err));
        member->offset = packed;
        packed += member->type->size;
        varies = varies || !member->type->size;
    }
    type->members = members;
    type->size = varies ? 0 : packed;
    return check_members(p, type, err);
}

static bool has_label(const slab_type *type, const char *name, uint64_t value)
{
    for (const slab_label *label = type->labels; label < type->labels + type->count; label++)
        if (strcmp(label->name, name) == 0 && memcmp(label->value, &value, type->size) == 0)
            return true;
    return false;
}

/* All the names, then all the values. */
static slab_status parse_labels(const parser *p, slab_type *type, slab_error *err)
{
    slab_label *labels = slab_arena_alloc(p->arena, type->count, sizeof *labels);
    uint8_t *values = slab_arena_alloc(p->arena, type->count, type->size);
    if (!labels || !values)
        return slab_no_memory(err);
    for (size_t i = 0; i < type->count; i++) {
        SLAB_TRY(parse_name(p, &labels[i].name, err));
        labels[i].value = values + i * type->size;
    }
    const uint8_t *stored = slab_cursor_take(p->cursor, type->count * type->stored.size);
    SLAB_TRY(check_read(p, err));
    h5_convert_numbers(type->base, stored, type->count, values);
    type->labels = labels;
    return SLAB_OK;
}

static slab_status parse_enum(const parser *p, slab_type *type, slab_error *err)
{
    SLAB_TRY(read_count(p, type, err));
    SLAB_TRY(parse_type(*p, &type->base, err));
    const slab_type *base = type->base;
    bool integral = base->kind == SLAB_INTEGER || base->kind == SLAB_BITFIELD;
    SLAB_TRY(require(p, integral && base->stored.size == type->stored.size,
                     "an enum whose base is no integer of its size", err));
    type->stored = base->stored;
    set_number(type, base->number);
    SLAB_TRY(parse_labels(p, type, err));
    type->boolean = type->count == 2 && has_label(type, "FALSE", 0) && has_label(type, "TRUE", 1);
    return SLAB_OK;
}

/* A global heap id is a collection's address and a 4-byte index. */
static size_t heap_id_size(const parser *p)
{
    return p->offset_size + 4;
}

static slab_status parse_reference(const parser *p, slab_type *type, slab_error *err)
{
    enum { FIRST_REVISED = 2, KINDS = 5 };
    unsigned kind = flag_bits(p, 0, 4);
    SLAB_TRY(require(p, kind < KINDS, "an unknown kind of reference", err));
    bool revised = kind >= FIRST_REVISED;
    type->stored.revised_reference = revised;
    type->stored.reference = (slab_reference_kind)(revised ? kind - FIRST_REVISED : kind);
    if (revised && flag_bits(p, 4, 4) != 1)
        return slab_fail(err, SLAB_UNSUPPORTED, "references of version %u are not supported",
                         flag_bits(p, 4, 4));
    size_t needed = revised                  ? 6 + heap_id_size(p)
                    : kind == SLAB_TO_REGION ? heap_id_size(p)
                                             : p->offset_size;
    return require(p, type->stored.size >= needed, "a reference of the wrong size", err);
}

/* Strings of variable length are of this class too. */
static slab_status parse_sequence(const parser *p, slab_type *type, slab_error *err)
{
    enum { OF_VALUES, OF_CHARACTERS };
    const slab_type *base;
    SLAB_TRY(parse_type(*p, &base, err));
    SLAB_TRY(require(p, type->stored.size >= 4 + heap_id_size(p),
                     "a variable-length type of the wrong size", err));
    if (flag_bits(p, 0, 4) == OF_CHARACTERS) {
        type->kind = SLAB_STRING;
        return parse_text_flags(p, 4, type, err);
    }
    type->base = base;
    return require(p, flag_bits(p, 0, 4) == OF_VALUES, "an unknown variable-length type", err);
}

static slab_status parse_complex(const parser *p, slab_type *type, slab_error *err)
{
    if (!flag_bits(p, 0, 1) || flag_bits(p, 1, 2))
        return slab_fail(err, SLAB_UNSUPPORTED,
                         "complex numbers are supported only as two like rectangular parts");
    SLAB_TRY(parse_type(*p, &type->base, err));
    type->size = 2 * type->base->size;
    type->stored.order = type->base->stored.order;
    return require(
        p, type->base->kind == SLAB_FLOAT && type->stored.size == 2 * type->base->stored.size,
        "a complex number that is not two floats", err);
}

static slab_status (*const class_parsers[])(const parser *, slab_type *, slab_error *) = {
    [SLAB_INTEGER] = parse_integer,   [SLAB_FLOAT] = parse_float,
    [SLAB_TIME] = parse_integer,      [SLAB_STRING] = parse_string,
    [SLAB_BITFIELD] = parse_integer,  [SLAB_OPAQUE] = parse_opaque,
    [SLAB_COMPOUND] = parse_compound, [SLAB_REFERENCE] = parse_reference,
    [SLAB_ENUM] = parse_enum,         [SLAB_SEQUENCE] = parse_sequence,
    [SLAB_ARRAY] = parse_array,       [SLAB_COMPLEX] = parse_complex,
};

/* `p` is a copy of the enclosing type's. */
static slab_status parse_type(parser p, const slab_type **out, slab_error *err)
{
    if (++p.depth > SLAB_MAX_TYPE_DEPTH)
        return slab_fail(err, SLAB_UNSUPPORTED, "types nested more than %d deep are not supported",
                         SLAB_MAX_TYPE_DEPTH);
    p.offset = slab_cursor_offset(p.cursor);
    unsigned first = read_field(&p, 1), kind = first % 16;
    p.version = first / 16;
    p.flags = read_field(&p, 3);
    size_t size = read_field(&p, 4);
    SLAB_TRY(require(&p, p.version && p.version <= NEWEST_VERSION, "an unknown version", err));
    SLAB_TRY(require(&p, kind < SLAB_COUNT_OF(class_parsers), "an unknown class", err));
    SLAB_TRY(require(&p, size, "a size of zero", err));

    slab_type *type = slab_arena_alloc(p.arena, 1, sizeof *type);
    if (!type)
        return slab_no_memory(err);
    *type = (slab_type){.kind = (slab_class)kind, .stored.size = size};
    *out = type;
    return class_parsers[kind](&p, type, err);
}

slab_status h5_datatype_parse(slab_cursor *message, unsigned offset_size, slab_arena *arena,
                              h5_datatype *out, slab_error *err)
{
    parser p = {.cursor = message, .arena = arena, .offset_size = offset_size};
    const slab_type *type;
    SLAB_TRY(parse_type(p, &type, err));
    const h5_plan *plan = h5_plan_compile(type, arena);
    if (!plan)
        return slab_no_memory(err);
    *out = (h5_datatype){.type = type, .plain = h5_plan_is_plain(plan), .plan = plan};
    return SLAB_OK;
}

void h5_convert_fixed(const h5_datatype *datatype, const uint8_t *from, size_t count, uint8_t *to)
{
    h5_plan_run(datatype->plan, from, count, to);
}
