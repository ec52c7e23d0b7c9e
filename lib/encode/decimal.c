/* Schubfach in full: see "The Schubfach way to render doubles" by Raffaello Giulietti. */
#include "encode/decimal.h"

__extension__ typedef unsigned __int128 uint128;

/* The whole part of the product, made odd if a fraction is lost. That keeps every comparison with
 * an even number exact. */
static uint64_t scale_to_odd(slab_power power, uint64_t factor)
{
    uint128 product = (uint128)power.high * factor + (uint64_t)((uint128)power.low * factor >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* The best whole number from `lower` to `upper`. The arguments count quarters. */
static uint64_t choose(uint64_t lower, uint64_t value, uint64_t upper)
{
    uint64_t below = value / 4;
    uint64_t round = below / 10 * 10;
    if (below >= 10 && lower <= 4 * round)
        return round;
    if (below >= 10 && 4 * (round + 10) <= upper)
        return round + 10;
    bool below_fits = lower <= 4 * below, above_fits = 4 * (below + 1) <= upper;
    if (below_fits != above_fits)
        return below + above_fits;
    return below + (value + below % 2 > 4 * below + 2);
}

/* Of significand * 2^binary. Below a power of two floats lie twice as close: it is `lopsided`. */
static slab_decimal shortest(uint64_t significand, int binary, bool lopsided, uint64_t least_head)
{
    /* The lopsided interval is 3/4 as wide. */
    int exponent =
        lopsided ? (binary * 1262611 - 524031) >> 22 : slab_log10_of_power_of_two(binary);
    slab_power power = *slab_power_of_ten(-exponent);
    int shift = binary + slab_log2_of_power_of_ten(-exponent) + 1;
    uint64_t open = significand % 2; /* a tie reads back as the even neighbour */
    uint64_t digits = choose(scale_to_odd(power, (4 * significand - 2 + lopsided) << shift) + open,
                             scale_to_odd(power, (4 * significand) << shift),
                             scale_to_odd(power, (4 * significand + 2) << shift) - open);
    for (; digits < 10 * least_head; exponent--)
        digits *= 10;
    return (slab_decimal){digits / 10, (unsigned)(digits % 10), exponent + 1};
}

slab_decimal slab_decimal_of(uint64_t bits, bool single)
{
    slab_float_format format = single ? SLAB_BINARY32 : SLAB_BINARY64;
    unsigned all_ones = (1U << format.exponent_bits) - 1;
    unsigned stored_exponent = (unsigned)(bits >> format.fraction_bits) & all_ones;
    uint64_t fraction = bits & ((UINT64_C(1) << format.fraction_bits) - 1);
    /* Python and JavaScript parse to a double and narrow that. This is the only float32 whose
     * shortest form, 7.038531e-26, is then rounded twice to its neighbour; it gets a digit more. */
    if (single && stored_exponent == 0x2b && fraction == 0x2e43fd)
        return (slab_decimal){7038530, 7, -32};

    int offset = slab_exponent_offset(format);
    if (stored_exponent == 0)
        return shortest(fraction, 1 + offset, false, format.least_head);
    return shortest(fraction | UINT64_C(1) << format.fraction_bits, (int)stored_exponent + offset,
                    fraction == 0 && stored_exponent > 1, format.least_head);
}
