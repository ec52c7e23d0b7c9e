/* The shortest decimal that reads back as a given float, and of those the nearest.
 *
 * The method is Raffaello Giulietti's Schubfach. Let 10^k be the greatest power of ten that is no
 * wider than the interval of numbers that round to the float. That interval holds at most one
 * multiple of 10^(k+1), which is then the answer; otherwise the nearest multiple of 10^k is.
 *
 * One multiplication by 10^-(k+1) nearly always tells which, as in Yaoyuan Guo's and Xiang JunBo's
 * variants. What it leaves in doubt goes to slab_decimal_exactly. */
#ifndef SLAB_ENCODE_DECIMAL_H
#define SLAB_ENCODE_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

__extension__ typedef unsigned __int128 slab_uint128;

typedef struct {
    unsigned fraction_bits, exponent_bits;
    unsigned head_digits; /* the most that a decimal's head has */
    uint64_t doubt;       /* above the estimate's error, in units of 2^-64 */
} slab_float_format;

#define SLAB_BINARY32 ((slab_float_format){23, 8, 8, UINT64_C(1) << 36})
#define SLAB_BINARY64 ((slab_float_format){52, 11, 16, 32})

/* (head + last / 10) * 10^exponent. Unless the value is zero, one of the first eight of the head's
 * `head_digits` is not zero. */
typedef struct {
    uint64_t head;
    unsigned last;
    int exponent;
} slab_decimal;

/* Exponents that stand for values without digits. */
enum { SLAB_NOT_A_NUMBER = 1000, SLAB_INFINITE = 2000 };

/* The leading 128 bits of 10^-293 to 10^324, rounded up. */
typedef struct {
    uint64_t high, low;
} slab_power;

extern const slab_power slab_powers_of_ten[];

static inline slab_power slab_power_of_ten(int exponent)
{
    return slab_powers_of_ten[exponent + 293];
}

/* floor(log10(2^exponent)) and floor(log2(10^exponent)), over the range of a double. */
static inline int slab_log10_of_power_of_two(int exponent)
{
    return (exponent * 315653) >> 20;
}

static inline int slab_log2_of_power_of_ten(int exponent)
{
    return (exponent * 1741647) >> 19;
}

/* The upper 128 bits of the product. */
static inline slab_uint128 slab_power_times(slab_power power, uint64_t factor)
{
    return (slab_uint128)power.high * factor + (uint64_t)(((slab_uint128)power.low * factor) >> 64);
}

/* What to add to a stored exponent for the weight of the significand's lowest bit. */
static inline int slab_exponent_offset(slab_float_format format)
{
    return 1 - (1 << (format.exponent_bits - 1)) - (int)format.fraction_bits;
}

/* For any float, given its two stored fields. */
slab_decimal slab_decimal_exactly(uint64_t fraction, unsigned stored_exponent, bool single);

/* The sign bit is ignored. */
__attribute__((always_inline)) static inline slab_decimal slab_decimal_of(uint64_t bits,
                                                                          slab_float_format format)
{
    bool single = format.head_digits == 8;
    uint64_t implied = UINT64_C(1) << format.fraction_bits;
    unsigned all_ones = (1U << format.exponent_bits) - 1;
    uint64_t fraction = bits & (implied - 1);
    unsigned stored = (unsigned)(bits >> format.fraction_bits) & all_ones;
    if (__builtin_expect(fraction == 0 || stored - 1 >= all_ones - 1, false))
        return slab_decimal_exactly(fraction, stored, single);

    int binary = (int)stored + slab_exponent_offset(format);
    int exponent = slab_log10_of_power_of_two(binary) + 1;
    slab_power power = slab_power_of_ten(-exponent);
    if (single)
        power.low = 0;
    int shift = -binary - slab_log2_of_power_of_ten(-exponent); /* 1 to 4 */
    slab_uint128 scaled = slab_power_times(power, (implied | fraction) << 4 >> shift);

    /* In 64-bit fixed point: what follows the head, and half of the interval's width. */
    uint64_t rest = (uint64_t)(scaled >> 3);
    uint64_t reach = power.high >> shift;
    uint64_t gap = (int64_t)rest < 0 ? -rest : rest; /* to the nearest whole number */
    uint64_t tenths = (rest >> 4) * 10 + (UINT64_C(1) << 59);
    if (__builtin_expect(gap - reach + format.doubt < 2 * format.doubt ||
                             (tenths + format.doubt) << 4 < 32 * format.doubt,
                         false))
        return slab_decimal_exactly(fraction, stored, single);

    uint64_t head_suffices = -(uint64_t)(gap < reach);
    return (slab_decimal){.head = (uint64_t)(scaled >> 67) + ((rest & head_suffices) >> 63),
                          .last = (unsigned)((tenths & ~head_suffices) >> 60),
                          .exponent = exponent};
}

#endif
