/* The shortest decimal that reads back as a given float, and of those the nearest.
 *
 * The method is Raffaello Giulietti's Schubfach. Let 10^k be the greatest power of ten that is no
 * wider than the interval of numbers that round to the float. That interval holds at most one
 * multiple of 10^(k+1), which is then the answer; otherwise the nearest multiple of 10^k is. */
#ifndef SLAB_ENCODE_DECIMAL_H
#define SLAB_ENCODE_DECIMAL_H

#include <stdint.h>

typedef struct {
    unsigned fraction_bits, exponent_bits;
    unsigned head_digits; /* the most that a decimal's head has */
    uint64_t least_head;
} slab_float_format;

#define SLAB_BINARY32 ((slab_float_format){23, 8, 8, 100000})
#define SLAB_BINARY64 ((slab_float_format){52, 11, 16, 100000000000000})

/* (head + last / 10) * 10^exponent */
typedef struct {
    uint64_t head;
    unsigned last;
    int exponent;
} slab_decimal;

/* The leading 128 bits of 10^-293 to 10^324, rounded up. */
typedef struct {
    uint64_t high, low;
} slab_power;

extern const slab_power slab_powers_of_ten[];

static inline const slab_power *slab_power_of_ten(int exponent)
{
    return &slab_powers_of_ten[exponent + 293];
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

/* What to add to a stored exponent for the weight of the significand's lowest bit. */
static inline int slab_exponent_offset(slab_float_format format)
{
    return 1 - (1 << (format.exponent_bits - 1)) - (int)format.fraction_bits;
}

/* For any finite float but zero. The sign bit is ignored. */
slab_decimal slab_decimal_of(uint64_t bits, bool single);

#endif
