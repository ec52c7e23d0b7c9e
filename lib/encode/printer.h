/* What the integer and float printers share.
 *
 * Numbers are printed a block at a time, in short passes without branches, most of which the
 * compiler vectorises: cut each number into words of eight digits, spell all the words, and copy
 * the digits that count into place. Copies have fixed sizes, and whatever they write too much is
 * overwritten by what follows. The passes are inlined once per type, and once more for a `lone`
 * number, where the loops fall away. */
#ifndef SLAB_ENCODE_PRINTER_H
#define SLAB_ENCODE_PRINTER_H

#include "base/checked.h"
#include "base/simd.h"
#include "encode/digits.h"
#include "encode/number.h"

#define SLAB_INLINE __attribute__((always_inline)) static inline

enum { SLAB_MOST_WORDS = 3 * SLAB_NUMBER_BLOCK + 1 + SLAB_NUMBER_COPY / 8 };

typedef struct {
    uint8_t *to;
    uint64_t left, width; /* numbers that this row still takes, and that a whole row does */
    size_t break_size;
    const slab_notation *notation;
    uint8_t **ends; /* receives where each number of the block ends */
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

SLAB_INLINE void slab_end_number(slab_printer *printer, size_t index, uint8_t *end)
{
    printer->ends[index] = end;
    if (__builtin_expect(--printer->left != 0, true)) {
        *end = ',';
        printer->to = end + 1;
    } else {
        memcpy(end, printer->notation->row_break, sizeof printer->notation->row_break);
        printer->to = end + printer->break_size;
        printer->left = printer->width;
    }
}

SLAB_INLINE void slab_spell(uint64_t *words, size_t count, bool lone)
{
    if (lone) {
        for (size_t i = 0; i < count; i++)
            words[i] = slab_eight_digits(words[i]);
    } else {
        slab_spell_words(words, count);
    }
}

SLAB_INLINE uint8_t *slab_put_sign(uint8_t *to, size_t negative)
{
    *to = '-';
    return to + negative;
}

/* Element `index` of unsigned numbers of `size` bytes. */
SLAB_INLINE uint64_t slab_load_bits(const uint8_t *from, size_t index, size_t size)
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

/* Unlike ?:, this never becomes a branch. */
SLAB_INLINE uint32_t slab_pick(bool condition, uint32_t yes, uint32_t no)
{
    return no ^ ((yes ^ no) & -(uint32_t)condition);
}

#endif
