#include "hdf5/value/number.h"

#include "base/bytes.h"
#include "base/checked.h"

typedef struct {
    unsigned exponent_bits, mantissa_bits;
    int64_t bias;
} ieee_format;

static const ieee_format formats[] = {
    [SLAB_F16] = {5, 10, 15},
    [SLAB_F32] = {8, 23, 127},
    [SLAB_F64] = {11, 52, 1023},
};

/* `count` is 0 to 64. */
static uint64_t ones(unsigned count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static unsigned fraction_bits(const slab_stored_type *stored)
{
    return stored->mantissa_bits - !stored->implied_bit;
}

slab_number h5_integer_number(const slab_stored_type *stored)
{
    if (stored->precision <= 8)
        return stored->is_signed ? SLAB_I8 : SLAB_U8;
    if (stored->precision <= 16)
        return stored->is_signed ? SLAB_I16 : SLAB_U16;
    if (stored->precision <= 32)
        return stored->is_signed ? SLAB_I32 : SLAB_U32;
    if (stored->precision <= 64)
        return stored->is_signed ? SLAB_I64 : SLAB_U64;
    return SLAB_F64;
}

static bool holds(const ieee_format *format, const slab_stored_type *stored)
{
    int64_t bias = stored->exponent_bias;
    int64_t largest_exponent = (int64_t)ones(stored->exponent_bits) - 1 - bias;
    return fraction_bits(stored) <= format->mantissa_bits && largest_exponent <= format->bias &&
           bias + fraction_bits(stored) <= format->bias + format->mantissa_bits;
}

slab_number h5_float_number(const slab_stored_type *stored)
{
    if (holds(&formats[SLAB_F16], stored))
        return SLAB_F16;
    return holds(&formats[SLAB_F32], stored) ? SLAB_F32 : SLAB_F64;
}

/* Sign, exponent and mantissa from the top, with no gaps. */
static bool has_layout(const slab_stored_type *stored, ieee_format format)
{
    return stored->order != SLAB_VAX_ORDER && stored->implied_bit && stored->mantissa_at == 0 &&
           stored->mantissa_bits == format.mantissa_bits &&
           stored->exponent_at == format.mantissa_bits &&
           stored->exponent_bits == format.exponent_bits && stored->exponent_bias == format.bias &&
           stored->sign_at == format.mantissa_bits + format.exponent_bits &&
           stored->sign_at + 1 == 8 * stored->size;
}

bool h5_number_is_standard(const slab_type *type)
{
    if (type->kind == SLAB_FLOAT)
        return has_layout(&type->stored, formats[type->number]);
    return type->stored.size == type->size && type->stored.precision == 8 * type->size;
}

bool h5_number_is_bfloat16(const slab_type *type)
{
    return type->kind == SLAB_FLOAT && type->stored.order == SLAB_LITTLE_ENDIAN &&
           has_layout(&type->stored, (ieee_format){8, 7, 127});
}

/* Bits 64 * index and up of a stored value. VAX order is big-endian in little-endian pairs. */
static inline uint64_t stored_word(const slab_stored_type *stored, const uint8_t *value,
                                   size_t index)
{
    size_t below = 8 * index, size = slab_min(8, stored->size - below);
    if (stored->order == SLAB_LITTLE_ENDIAN)
        return slab_load(value + below, size);
    uint64_t word = __builtin_bswap64(slab_load(value + stored->size - below - size, size));
    word >>= (64 - 8 * size) % 64;
    if (stored->order == SLAB_VAX_ORDER)
        word = (word & 0x00ff00ff00ff00ff) << 8 | (word >> 8 & 0x00ff00ff00ff00ff);
    return word;
}

/* 1 to 64 bits, which lie inside the value. */
static inline uint64_t stored_bits(const slab_stored_type *stored, const uint8_t *value,
                                   unsigned at, unsigned count)
{
    unsigned shift = at % 64;
    uint64_t bits = stored_word(stored, value, at / 64) >> shift;
    if (shift && shift + count > 64)
        bits |= stored_word(stored, value, at / 64 + 1) << (64 - shift);
    return bits & ones(count);
}

uint64_t h5_nearest_float(slab_number number, bool negative, uint64_t significand, int64_t exponent)
{
    const ieee_format *format = &formats[number];
    uint64_t sign = (uint64_t)negative << (format->exponent_bits + format->mantissa_bits);
    if (!significand)
        return sign;
    int zeros = __builtin_clzll(significand);
    significand <<= zeros;
    int64_t biased = exponent + 63 - zeros + format->bias;
    if (biased > 2 * format->bias)
        return sign | ones(format->exponent_bits) << format->mantissa_bits;

    int64_t dropped = 63 - format->mantissa_bits + (biased < 1 ? 1 - biased : 0);
    if (dropped > 64)
        return sign;
    uint64_t kept = significand >> 1 >> (dropped - 1), rest = significand << (64 - dropped);
    const uint64_t half = UINT64_C(1) << 63;
    kept += rest > half || (rest == half && kept % 2);
    /* The leading bit adds one to the exponent, and so does a carry out of the rounding. */
    return sign | (((uint64_t)(biased < 1 ? 0 : biased - 1) << format->mantissa_bits) + kept);
}

/* Takes a magnitude of any length, a word at a time from the bottom, and keeps what rounding
 * needs: its leading 64 bits, with the last one set if any below them is. */
typedef struct {
    uint64_t significand;
    int64_t exponent;
    int64_t position;        /* of the next word */
    uint64_t previous, rest; /* the word below it, and the others ORed */
} magnitude;

static inline void add_word(magnitude *m, uint64_t word)
{
    if (word) {
        int zeros = __builtin_clzll(word);
        bool inexact = m->previous << zeros || m->rest;
        m->significand = word << zeros | m->previous >> 1 >> (63 - zeros) | inexact;
        m->exponent = m->position - zeros;
    }
    m->rest |= m->previous;
    m->previous = word;
    m->position += 64;
}

static uint64_t wide_integer(const slab_stored_type *stored, const uint8_t *value)
{
    unsigned top = stored->bit_offset + stored->precision - 1;
    bool negative = stored->is_signed && stored_bits(stored, value, top, 1);
    bool carry = true;
    magnitude m = {};
    for (unsigned done = 0; done < stored->precision; done += 64) {
        unsigned count = slab_min(64, stored->precision - done);
        uint64_t word = stored_bits(stored, value, stored->bit_offset + done, count);
        if (negative) {
            word = (~word + carry) & ones(count);
            carry = carry && !word;
        }
        add_word(&m, word);
    }
    return h5_nearest_float(SLAB_F64, negative, m.significand, m.exponent);
}

static uint64_t narrow_integer(const slab_stored_type *stored, const uint8_t *value)
{
    uint64_t bits = stored_bits(stored, value, stored->bit_offset, stored->precision);
    uint64_t sign = stored->is_signed ? ones(stored->precision - 1) + 1 : 0;
    return (bits ^ sign) - sign;
}

/* The lowest `bits` of the mantissa, with a one above them if `leading`. */
static inline magnitude read_mantissa(const slab_stored_type *stored, const uint8_t *value,
                                      unsigned bits, bool leading)
{
    magnitude m = {};
    for (unsigned done = 0; done < bits + leading; done += 64) {
        unsigned count = slab_min(64, bits - done);
        uint64_t word = count ? stored_bits(stored, value, stored->mantissa_at + done, count) : 0;
        add_word(&m, count < 64 ? word | (uint64_t)leading << count : word);
    }
    return m;
}

/* As in libhdf5, every layout has IEEE 754's subnormals, infinities and NaNs. */
static uint64_t any_float(const slab_stored_type *stored, const uint8_t *value, slab_number number)
{
    bool negative = stored_bits(stored, value, stored->sign_at, 1);
    uint64_t biased = stored_bits(stored, value, stored->exponent_at, stored->exponent_bits);
    if (biased == ones(stored->exponent_bits)) {
        uint64_t infinity = h5_nearest_float(number, negative, 1, INT32_MAX);
        bool is_nan = read_mantissa(stored, value, fraction_bits(stored), false).significand;
        return infinity | (uint64_t)is_nan << (formats[number].mantissa_bits - 1);
    }
    magnitude m =
        read_mantissa(stored, value, stored->mantissa_bits, stored->implied_bit && biased);
    int64_t exponent = (int64_t)slab_max(biased, 1) - stored->exponent_bias - fraction_bits(stored);
    return h5_nearest_float(number, negative, m.significand, m.exponent + exponent);
}

void h5_convert_numbers(const slab_type *type, const uint8_t *from, size_t count, uint8_t *to)
{
    const slab_stored_type stored = type->stored; /* a copy that the stores cannot alias */
    const size_t size = type->size;
    if (type->kind == SLAB_FLOAT)
        for (size_t i = 0; i < count; i++)
            slab_store(to + i * size, any_float(&stored, from + i * stored.size, type->number),
                       size);
    else if (type->number == SLAB_F64)
        for (size_t i = 0; i < count; i++)
            slab_store(to + i * size, wide_integer(&stored, from + i * stored.size), size);
    else
        for (size_t i = 0; i < count; i++)
            slab_store(to + i * size, narrow_integer(&stored, from + i * stored.size), size);
}
