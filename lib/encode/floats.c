/* Floats as text: see printer.h for the passes, and decimal.h for the method.
 *
 * Scaling a float by 10^-(k+1) gives a whole `head` and a fractional `rest`. If a whole number is
 * within reach, that is the decimal; otherwise the rest rounds to one more digit. This shortcut,
 * from the yy and xjb algorithms, takes one multiplication. It is done with 32 bits of the
 * rest, and whatever comes too near a border to be sure is left to slab_decimal_of. */
#include "encode/decimal.h"
#include "encode/printer.h"

#include <stdlib.h>

enum {
    BLOCK = SLAB_NUMBER_BLOCK,
    DOUBT = 32, /* in units of the last bit: above the error, which is under 12 */
    NAME_WORDS = sizeof((slab_name){}.text) / 8,
    LEADING_WORDS = 3 * NAME_WORDS + 1, /* the names, and zeros */
};

/* In pairs that share a stored exponent; the second of each has a fraction of zero. */
enum { ORDINARY, LOPSIDED, SUBNORMAL, ZERO, NOT_A_NUMBER, INFINITE };

/* A slab_power as it lies in memory, named from the most significant half down. */
typedef struct {
    uint32_t second, first, fourth, third;
} power_in_halves;

typedef struct {
    uint32_t negative[BLOCK], kind[BLOCK], shift[BLOCK];
    uint32_t factor_high[BLOCK], factor_low[BLOCK];
    power_in_halves power[BLOCK];
    uint32_t rest[BLOCK], reach[BLOCK], doubtful[BLOCK]; /* reach: half of the interval's width */
    /* The decimal, with its head as two words. */
    uint32_t upper[BLOCK], lower[BLOCK], last[BLOCK];
    int32_t exponent[BLOCK];
    /* Its text: zeros before the first digit, digits that count, and digits before the point. */
    int32_t zeros[BLOCK], count[BLOCK], point[BLOCK];
    /* Without an exponent, if `length` is not 0: where it starts in the words, and its parts. */
    int32_t start[BLOCK], whole[BLOCK], length[BLOCK];
    uint32_t suffix[BLOCK], suffix_length[BLOCK]; /* otherwise: the exponent's text */
} floats;

SLAB_INLINE size_t size_of(slab_float_format format)
{
    return (1 + format.exponent_bits + format.fraction_bits) / 8;
}

/* A decimal takes the words of its head, and one with its last digit and seven zeros. Those zeros
 * also lead the next decimal. */
SLAB_INLINE size_t span_of(slab_float_format format)
{
    return format.head_digits / 8 + 1;
}

SLAB_INLINE void classify(floats *block, size_t i, uint64_t bits, slab_float_format format)
{
    uint32_t all_ones = (1U << format.exponent_bits) - 1;
    uint32_t top = (uint32_t)(bits >> format.fraction_bits), stored = top & all_ones;
    uint64_t fraction = bits & ((UINT64_C(1) << format.fraction_bits) - 1);
    bool plain = ((uint32_t)fraction | (uint32_t)(fraction >> 32)) == 0;
    int binary = (int)stored + slab_exponent_offset(format);
    block->negative[i] = top >> format.exponent_bits;
    block->kind[i] = slab_pick(stored == 0, SUBNORMAL, ORDINARY) +
                     slab_pick(stored == all_ones, NOT_A_NUMBER, 0) + plain;
    block->exponent[i] = slab_log10_of_power_of_two(binary) + 1;
    block->shift[i] =
        (uint32_t)(-binary - slab_log2_of_power_of_ten(-block->exponent[i])); /* 1 to 4 */
    uint64_t factor = (fraction | UINT64_C(1) << format.fraction_bits) << 4 >> block->shift[i];
    block->factor_high[i] = (uint32_t)(factor >> 32);
    block->factor_low[i] = (uint32_t)factor;
}

/* In halves of 32 bits, which is what vector units multiply. Leaves the low bits of the whole head
 * in `lower`, and `upper` at most one too small. The partial products that are left out come to
 * less than the last bit of the rest. */
SLAB_INLINE void scale(floats *block, size_t i, slab_float_format format)
{
    uint64_t high = block->factor_high[i], low = block->factor_low[i];
    power_in_halves power = block->power[i];
    uint64_t middle = (uint32_t)(low * power.first) + (low * power.second >> 32);
    uint64_t above = low * power.first >> 32;
    if (size_of(format) == 8) {
        middle += high * power.second + (high * power.third >> 32);
        above += high * power.first;
    }
    above += middle >> 32; /* eight times the head */
    uint64_t inverse = (UINT64_C(1) << 58) / SLAB_WORD_BASE;
    block->upper[i] =
        size_of(format) == 4 ? 0 : (uint32_t)((uint32_t)(above >> 25) * inverse >> 36);
    block->lower[i] = (uint32_t)(above >> 3);
    block->rest[i] = (uint32_t)above << 29 | (uint32_t)middle >> 3;
    block->reach[i] = power.first >> block->shift[i];
}

SLAB_INLINE void decide(floats *block, size_t i, slab_float_format format)
{
    uint32_t rest = block->rest[i], reach = block->reach[i];
    uint32_t upwards = rest >> 31, gap = (rest ^ -upwards) + upwards; /* to a whole number */
    uint32_t tenths = (rest >> 4) * 10 + (1U << 27);
    bool head_suffices = gap < reach, zero = block->kind[i] == ZERO;
    bool near_border = (gap - reach + DOUBT < 2 * DOUBT) | ((tenths + DOUBT) << 4 < 32 * DOUBT);
    /* A lopsided interval reaches only half as far down. */
    bool lopsided = (block->kind[i] == LOPSIDED) & (gap > reach / 4);
    block->doubtful[i] =
        (near_border | lopsided | (block->kind[i] == SUBNORMAL)) & (block->kind[i] < ZERO);

    uint32_t lower = block->lower[i] - block->upper[i] * SLAB_WORD_BASE + (upwards & head_suffices);
    bool carry = size_of(format) == 8 && lower >= SLAB_WORD_BASE;
    block->upper[i] = slab_pick(zero, 0, block->upper[i] + carry);
    block->lower[i] = slab_pick(zero, 0, lower - slab_pick(carry, SLAB_WORD_BASE, 0));
    block->last[i] = slab_pick(zero | head_suffices, 0, tenths >> 28);
    /* Zero passes for the least head, with one digit before the point. */
    uint32_t of_zero = size_of(format) == 4 ? -5U : -14U;
    block->exponent[i] = (int32_t)slab_pick(zero, of_zero, (uint32_t)block->exponent[i]);
}

SLAB_INLINE void settle(floats *block, size_t i, uint64_t bits, slab_float_format format)
{
    slab_decimal decimal = slab_decimal_of(bits, size_of(format) == 4);
    block->upper[i] = (uint32_t)(decimal.head / SLAB_WORD_BASE);
    block->lower[i] = (uint32_t)(decimal.head % SLAB_WORD_BASE);
    block->last[i] = decimal.last;
    block->exponent[i] = decimal.exponent;
}

/* Takes `zeros` zeros off the word's end if it has them, and returns how many it took. Times the
 * inverse of 5^zeros modulo 2^32 and rotated, a multiple of `power` gives its quotient, and any
 * other number more than the greatest quotient. */
SLAB_INLINE uint32_t strip(uint32_t *word, unsigned zeros, uint32_t power, uint32_t inverse)
{
    uint32_t product = *word * inverse, quotient = product >> zeros | product << (32 - zeros);
    bool divisible = quotient < SLAB_WORD_BASE / power;
    *word = slab_pick(divisible, quotient, *word);
    return slab_pick(divisible, zeros, 0);
}

SLAB_INLINE void measure(floats *block, size_t i, slab_float_format format)
{
    bool single = size_of(format) == 4;
    uint32_t lower = block->lower[i], head_digits = format.head_digits;
    bool ends_early = !single && lower == 0;
    uint32_t tail = slab_pick(ends_early, block->upper[i], lower);
    uint32_t end = head_digits - slab_pick(ends_early, 8, 0);
    end -= strip(&tail, 4, 10000, 0x3afb7e91);
    end -= strip(&tail, 2, 100, 0xc28f5c29);
    end -= strip(&tail, 1, 10, 0xcccccccd);
    int32_t zeros = single ? (lower < 10000000) + (lower < 1000000) : block->upper[i] < 10000000;
    block->zeros[i] = zeros;
    block->count[i] = (int32_t)slab_pick(block->last[i], head_digits + 1, end) - zeros;
    block->point[i] = (int32_t)head_digits - zeros + block->exponent[i];
}

/* No exponent from 0.0001, as in Python, to as far as the words reach. */
SLAB_INLINE void lay_out(floats *block, size_t i, slab_float_format format)
{
    int32_t point = block->point[i], most = size_of(format) == 4 ? 13 : 16;
    int32_t whole = point > 1 ? point : 1;
    int32_t fraction = block->count[i] - point > 1 ? block->count[i] - point : 1;
    block->start[i] = block->zeros[i] + point - whole;
    block->whole[i] = whole;
    block->length[i] =
        (int32_t)slab_pick((point >= -3) & (point <= most), (uint32_t)(whole + 1 + fraction), 0);
}

/* NaN and the infinities are laid out like digits, from names that lie before the words, as a
 * branch would be mispredicted where they are scattered. */
SLAB_INLINE void lay_out_name(floats *block, size_t i, const uint32_t *sizes, size_t span)
{
    bool named = block->kind[i] >= NOT_A_NUMBER, is_nan = block->kind[i] == NOT_A_NUMBER;
    uint32_t which = slab_pick(is_nan, 0, 1 + block->negative[i]);
    uint32_t size = slab_pick(is_nan, sizes[0], slab_pick(block->negative[i], sizes[2], sizes[1]));
    uint32_t start = 8 * (which * NAME_WORDS - LEADING_WORDS - (uint32_t)(span * i));
    block->start[i] = (int32_t)slab_pick(named, start, (uint32_t)block->start[i]);
    block->whole[i] = (int32_t)slab_pick(named, size, (uint32_t)block->whole[i]);
    block->length[i] = (int32_t)slab_pick(named, size, (uint32_t)block->length[i]);
    block->negative[i] = slab_pick(named, 0, block->negative[i]);
}

/* What follows the e. */
SLAB_INLINE void spell_exponent(floats *block, size_t i)
{
    uint32_t negative = block->point[i] < 1, magnitude = (uint32_t)abs(block->point[i] - 1);
    uint32_t tens = magnitude * 205 >> 11, hundreds = magnitude * 41 >> 12;
    uint32_t digits = 1U + (magnitude >= 10) + (magnitude >= 100);
    uint32_t text = hundreds | (tens - 10 * hundreds) << 8 | (magnitude - 10 * tens) << 16;
    text = (text | 0x303030) >> (24 - 8 * digits);
    block->suffix[i] = slab_pick(negative, text << 8 | '-', text);
    block->suffix_length[i] = digits + negative;
}

/* 1.25e-7 */
SLAB_INLINE uint8_t *put_scientific(uint8_t *to, const floats *block, size_t i,
                                    const uint8_t *digits)
{
    memcpy(to, digits, 1);
    to[1] = '.';
    memcpy(to + 2, digits + 1, 16);
    to += block->count[i] + (block->count[i] > 1);
    *to++ = 'e';
    memcpy(to, &block->suffix[i], sizeof block->suffix[i]);
    return to + block->suffix_length[i];
}

SLAB_INLINE uint8_t *put_float(const slab_printer *printer, const floats *block, size_t i,
                               const uint8_t *digits, slab_float_format format)
{
    uint8_t *to = slab_put_sign(printer->to, block->negative[i]);
    if (__builtin_expect(block->length[i] != 0, true)) {
        ptrdiff_t whole = block->whole[i];
        digits += block->start[i];
        memcpy(to, digits, 16);
        to[whole] = '.';
        memcpy(to + whole + 1, digits + whole, 4 * size_of(format));
        return to + block->length[i];
    }
    return put_scientific(to, block, i, digits + block->zeros[i]);
}

SLAB_INLINE void find_decimals(floats *block, const uint8_t *from, size_t count,
                               slab_float_format format)
{
    uint32_t any_doubt = 0;
    for (size_t i = 0; i < count; i++)
        classify(block, i, slab_load(from + i * size_of(format), size_of(format)), format);
    for (size_t i = 0; i < count; i++)
        memcpy(&block->power[i], slab_power_of_ten(-block->exponent[i]), sizeof(slab_power));
    for (size_t i = 0; i < count; i++)
        scale(block, i, format);
    for (size_t i = 0; i < count; i++) {
        decide(block, i, format);
        any_doubt |= block->doubtful[i];
    }
    for (size_t i = 0; any_doubt && i < count; i++)
        if (block->doubtful[i])
            settle(block, i, slab_load(from + i * size_of(format), size_of(format)), format);
}

SLAB_INLINE void plan_names(floats *block, size_t count, size_t span, const slab_notation *notation,
                            uint64_t *words)
{
    const slab_name *names[] = {&notation->not_a_number, &notation->infinity,
                                &notation->minus_infinity};
    uint32_t sizes[SLAB_COUNT_OF(names)]; /* loading them in the loop keeps it from vectorising */
    for (size_t i = 0; i < SLAB_COUNT_OF(names); i++) {
        memcpy(words - LEADING_WORDS + i * NAME_WORDS, names[i]->text, sizeof names[i]->text);
        sizes[i] = (uint32_t)names[i]->size;
    }
    for (size_t i = 0; i < count; i++)
        lay_out_name(block, i, sizes, span);
}

SLAB_INLINE void plan_texts(floats *block, size_t count, slab_float_format format,
                            const slab_notation *notation, uint64_t *words)
{
    uint32_t any_name = 0, any_exponent = 0;
    for (size_t i = 0; i < count; i++) {
        measure(block, i, format);
        lay_out(block, i, format);
        any_name |= block->kind[i] >= NOT_A_NUMBER;
    }
    if (any_name)
        plan_names(block, count, span_of(format), notation, words);
    for (size_t i = 0; i < count; i++)
        any_exponent |= block->length[i] == 0;
    if (!any_exponent)
        return;
    for (size_t i = 0; i < count; i++)
        spell_exponent(block, i);
}

SLAB_INLINE void spell_decimals(const floats *block, size_t count, size_t span, uint64_t *words)
{
    uint64_t upper[BLOCK], lower[BLOCK];
    if (span == 3)
        slab_spell(block->upper, count, upper);
    slab_spell(block->lower, count, lower);
    for (size_t i = 0; i < count; i++) {
        if (span == 3)
            words[span * i] = upper[i];
        words[span * i + span - 2] = lower[i];
        words[span * i + span - 1] = SLAB_ZERO_DIGITS + block->last[i];
    }
}

SLAB_INLINE void print(slab_printer *printer, const uint8_t *from, size_t count,
                       slab_float_format format)
{
    floats block;
    find_decimals(&block, from, count, format);
    uint64_t storage[LEADING_WORDS + SLAB_MOST_WORDS], *words = storage + LEADING_WORDS;
    plan_texts(&block, count, format, printer->notation, words);
    size_t span = span_of(format);
    words[-1] = SLAB_ZERO_DIGITS;
    spell_decimals(&block, count, span, words);
    for (size_t i = 0; i < count; i++)
        slab_end_number(printer, i,
                        put_float(printer, &block, i, (uint8_t *)(words + span * i), format));
}

SLAB_VECTORISED static void print_block(slab_printer *printer, slab_number number,
                                        const uint8_t *from, size_t count)
{
    slab_printer own = *printer; /* which the output cannot alias, and so stays in registers */
    if (number == SLAB_F32)
        print(&own, from, count, SLAB_BINARY32);
    else
        print(&own, from, count, SLAB_BINARY64);
    *printer = own;
}

void slab_print_floats(slab_printer *printer, slab_number number, const uint8_t *from, size_t count)
{
    print_block(printer, number, from, count);
}

uint8_t *slab_print_float(uint8_t *to, slab_number number, const uint8_t *from,
                          const slab_notation *notation)
{
    slab_printer printer = {.to = to, .left = UINT64_MAX, .notation = notation};
    if (number == SLAB_F32)
        print(&printer, from, 1, SLAB_BINARY32);
    else
        print(&printer, from, 1, SLAB_BINARY64);
    return printer.end;
}
