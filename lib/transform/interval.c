#include "transform/interval.h"

#include "base/simd.h"

#include <math.h>
#include <string.h>

enum { HALF_DIGITS = 11, HALF_LEAST_EXPONENT = -24, HALF_MAX = 65504 };

slab_exact slab_exact_read(slab_number number, const uint8_t *bytes)
{
    if (number == SLAB_I64) {
        int64_t value;
        memcpy(&value, bytes, sizeof value);
        return (slab_exact)value;
    }
    if (number == SLAB_U64) {
        uint64_t value;
        memcpy(&value, bytes, sizeof value);
        return (slab_exact)value;
    }
    double value;
    slab_numbers_to_doubles(number, bytes, 1, &value);
    return value;
}

static slab_exact round_to_half(slab_exact value)
{
    int exponent;
    frexpl(value, &exponent);
    int unit = exponent - HALF_DIGITS;
    if (unit < HALF_LEAST_EXPONENT)
        unit = HALF_LEAST_EXPONENT;
    slab_exact rounded = ldexpl(rintl(ldexpl(value, -unit)), unit);
    return fabsl(rounded) > HALF_MAX ? INFINITY : rounded;
}

slab_exact slab_exact_round(slab_number number, slab_exact value)
{
    if (!slab_number_is_float(number) || !isfinite(value))
        return value;
    slab_exact rounded = number == SLAB_F64   ? (double)value
                         : number == SLAB_F32 ? (float)value
                                              : round_to_half(value);
    return isfinite(rounded) ? rounded : value;
}

/* The least float that is not below `value`. Half floats are compared as doubles. */
static double float_ceiling(slab_number number, slab_exact value)
{
    if (number == SLAB_F32)
        return (float)value < value ? nextafterf((float)value, INFINITY) : (float)value;
    return (double)value < value ? nextafter((double)value, INFINITY) : (double)value;
}

static uint64_t integer_bits(slab_exact value)
{
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

slab_interval slab_interval_of(slab_number number, slab_exact low, slab_exact high, bool negated)
{
    slab_interval interval = {.number = number, .negated = negated};
    if (slab_number_is_float(number)) {
        interval.low = float_ceiling(number, low);
        interval.high = -float_ceiling(number, -high);
        return interval;
    }
    slab_exact values = ldexpl(1, 8 * (int)slab_number_size(number));
    slab_exact least = slab_number_is_signed(number) ? -values / 2 : 0;
    slab_exact first = fmaxl(ceill(low), least), last = fminl(floorl(high), least + (values - 1));
    if (low <= high && first <= last) {
        interval.first = integer_bits(first);
        interval.span = integer_bits(last) - interval.first;
    } else { /* nothing is the opposite of everything */
        interval.span = UINT64_MAX;
        interval.negated = !negated;
    }
    return interval;
}

/* Subtraction wraps, so one unsigned comparison tests both ends, for signed numbers too. */
#define DEFINE_INTEGER_TEST(name, type)                                                            \
    SLAB_VECTORISED static void name(const slab_interval *interval, const uint8_t *numbers,        \
                                     size_t count, uint8_t *restrict flags)                        \
    {                                                                                              \
        typedef type SLAB_UNALIGNED stored;                                                        \
        const stored *values = (const stored *)numbers;                                            \
        type first = (type)interval->first, span = (type)interval->span;                           \
        uint8_t passing = !interval->negated;                                                      \
        for (size_t i = 0; i < count; i++)                                                         \
            flags[i] |= (uint8_t)((type)(values[i] - first) <= span) ^ passing;                    \
    }

#define DEFINE_FLOAT_TEST(name, type)                                                              \
    SLAB_VECTORISED static void name(const slab_interval *interval, const uint8_t *numbers,        \
                                     size_t count, uint8_t *restrict flags)                        \
    {                                                                                              \
        typedef type SLAB_UNALIGNED stored;                                                        \
        const stored *values = (const stored *)numbers;                                            \
        type low = (type)interval->low, high = (type)interval->high;                               \
        uint8_t passing = !interval->negated;                                                      \
        for (size_t i = 0; i < count; i++)                                                         \
            flags[i] |= (uint8_t)((values[i] >= low) & (values[i] <= high)) ^ passing;             \
    }

DEFINE_INTEGER_TEST(reject_8_bits, uint8_t)
DEFINE_INTEGER_TEST(reject_16_bits, uint16_t)
DEFINE_INTEGER_TEST(reject_32_bits, uint32_t)
DEFINE_INTEGER_TEST(reject_64_bits, uint64_t)
DEFINE_FLOAT_TEST(reject_floats, float)
DEFINE_FLOAT_TEST(reject_doubles, double)

static void reject_halves(const slab_interval *interval, const uint8_t *numbers, size_t count,
                          uint8_t *flags)
{
    double widened[SLAB_STRIP];
    slab_numbers_to_doubles(SLAB_F16, numbers, count, widened);
    reject_doubles(interval, (const uint8_t *)widened, count, flags);
}

void slab_interval_reject(const slab_interval *interval, const uint8_t *numbers, size_t count,
                          uint8_t *flags)
{
    static void (*const kernels[])(const slab_interval *, const uint8_t *, size_t, uint8_t *) = {
        [SLAB_I8] = reject_8_bits,   [SLAB_U8] = reject_8_bits,   [SLAB_I16] = reject_16_bits,
        [SLAB_U16] = reject_16_bits, [SLAB_I32] = reject_32_bits, [SLAB_U32] = reject_32_bits,
        [SLAB_I64] = reject_64_bits, [SLAB_U64] = reject_64_bits, [SLAB_F16] = reject_halves,
        [SLAB_F32] = reject_floats,  [SLAB_F64] = reject_doubles,
    };
    kernels[interval->number](interval, numbers, count, flags);
}
