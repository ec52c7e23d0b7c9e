/* Element types, and the one form in which values travel.
 *
 * Every format hands out values in *bin form*, which is also the body of `format=bin`: C order,
 * little-endian, compounds packed, unusual numbers widened to standard ones, fixed strings padded
 * with NUL. A variable-size value is a uint32 byte count and then its bytes: a string's text, a
 * sequence's elements in bin form, a reference's JSON text, a record's payload. Nothing is
 * aligned. Formats guarantee that counts agree with the bytes, so consumers need not check. */
#ifndef SLAB_TYPE_H
#define SLAB_TYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define SLAB_MAX_RANK 32
#define SLAB_MAX_TYPE_DEPTH 32 /* formats refuse deeper nesting, so walkers may recurse */
#define SLAB_UNLIMITED UINT64_MAX

/* Numbered as HDF5 numbers its classes. */
typedef enum {
    SLAB_INTEGER,
    SLAB_FLOAT,
    SLAB_TIME,
    SLAB_STRING, /* fixed or variable */
    SLAB_BITFIELD,
    SLAB_OPAQUE, /* fixed, or a variable-size record */
    SLAB_COMPOUND,
    SLAB_REFERENCE,
    SLAB_ENUM,
    SLAB_SEQUENCE,
    SLAB_ARRAY,
    SLAB_COMPLEX,
} slab_class;

typedef enum {
    SLAB_NO_NUMBER,
    SLAB_I8,
    SLAB_U8,
    SLAB_I16,
    SLAB_U16,
    SLAB_I32,
    SLAB_U32,
    SLAB_I64,
    SLAB_U64,
    SLAB_F16,
    SLAB_F32,
    SLAB_F64,
} slab_number;

typedef enum { SLAB_LITTLE_ENDIAN, SLAB_BIG_ENDIAN, SLAB_VAX_ORDER } slab_order;
typedef enum { SLAB_NUL_TERMINATED, SLAB_NUL_PADDED, SLAB_SPACE_PADDED } slab_padding;
typedef enum { SLAB_TO_OBJECT, SLAB_TO_REGION, SLAB_TO_ATTRIBUTE } slab_reference_kind;

typedef struct slab_type slab_type;

typedef struct {
    const char *name;
    const slab_type *type;
    size_t offset; /* in bin form; meaningless after a variable-size member */
    size_t stored_offset;
} slab_member;

typedef struct {
    const char *name;
    const uint8_t *value; /* in the bin form of the base type */
} slab_label;

/* How the file holds a value. Only metadata replies and the format itself look at this. */
typedef struct {
    size_t size;
    slab_order order;
    bool is_signed;
    unsigned precision, bit_offset;
    unsigned sign_at, exponent_at, exponent_bits, mantissa_at, mantissa_bits; /* floats */
    uint32_t exponent_bias;
    bool implied_bit; /* the mantissa's leading 1 is not stored */
    slab_padding padding;
    bool utf8;
    const char *tag; /* opaque; may be NULL */
    slab_reference_kind reference;
    bool revised_reference; /* the encoding of HDF5 1.12 */
} slab_stored_type;

struct slab_type {
    slab_class kind;
    size_t size;           /* of the bin form; 0 where it varies */
    slab_number number;    /* of an integer, float, time, bitfield or enum */
    bool boolean;          /* an enum of FALSE = 0 and TRUE = 1 */
    const slab_type *base; /* of an enum, sequence or array; one part of a complex number */
    size_t count;          /* members, labels, or an array's elements */
    const slab_member *members;
    const slab_label *labels;
    unsigned rank; /* of an array */
    const uint64_t *dims;
    slab_stored_type stored;
};

typedef struct {
    unsigned rank;
    bool null; /* no elements at all, where a scalar has one */
    uint64_t dims[SLAB_MAX_RANK];
} slab_shape;

/* A plain little-endian number. Static. */
const slab_type *slab_number_type(slab_number number);

static inline size_t slab_number_size(slab_number number)
{
    return slab_number_type(number)->size;
}

static inline bool slab_number_is_float(slab_number number)
{
    return number >= SLAB_F16;
}

static inline bool slab_number_is_signed(slab_number number)
{
    return number == SLAB_I8 || number == SLAB_I16 || number == SLAB_I32 || number == SLAB_I64;
}

/* The float type of each part, for the complex class and for a compound of two like floats named
 * r and i; else NULL. */
const slab_type *slab_complex_part(const slab_type *type);
/* What an array, or an array of arrays, is made of. Any other type is its own element. */
const slab_type *slab_array_element(const slab_type *type);
const char *slab_class_name(slab_class kind);
/* Whether a value is one byte count and its bytes, unlike a compound or array that holds such. */
bool slab_type_is_counted(const slab_type *type);
/* The length of the value that starts at `bytes`. */
size_t slab_value_size(const slab_type *type, const uint8_t *bytes);
/* The length of `count` adjacent values. */
size_t slab_values_size(const slab_type *type, const uint8_t *bytes, size_t count);
/* Fills `length` bytes with copies of a value of `size` bytes, or with zeros if it is NULL. */
void slab_repeat_value(const uint8_t *value, size_t size, uint8_t *to, size_t length);
/* The element count, saturating at UINT64_MAX. */
uint64_t slab_shape_count(const slab_shape *shape);

typedef struct {
    const uint8_t *bytes;
    size_t size;
} slab_bytes;

/* The content of a string, opaque value, reference or sequence, without its count or padding.
 * Moves `*from` past the value. */
static inline slab_bytes slab_take_content(const slab_type *type, const uint8_t **from)
{
    slab_bytes content = {*from, type->size};
    if (type->size == 0) {
        uint32_t size;
        memcpy(&size, *from, sizeof size);
        content = (slab_bytes){*from + sizeof size, size};
    }
    *from = content.bytes + content.size;
    if (!type->size || type->kind != SLAB_STRING)
        return content;
    for (uint64_t last; content.size >= sizeof last; content.size -= sizeof last) {
        memcpy(&last, content.bytes + content.size - sizeof last, sizeof last);
        if (last)
            return (slab_bytes){content.bytes, content.size - (size_t)__builtin_clzll(last) / 8};
    }
    while (content.size && !content.bytes[content.size - 1])
        content.size--;
    return content;
}

/* Widens adjacent numbers, which need not be aligned. Vectorised. */
void slab_numbers_to_doubles(slab_number number, const uint8_t *from, size_t count, double *to);

#endif
