/* Numbers are printed a block at a time, in three passes with next to no branches: cut each into
 * words of eight digits, spell all the words, and copy the digits that count into place. Copies
 * have fixed sizes, and whatever they write too much is overwritten by what follows.
 *
 * Everything is inlined into the two entry points, once per type. */
#include "encode/number.h"

#include "base/checked.h"
#include "base/simd.h"
#include "encode/decimal.h"
#include "encode/digits.h"

#define INLINE __attribute__((always_inline)) static inline

enum {
    BLOCK = 64,
    RUN = 8 * BLOCK, /* numbers for which output is reserved at once */
    LONGEST = 27,    /* -1.2345678901234567e-308 and a row break */
    OVERRUN = 32,    /* how far a copy may reach past the end of its number */
    MOST_WORDS = 3 * BLOCK + 1 + OVERRUN / 8,
};

typedef struct {
    uint8_t *to;
    uint64_t left, width; /* numbers that this row still takes, and that a whole row does */
    size_t break_size;
    const slab_notation *notation;
} printer;

/* Follows a number with its separator. */
INLINE void separate(printer *print, uint8_t *end)
{
    if (__builtin_expect(--print->left != 0, true)) {
        *end = ',';
        print->to = end + 1;
    } else {
        memcpy(end, print->notation->row_break, sizeof print->notation->row_break);
        print->to = end + print->break_size;
        print->left = print->width;
    }
}

INLINE void spell(uint64_t *words, size_t count, bool lone)
{
    if (lone) {
        for (size_t i = 0; i < count; i++)
            words[i] = slab_eight_digits(words[i]);
    } else {
        slab_spell_words(words, count);
    }
}

/* Element `index` of unsigned numbers of `size` bytes. */
INLINE uint64_t load(const uint8_t *from, size_t index, size_t size)
{
    uint16_t two;
    uint32_t four;
    uint64_t eight;
    switch (size) {
    case 1:
        return from[index];
    case 2:
        memcpy(&two, from + 2 * index, 2);
        return two;
    case 4:
        memcpy(&four, from + 4 * index, 4);
        return four;
    default:
        memcpy(&eight, from + 8 * index, 8);
        return eight;
    }
}

INLINE uint8_t *put_sign(uint8_t *to, size_t negative)
{
    *to = '-';
    return to + negative;
}

/* Integers */

INLINE size_t count_digits(uint64_t value)
{
    static const uint64_t least[] = {0,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                     1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    size_t guess = (size_t)(64 - __builtin_clzll(value | 1)) * 1233 >> 12;
    return guess + (value >= least[guess]);
}

/* Each magnitude fits in `span` words. */
INLINE void print_magnitudes(printer *print, const uint64_t *magnitudes, const uint8_t *signs,
                             size_t count, size_t span, bool lone)
{
    uint64_t words[MOST_WORDS];
    for (size_t i = 0; i < count; i++) {
        uint64_t rest = magnitudes[i];
        for (size_t word = span - 1; word > 0; word--, rest /= SLAB_WORD_BASE)
            words[span * i + word] = rest % SLAB_WORD_BASE;
        words[span * i] = rest;
    }
    spell(words, span * count, lone);
    for (size_t i = 0; i < count; i++) {
        size_t digits = count_digits(magnitudes[i]);
        uint8_t *to = put_sign(print->to, signs[i]);
        memcpy(to, (uint8_t *)(words + span * (i + 1)) - digits, 8 * span);
        separate(print, to + digits);
    }
}

INLINE void print_integers(printer *print, const uint8_t *from, size_t count, size_t size,
                           bool is_signed, bool lone)
{
    uint64_t magnitudes[BLOCK], any = 0;
    uint8_t signs[BLOCK];
    for (size_t i = 0; i < count; i++) {
        uint64_t value = load(from, i, size);
        uint64_t negative = is_signed ? value >> (8 * size - 1) : 0;
        signs[i] = (uint8_t)negative;
        magnitudes[i] = ((value ^ -negative) + negative) & (UINT64_MAX >> (64 - 8 * size));
        any |= magnitudes[i];
    }
    if (size <= 2 || any < SLAB_WORD_BASE)
        print_magnitudes(print, magnitudes, signs, count, 1, lone);
    else if (size == 4 || any < (uint64_t)SLAB_WORD_BASE * SLAB_WORD_BASE)
        print_magnitudes(print, magnitudes, signs, count, 2, lone);
    else
        print_magnitudes(print, magnitudes, signs, count, 3, lone);
}

/* Floats */

static uint8_t *put_name(uint8_t *to, const slab_notation *notation, bool is_nan, bool negative)
{
    const char *infinity = negative ? notation->minus_infinity : notation->infinity;
    return (uint8_t *)stpcpy((char *)to, is_nan ? notation->not_a_number : infinity);
}

/* 1.25e-7 */
INLINE uint8_t *put_scientific(uint8_t *to, const uint8_t *digits, int count, int exponent)
{
    to[0] = digits[0];
    to[1] = '.';
    memcpy(to + 2, digits + 1, 16);
    to += count + (count > 1);
    *to = 'e';
    to = put_sign(to + 1, exponent < 0);
    unsigned magnitude = (unsigned)(exponent < 0 ? -exponent : exponent);
    unsigned length = 1U + (magnitude >= 10) + (magnitude >= 100);
    uint32_t text = magnitude / 100 | magnitude / 10 % 10 << 8 | magnitude % 10 << 16 | 0x303030;
    text >>= 8 * (3 - length);
    memcpy(to, &text, sizeof text);
    return to + length;
}

/* 1250.0 or 0.00125, with the point after `point` digits. Zeros surround the digits. */
INLINE uint8_t *put_positional(uint8_t *to, const uint8_t *digits, int count, int point)
{
    int whole = point > 1 ? point : 1;
    int fraction = count - point > 1 ? count - point : 1;
    memcpy(to, digits + point - whole, 16);
    to[whole] = '.';
    memcpy(to + whole + 1, digits + point, 24);
    return to + whole + 1 + fraction;
}

/* How many digits of a decimal's words there are up to the last that is not zero. */
INLINE int significant_end(const uint64_t *words, int head_words)
{
    uint64_t last = words[head_words - 1] ^ SLAB_ZERO_DIGITS;
    int end = 8 * head_words;
    if (head_words == 2) {
        uint64_t empty = -(uint64_t)(last == 0);
        last |= (words[0] ^ SLAB_ZERO_DIGITS) & empty;
        end -= (int)(8 & empty);
    }
    end -= __builtin_clzll(last | 1) >> 3;
    int extended = -(words[head_words] != SLAB_ZERO_DIGITS) & (8 * head_words + 1);
    return end > extended ? end : extended;
}

INLINE uint8_t *put_float(const printer *print, const uint64_t *words, int exponent, bool negative,
                          slab_float_format format)
{
    int head_digits = (int)format.head_digits;
    int zeros = __builtin_ctzll((words[0] ^ SLAB_ZERO_DIGITS) | UINT64_C(1) << 56) >> 3;
    const uint8_t *digits = (const uint8_t *)words + zeros;
    int count = significant_end(words, head_digits / 8) - zeros;
    int point = head_digits - zeros + exponent;
    uint8_t *to = put_sign(print->to, negative);
    /* From 0.0001, as in Python, to as far as the words reach. */
    if (__builtin_expect(point >= -3 && point <= (head_digits == 8 ? 13 : 16), true))
        return put_positional(to, digits, count, point);
    if (exponent >= SLAB_NOT_A_NUMBER)
        return put_name(print->to, print->notation, exponent == SLAB_NOT_A_NUMBER, negative);
    return put_scientific(to, digits, count, point - 1);
}

/* A decimal takes the words of its head, and one with its last digit and seven zeros. Those zeros
 * also lead the next decimal. */
INLINE void print_floats(printer *print, const uint8_t *from, size_t count,
                         slab_float_format format, bool lone)
{
    size_t size = format.head_digits / 2, span = format.head_digits / 8 + 1;
    uint64_t storage[MOST_WORDS], *words = storage + 1;
    int exponents[BLOCK];
    storage[0] = SLAB_ZERO_DIGITS;
    for (size_t i = 0; i < count; i++) {
        slab_decimal decimal = slab_decimal_of(load(from, i, size), format);
        uint64_t *own = words + span * i;
        own[0] = span == 3 ? decimal.head / SLAB_WORD_BASE : 0;
        own[span - 2] = decimal.head - own[0] * SLAB_WORD_BASE;
        own[span - 1] = lone ? SLAB_ZERO_DIGITS + decimal.last : decimal.last * UINT64_C(10000000);
        exponents[i] = decimal.exponent;
    }
    spell(words, span * count - lone, lone);
    for (size_t i = 0; i < count; i++) {
        bool negative = from[size * i + size - 1] >> 7;
        separate(print, put_float(print, words + span * i, exponents[i], negative, format));
    }
}

/* Where a block of floats is widened before it is printed. */
typedef struct {
    double doubles[BLOCK];
    float singles[BLOCK];
} widened;

static const uint8_t *widen(slab_number number, const uint8_t *from, size_t count, bool to_double,
                            widened *wide)
{
    slab_numbers_to_doubles(number, from, count, wide->doubles);
    if (to_double)
        return (const uint8_t *)wide->doubles;
    for (size_t i = 0; i < count; i++)
        wide->singles[i] = (float)wide->doubles[i];
    return (const uint8_t *)wide->singles;
}

INLINE void print_block(printer *print, slab_number number, const uint8_t *from, size_t count,
                        bool lone)
{
    widened wide;
    if (number == SLAB_F16 || (number == SLAB_F32 && print->notation->widen)) {
        from = widen(number, from, count, print->notation->widen, &wide);
        number = print->notation->widen ? SLAB_F64 : SLAB_F32;
    }
    bool is_signed = slab_is_signed(number);
    if (number == SLAB_F64)
        print_floats(print, from, count, SLAB_BINARY64, lone);
    else if (number == SLAB_F32)
        print_floats(print, from, count, SLAB_BINARY32, lone);
    else if (number >= SLAB_I64)
        print_integers(print, from, count, 8, is_signed, lone);
    else if (number >= SLAB_I32)
        print_integers(print, from, count, 4, is_signed, lone);
    else if (number >= SLAB_I16)
        print_integers(print, from, count, 2, is_signed, lone);
    else
        print_integers(print, from, count, 1, is_signed, lone);
}

void slab_print_number(slab_chain *out, slab_number number, const uint8_t *from,
                       const slab_notation *notation)
{
    uint8_t *start = slab_chain_reserve(out, LONGEST + OVERRUN);
    if (!start)
        return;
    printer print = {.to = start, .left = UINT64_MAX, .notation = notation};
    print_block(&print, number, from, 1, true);
    slab_chain_commit(out, (size_t)(print.to - start) - 1);
}

SLAB_VECTORISED static void print_run(printer *shared, slab_number number, const uint8_t *from,
                                      size_t count)
{
    printer print = *shared; /* a copy that the output cannot alias stays in registers */
    size_t size = slab_number_type(number)->size;
    for (size_t done = 0; done < count; done += BLOCK)
        print_block(&print, number, from + done * size, slab_min(BLOCK, count - done), false);
    *shared = print;
}

void slab_print_numbers(slab_chain *out, slab_number number, const uint8_t *from, size_t count,
                        uint64_t column, uint64_t width, const slab_notation *notation)
{
    printer print = {.left = width - column,
                     .width = width,
                     .break_size = strlen(notation->row_break),
                     .notation = notation};
    for (size_t done = 0; done < count;) {
        size_t run = slab_min(RUN, count - done);
        uint8_t *start = print.to = slab_chain_reserve(out, run * LONGEST + OVERRUN);
        if (!start)
            return;
        print_run(&print, number, from + done * slab_number_type(number)->size, run);
        done += run;
        if (done == count)
            print.to -= print.left == width ? print.break_size : 1;
        slab_chain_commit(out, (size_t)(print.to - start));
    }
}
