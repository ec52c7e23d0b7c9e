/* Numbers below 10^8 as words of eight ASCII digits, leading zeros included. */
#ifndef SLAB_ENCODE_DIGITS_H
#define SLAB_ENCODE_DIGITS_H

#include <stddef.h>
#include <stdint.h>

#define SLAB_WORD_BASE 100000000
#define SLAB_ZERO_DIGITS UINT64_C(0x3030303030303030)

/* Halves the number three times, dividing all the parts with one multiplication each time. */
static inline uint64_t slab_eight_digits(uint64_t number)
{
    uint64_t upper = (number * 109951163) >> 40;
    uint64_t fours = (number << 32) - upper * ((UINT64_C(10000) << 32) - 1);
    upper = ((fours * 5243) >> 19) & UINT64_C(0x0000007f0000007f);
    uint64_t pairs = (fours << 16) - upper * ((100 << 16) - 1);
    upper = ((pairs * 103) >> 10) & UINT64_C(0x000f000f000f000f);
    return (pairs << 8) - upper * ((10 << 8) - 1) + SLAB_ZERO_DIGITS;
}

/* The same for many words, in place. */
void slab_spell_words(uint64_t *words, size_t count);

#endif
