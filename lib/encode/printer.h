/* What the integer and float printers share.
 *
 * Numbers are printed a block at a time, in short passes without branches, most of which the
 * compiler vectorises: cut each number into words of eight digits, spell all the words, and copy
 * the digits that count into place. Copies have fixed sizes, and whatever they write too much is
 * overwritten by what follows. The passes are inlined once per type, and once more for a lone
 * number, where the loops fall away. */
#ifndef SLAB_ENCODE_PRINTER_H
#define SLAB_ENCODE_PRINTER_H

#include "base/bytes.h"
#include "base/checked.h"
#include "encode/number.h"

#define SLAB_WORD_BASE 100000000
#define SLAB_ZERO_DIGITS UINT64_C(0x3030303030303030)

enum { SLAB_MOST_WORDS = 3 * SLAB_NUMBER_BLOCK + 1 + SLAB_NUMBER_COPY / 8 };

typedef struct {
    uint8_t *to;
    uint8_t *end;         /* of the last number, before its separator */
    uint64_t left, width; /* numbers that this row still takes, and that a whole row does */
    size_t break_size;
    const slab_notation *notation;
    /* Receives where each number of the block ends, or is NULL: stores to a second place keep the
     * processor from merging those of the text. */
    uint8_t **ends;
} slab_printer;

/* Up to SLAB_NUMBER_BLOCK numbers, each followed by its separator. Floats have 4 or 8 bytes. */
void slab_print_integers(slab_printer *printer, slab_number number, const uint8_t *from,
                         size_t count);
void slab_print_floats(slab_printer *printer, slab_number number, const uint8_t *from,
                       size_t count);
/* These return the end of the number. */
uint8_t *slab_print_integer(uint8_t *to, slab_number number, const uint8_t *from);
uint8_t *slab_print_float(uint8_t *to, slab_number number, const uint8_t *from,
                          const slab_notation *notation);

/* A number ends here, and has a comma after it. */
SLAB_INLINE void slab_pass_number(slab_printer *printer, size_t index, uint8_t *end)
{
    if (printer->ends)
        printer->ends[index] = end;
    printer->end = end;
    printer->to = end + 1;
    if (__builtin_expect(--printer->left == 0, false)) {
        memcpy(end, printer->notation->row_break, sizeof printer->notation->row_break);
        printer->to = end + printer->break_size;
        printer->left = printer->width;
    }
}

SLAB_INLINE void slab_end_number(slab_printer *printer, size_t index, uint8_t *end)
{
    *end = ',';
    slab_pass_number(printer, index, end);
}

/* Halves the number three times, dividing all the parts with one multiplication each time. */
SLAB_INLINE uint64_t slab_spell_one(uint64_t number)
{
    uint64_t upper = (number * 109951163) >> 40;
    uint64_t fours = (number << 32) - upper * ((UINT64_C(10000) << 32) - 1);
    upper = ((fours * 5243) >> 19) & UINT64_C(0x0000007f0000007f);
    uint64_t pairs = (fours << 16) - upper * ((100 << 16) - 1);
    upper = ((pairs * 103) >> 10) & UINT64_C(0x000f000f000f000f);
    return (pairs << 8) - upper * ((10 << 8) - 1) + SLAB_ZERO_DIGITS;
}

/* The same steps as passes, each in the narrowest lanes that hold its parts. */
SLAB_INLINE void slab_spell_many(const uint32_t *numbers, size_t count, uint64_t *words)
{
    union {
        uint32_t both[3 * SLAB_NUMBER_BLOCK];
        uint16_t each[6 * SLAB_NUMBER_BLOCK];
    } fours;
    union {
        uint16_t both[6 * SLAB_NUMBER_BLOCK];
        uint8_t each[12 * SLAB_NUMBER_BLOCK];
    } pairs;
    for (size_t i = 0; i < count; i++)
        fours.both[i] = numbers[i] / 10000 | numbers[i] % 10000 << 16;
    for (size_t i = 0; i < 2 * count; i++) {
        uint16_t upper = (uint16_t)(fours.each[i] * 5243U >> 16) >> 3;
        pairs.both[i] = (uint16_t)((fours.each[i] << 8) - upper * ((100 << 8) - 1));
    }
    for (size_t i = 0; i < 4 * count; i++) {
        uint16_t upper = (uint16_t)(pairs.each[i] * 103) >> 10;
        uint16_t text = (uint16_t)((pairs.each[i] << 8) - upper * ((10 << 8) - 1) + 0x3030);
        memcpy((uint8_t *)words + 2 * i, &text, sizeof text);
    }
}

/* Turns numbers below 10^8 into words of eight ASCII digits, leading zeros included. */
SLAB_INLINE void slab_spell(const uint32_t *numbers, size_t count, uint64_t *words)
{
    size_t many = count / 16 * 16;
    if (many) /* or GCC 16 warns that `fours` may be unset */
        slab_spell_many(numbers, many, words);
    for (size_t i = many; i < count; i++)
        words[i] = slab_spell_one(numbers[i]);
}

SLAB_INLINE uint8_t *slab_put_sign(uint8_t *to, size_t negative)
{
    *to = '-';
    return to + negative;
}

/* Unlike ?:, this never becomes a branch. */
SLAB_INLINE uint32_t slab_pick(bool condition, uint32_t yes, uint32_t no)
{
    return no ^ ((yes ^ no) & -(uint32_t)condition);
}

#endif
