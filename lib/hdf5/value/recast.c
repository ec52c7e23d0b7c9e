#include "hdf5/value/recast.h"

#include "base/bytes.h"
#include "base/checked.h"
#include "hdf5/value/column.h"
#include "hdf5/value/number.h"

#include <assert.h>
#include <math.h>

enum { MOST_MEMO_BITS = 12 };

static bool same_dims(const slab_type *a, const slab_type *b)
{
    return a->rank == b->rank && (!a->rank || !memcmp(a->dims, b->dims, a->rank * sizeof *a->dims));
}

static bool same_members(const slab_type *a, const slab_type *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (strcmp(a->members[i].name, b->members[i].name) != 0 ||
            !h5_types_alike(a->members[i].type, b->members[i].type))
            return false;
    return true;
}

static bool same_labels(const slab_type *a, const slab_type *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (strcmp(a->labels[i].name, b->labels[i].name) != 0 ||
            memcmp(a->labels[i].value, b->labels[i].value, a->size) != 0)
            return false;
    return true;
}

static bool both_are(slab_class kind, const slab_type *a, const slab_type *b)
{
    return a->kind == kind && b->kind == kind;
}

bool h5_types_alike(const slab_type *a, const slab_type *b)
{
    if (a->size != b->size || a->number != b->number)
        return false;
    if (a->number && !both_are(SLAB_ENUM, a, b))
        return true;
    if (slab_complex_part(a) && slab_complex_part(b))
        return true;
    if (a->kind != b->kind || a->count != b->count)
        return false;
    if (a->kind == SLAB_COMPOUND)
        return same_members(a, b);
    if (a->kind == SLAB_ENUM)
        return same_labels(a, b);
    return !a->base || (same_dims(a, b) && h5_types_alike(a->base, b->base));
}

/* Members usually keep their order, so the search begins at `hint`. */
static const slab_member *find_member(const slab_type *type, const char *name, size_t hint)
{
    for (size_t i = 0; i < type->count; i++) {
        const slab_member *member = &type->members[(hint + i) % type->count];
        if (strcmp(member->name, name) == 0)
            return member;
    }
    return NULL;
}

static slab_status check_members(const slab_type *from, const slab_type *to, slab_error *err)
{
    for (size_t i = 0; i < to->count; i++) {
        const slab_member *source = find_member(from, to->members[i].name, i);
        if (source)
            SLAB_TRY(h5_recast_check(source->type, to->members[i].type, err));
    }
    return SLAB_OK;
}

slab_status h5_recast_check(const slab_type *from_type, const slab_type *to_type, slab_error *err)
{
    if (from_type->size && to_type->size) {
        if ((from_type->number && to_type->number) || both_are(SLAB_STRING, from_type, to_type) ||
            h5_types_alike(from_type, to_type))
            return SLAB_OK;
        if (both_are(SLAB_COMPOUND, from_type, to_type))
            return check_members(from_type, to_type, err);
        if (from_type->kind == to_type->kind && from_type->base && same_dims(from_type, to_type))
            return h5_recast_check(from_type->base, to_type->base, err);
    }
    return slab_fail(err, SLAB_UNSUPPORTED,
                     "converting a source's %s values to a different %s type is not supported",
                     slab_class_name(from_type->kind), slab_class_name(to_type->kind));
}

/* The bits of the value of the type that is nearest to an integer. */
static uint64_t nearest(const slab_type *type, bool negative, uint64_t magnitude)
{
    if (slab_number_is_float(type->number))
        return h5_nearest_float(type->number, negative, magnitude, 0);
    uint64_t largest = UINT64_MAX >> (64 - 8 * type->size) >> slab_number_is_signed(type->number);
    if (!negative)
        return slab_min(magnitude, largest);
    return slab_number_is_signed(type->number) ? 0 - slab_min(magnitude, largest + 1) : 0;
}

static uint64_t from_integer(const slab_type *from_type, const uint8_t *from,
                             const slab_type *to_type)
{
    uint64_t bits = slab_load(from, from_type->size);
    uint64_t top = UINT64_C(1) << (8 * from_type->size - 1);
    bool negative = slab_number_is_signed(from_type->number) && bits & top;
    return nearest(to_type, negative, negative ? 2 * top - bits : bits);
}

static double load_float(slab_number number, const uint8_t *from)
{
    double wide;
    float narrow;
    if (number == SLAB_F32) {
        memcpy(&narrow, from, sizeof narrow);
        return narrow;
    }
    if (number == SLAB_F64)
        memcpy(&wide, from, sizeof wide);
    else
        slab_numbers_to_doubles(number, from, 1, &wide);
    return wide;
}

static uint64_t nearest_half(double value)
{
    slab_type half = *slab_number_type(SLAB_F16);
    half.stored = slab_number_type(SLAB_F64)->stored;
    uint16_t bits;
    h5_convert_numbers(&half, (const uint8_t *)&value, 1, (uint8_t *)&bits);
    return bits;
}

/* Integers drop the fraction, and NaN becomes their 0. */
static uint64_t from_float(const slab_type *from_type, const uint8_t *from,
                           const slab_type *to_type)
{
    double value = load_float(from_type->number, from);
    if (to_type->number == SLAB_F64)
        return slab_load((const uint8_t *)&value, sizeof(double));
    if (to_type->number == SLAB_F32)
        return slab_load((const uint8_t *)&(float){(float)value}, sizeof(float));
    if (to_type->number == SLAB_F16)
        return nearest_half(value);
    double magnitude = isnan(value) ? 0 : fabs(value);
    return nearest(to_type, value < 0, magnitude < 0x1p64 ? (uint64_t)magnitude : UINT64_MAX);
}

static void recast_numbers(const slab_type *from_type, const slab_type *to_type, h5_column c)
{
    assert(from_type->size && to_type->size);
    for (; c.count--; c.from += c.from_stride, c.to += c.to_stride)
        slab_store(c.to,
                   slab_number_is_float(from_type->number)
                       ? from_float(from_type, c.from, to_type)
                       : from_integer(from_type, c.from, to_type),
                   to_type->size);
}

/* A value whose name the other enum lacks becomes all ones. */
static uint64_t relabel(const slab_type *from_type, uint64_t value, const slab_type *to_type)
{
    for (size_t i = 0; i < from_type->count; i++) {
        if (slab_load(from_type->labels[i].value, from_type->size) != value)
            continue;
        for (size_t j = 0; j < to_type->count; j++)
            if (strcmp(to_type->labels[j].name, from_type->labels[i].name) == 0)
                return slab_load(to_type->labels[j].value, to_type->size);
        break;
    }
    return UINT64_MAX;
}

/* Small values, as most labels have, each get their own. */
static size_t memo_slot(uint64_t value, unsigned bits)
{
    uint64_t high_hash = (value >> bits) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
    return (value ^ high_hash) & (((size_t)1 << bits) - 1);
}

/* Matching names is slow, so each answer is remembered. Inlined, the memo would be part of every
 * level of a recursion. */
[[gnu::noinline]] static void relabel_all(const slab_type *from_type, const slab_type *to_type,
                                          h5_column c)
{
    struct answer {
        uint64_t from, to;
    } memo[1 << MOST_MEMO_BITS];
    unsigned bits = 1;
    while (bits < MOST_MEMO_BITS && (size_t)1 << bits < slab_min(c.count, 4 * from_type->count))
        bits++;
    struct answer zero = {0, relabel(from_type, 0, to_type)};
    for (size_t i = 0; i < (size_t)1 << bits; i++)
        memo[i] = zero;
    for (; c.count--; c.from += c.from_stride, c.to += c.to_stride) {
        uint64_t value = slab_load(c.from, from_type->size);
        struct answer *known = &memo[memo_slot(value, bits)];
        if (known->from != value)
            *known = (struct answer){value, relabel(from_type, value, to_type)};
        slab_store(c.to, known->to, to_type->size);
    }
}

/* As in libhdf5, the text ends at its first NUL, and a terminated string keeps room for one. */
static void resize_strings(const slab_type *from_type, const slab_type *to_type, h5_column c)
{
    size_t room = to_type->size - (to_type->stored.padding == SLAB_NUL_TERMINATED);
    size_t most = slab_min(from_type->size, room);
    for (; c.count--; c.from += c.from_stride, c.to += c.to_stride)
        memcpy(c.to, c.from, strnlen((const char *)c.from, most));
}

static h5_column column_at(h5_column c, size_t from_offset, size_t to_offset)
{
    c.from += from_offset;
    c.to += to_offset;
    return c;
}

/* The output starts as zeros, which pad strings and stand for members that the source lacks. */
static void recast(const slab_type *from, const slab_type *to, h5_column c)
{
    if (h5_types_alike(from, to)) {
        for (; c.count--; c.from += c.from_stride, c.to += c.to_stride)
            memcpy(c.to, c.from, to->size);
    } else if (to->kind == SLAB_STRING) {
        resize_strings(from, to, c);
    } else if (both_are(SLAB_ENUM, from, to)) {
        relabel_all(from, to, c);
    } else if (to->number) {
        recast_numbers(from, to, c);
    } else if (to->kind == SLAB_COMPOUND) {
        for (size_t i = 0; i < to->count; i++) {
            const slab_member *target = &to->members[i];
            const slab_member *source = find_member(from, target->name, i);
            if (source)
                recast(source->type, target->type, column_at(c, source->offset, target->offset));
        }
    } else {
        for (size_t i = 0; i < to->size / to->base->size; i++)
            recast(from->base, to->base, column_at(c, i * from->base->size, i * to->base->size));
    }
}

void h5_recast(const slab_type *from_type, const uint8_t *from, size_t count,
               const slab_type *to_type, uint8_t *to)
{
    memset(to, 0, count * to_type->size);
    recast(from_type, to_type, (h5_column){from, to, from_type->size, to_type->size, count});
}
