/* Integers as text: see printer.h. */
#include "encode/printer.h"

enum { SMALL_LIMIT = 1024 };

typedef struct {
    uint64_t magnitude[SLAB_NUMBER_BLOCK];
    uint32_t negative[SLAB_NUMBER_BLOCK], digits[SLAB_NUMBER_BLOCK];
} integers;

/* Of a number below 10^8. */
SLAB_INLINE uint32_t count_digits(uint32_t word)
{
    int32_t value = (int32_t)word;
    return (uint32_t)(1 + (value > 9) + (value > 99) + (value > 999) + (value > 9999) +
                      (value > 99999) + (value > 999999) + (value > 9999999));
}

/* Into `span` words each. Dividing 32 bits vectorises, so `narrow` says when that is enough. */
SLAB_INLINE void cut(integers *block, size_t count, size_t span, bool narrow, uint32_t *words)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t rest = block->magnitude[i];
        for (size_t word = span - 1; word > 0; word--) {
            uint64_t above = narrow ? (uint32_t)rest / SLAB_WORD_BASE : rest / SLAB_WORD_BASE;
            words[span * i + word] = (uint32_t)rest - (uint32_t)above * SLAB_WORD_BASE;
            rest = above;
        }
        words[span * i] = (uint32_t)rest;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t leading = words[span * i + span - 1], following = 0;
        for (size_t word = 1; word < span; word++) {
            uint32_t above = words[span * i + span - 1 - word];
            leading = slab_pick(above, above, leading);
            following = slab_pick(above, (uint32_t)(8 * word), following);
        }
        block->digits[i] = count_digits(leading) + following;
    }
}

SLAB_INLINE void print_words(slab_printer *printer, integers *block, size_t count, size_t span,
                             bool narrow)
{
    uint64_t words[SLAB_MOST_WORDS];
    uint32_t parts[SLAB_MOST_WORDS];
    cut(block, count, span, narrow, parts);
    slab_spell(parts, span * count, words);
    for (size_t i = 0; i < count; i++) {
        uint8_t *to = slab_put_sign(printer->to, block->negative[i]);
        memcpy(to, (uint8_t *)(words + span * (i + 1)) - block->digits[i], 8 * span);
        slab_end_number(printer, i, to + block->digits[i]);
    }
}

/* Counts, labels and bytes are looked up. Each has a comma after it. */
static struct {
    char text[7];
    uint8_t length;
} small[SMALL_LIMIT];

/* Before the constructors of a program that links the library. */
[[gnu::constructor(101)]] static void spell_small(void)
{
    for (uint32_t number = 0; number < SMALL_LIMIT; number++) {
        uint64_t word = slab_spell_one(number);
        uint32_t length = count_digits(number);
        memcpy(small[number].text, (char *)&word + sizeof word - length, length);
        small[number].text[length] = ',';
        small[number].length = (uint8_t)length;
    }
}

/* False, with nothing printed, unless all are small. */
SLAB_INLINE bool print_small(slab_printer *printer, const uint8_t *from, size_t count, size_t size,
                             bool is_signed)
{
    uint64_t any = 0;
    for (size_t i = 0; i < count; i++)
        any |= slab_load(from + i * size, size);
    if (any >= (size == 1 && is_signed ? 128 : SMALL_LIMIT))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = slab_load(from + i * size, size);
        memcpy(printer->to, &small[number], sizeof small[0]);
        slab_pass_number(printer, i, printer->to + small[number].length);
    }
    return true;
}

SLAB_INLINE void print_sized(slab_printer *printer, const uint8_t *from, size_t count, size_t size,
                             bool is_signed)
{
    if (print_small(printer, from, count, size, is_signed))
        return;
    integers block;
    uint64_t any = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = slab_load(from + i * size, size);
        uint64_t negative = (value >> (8 * size - 1)) & is_signed;
        block.negative[i] = (uint32_t)negative;
        block.magnitude[i] = ((value ^ -negative) + negative) & (UINT64_MAX >> (64 - 8 * size));
        any |= block.magnitude[i];
    }
    if (size <= 2 || any < SLAB_WORD_BASE)
        print_words(printer, &block, count, 1, true);
    else if (size == 4 || any <= UINT32_MAX)
        print_words(printer, &block, count, 2, true);
    else
        print_words(printer, &block, count, 3, false);
}

SLAB_INLINE void print(slab_printer *printer, slab_number number, const uint8_t *from, size_t count)
{
    bool is_signed = slab_number_is_signed(number);
    if (number >= SLAB_I64)
        print_sized(printer, from, count, 8, is_signed);
    else if (number >= SLAB_I32)
        print_sized(printer, from, count, 4, is_signed);
    else if (number >= SLAB_I16)
        print_sized(printer, from, count, 2, is_signed);
    else
        print_sized(printer, from, count, 1, is_signed);
}

SLAB_VECTORISED static void print_block(slab_printer *printer, slab_number number,
                                        const uint8_t *from, size_t count)
{
    slab_printer own = *printer; /* which the output cannot alias, and so stays in registers */
    print(&own, number, from, count);
    *printer = own;
}

void slab_print_integers(slab_printer *printer, slab_number number, const uint8_t *from,
                         size_t count)
{
    print_block(printer, number, from, count);
}

uint8_t *slab_print_integer(uint8_t *to, slab_number number, const uint8_t *from)
{
    slab_printer printer = {.to = to, .left = UINT64_MAX};
    print(&printer, number, from, 1);
    return printer.end;
}
