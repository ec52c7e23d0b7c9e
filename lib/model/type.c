#include "slab/type.h"

#include "base/checked.h"
#include "base/simd.h"

#include <string.h>

#define INTEGER(name, bytes, sign)                                                                 \
    [name] = {.kind = SLAB_INTEGER,                                                                \
              .size = (bytes),                                                                     \
              .number = (name),                                                                    \
              .stored = {.size = (bytes), .is_signed = (sign), .precision = 8 * (bytes)}}

#define IEEE(name, bytes, exponent)                                                                \
    [name] = {.kind = SLAB_FLOAT,                                                                  \
              .size = (bytes),                                                                     \
              .number = (name),                                                                    \
              .stored = {.size = (bytes),                                                          \
                         .precision = 8 * (bytes),                                                 \
                         .sign_at = 8 * (bytes) - 1,                                               \
                         .exponent_at = 8 * (bytes) - 1 - (exponent),                              \
                         .exponent_bits = (exponent),                                              \
                         .mantissa_bits = 8 * (bytes) - 1 - (exponent),                            \
                         .exponent_bias = (1 << ((exponent) - 1)) - 1,                             \
                         .implied_bit = true}}

const slab_type *slab_number_type(slab_number number)
{
    static const slab_type types[] = {
        INTEGER(SLAB_I8, 1, true),   INTEGER(SLAB_U8, 1, false),  INTEGER(SLAB_I16, 2, true),
        INTEGER(SLAB_U16, 2, false), INTEGER(SLAB_I32, 4, true),  INTEGER(SLAB_U32, 4, false),
        INTEGER(SLAB_I64, 8, true),  INTEGER(SLAB_U64, 8, false), IEEE(SLAB_F16, 2, 5),
        IEEE(SLAB_F32, 4, 8),        IEEE(SLAB_F64, 8, 11),
    };
    return &types[number];
}

const slab_type *slab_complex_part(const slab_type *type)
{
    if (type->kind == SLAB_COMPLEX)
        return type->base;
    if (type->kind != SLAB_COMPOUND || type->count != 2)
        return NULL;
    const slab_member *real = &type->members[0], *imaginary = &type->members[1];
    bool complex = real->type->kind == SLAB_FLOAT &&
                   real->type->number == imaginary->type->number && strcmp(real->name, "r") == 0 &&
                   strcmp(imaginary->name, "i") == 0;
    return complex ? real->type : NULL;
}

const slab_type *slab_array_element(const slab_type *type)
{
    while (type->kind == SLAB_ARRAY)
        type = type->base;
    return type;
}

const char *slab_class_name(slab_class kind)
{
    static const char *const names[] = {"integer",  "float",    "time",     "string",
                                        "bitfield", "opaque",   "compound", "reference",
                                        "enum",     "sequence", "array",    "complex"};
    return names[kind];
}

bool slab_type_is_counted(const slab_type *type)
{
    return !type->size && type->kind != SLAB_COMPOUND && type->kind != SLAB_ARRAY;
}

size_t slab_value_size(const slab_type *type, const uint8_t *bytes)
{
    if (type->size)
        return type->size;
    if (slab_type_is_counted(type)) {
        uint32_t count;
        memcpy(&count, bytes, sizeof count);
        return sizeof count + count;
    }
    size_t size = 0;
    for (size_t i = 0; i < type->count; i++)
        size += slab_value_size(type->kind == SLAB_ARRAY ? type->base : type->members[i].type,
                                bytes + size);
    return size;
}

size_t slab_values_size(const slab_type *type, const uint8_t *bytes, size_t count)
{
    size_t size = count * type->size;
    for (size_t i = 0; !type->size && i < count; i++)
        size += slab_value_size(type, bytes + size);
    return size;
}

void slab_repeat_value(const uint8_t *value, size_t size, uint8_t *to, size_t length)
{
    enum { LONGEST_COPY = 16 << 10 }; /* so that its source stays in the processor's cache */
    if (!value) {
        memset(to, 0, length);
        return;
    }
    memcpy(to, value, size);
    for (size_t done = size, step = size; done < length; done += step) {
        step = done <= LONGEST_COPY ? done : step;
        memcpy(to + done, to, slab_min(step, length - done));
    }
}

uint64_t slab_shape_count(const slab_shape *shape)
{
    uint64_t count = !shape->null;
    for (unsigned i = 0; i < shape->rank; i++)
        count = slab_saturated_product(count, shape->dims[i]);
    return count;
}

/* Shifts the fields into a float's and rescales, which handles subnormals too. */
static inline float half_to_float(uint16_t half)
{
    uint32_t bits = (uint32_t)(half & 0x7fff) << 13;
    float value;
    memcpy(&value, &bits, sizeof value);
    value *= 0x1p112F;
    memcpy(&bits, &value, sizeof bits);
    bits |= ((half & 0x7c00) == 0x7c00 ? 0x7f800000U : 0) | (uint32_t)(half & 0x8000) << 16;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#define WIDEN(name, stored, convert)                                                               \
    case name:                                                                                     \
        for (size_t i = 0; i < count; i++) {                                                       \
            stored value;                                                                          \
            memcpy(&value, from + i * sizeof value, sizeof value);                                 \
            to[i] = convert(value);                                                                \
        }                                                                                          \
        break

SLAB_VECTORISED static void widen(slab_number number, const uint8_t *restrict from, size_t count,
                                  double *restrict to)
{
    switch (number) {
        WIDEN(SLAB_I8, int8_t, (double));
        WIDEN(SLAB_U8, uint8_t, (double));
        WIDEN(SLAB_I16, int16_t, (double));
        WIDEN(SLAB_U16, uint16_t, (double));
        WIDEN(SLAB_I32, int32_t, (double));
        WIDEN(SLAB_U32, uint32_t, (double));
        WIDEN(SLAB_I64, int64_t, (double));
        WIDEN(SLAB_U64, uint64_t, (double));
        WIDEN(SLAB_F16, uint16_t, half_to_float);
        WIDEN(SLAB_F32, float, (double));
        WIDEN(SLAB_F64, double, (double));
    case SLAB_NO_NUMBER:
        break;
    }
}

void slab_numbers_to_doubles(slab_number number, const uint8_t *from, size_t count, double *to)
{
    widen(number, from, count, to);
}
