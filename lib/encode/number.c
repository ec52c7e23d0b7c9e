#include "encode/number.h"

#include "base/checked.h"
#include "encode/printer.h"

typedef struct {
    double doubles[SLAB_NUMBER_BLOCK];
    float singles[SLAB_NUMBER_BLOCK];
} widened;

/* The floats in the form in which they are printed: float16 as float32, or all as float64. */
static inline const uint8_t *widen(slab_number *number, const uint8_t *from, size_t count,
                                   const slab_notation *notation, widened *wide)
{
    slab_number printed = notation->widen || *number == SLAB_F64 ? SLAB_F64 : SLAB_F32;
    if (printed == *number)
        return from;
    slab_numbers_to_doubles(*number, from, count, wide->doubles);
    *number = printed;
    if (printed == SLAB_F64)
        return (const uint8_t *)wide->doubles;
    for (size_t i = 0; i < count; i++)
        wide->singles[i] = (float)wide->doubles[i];
    return (const uint8_t *)wide->singles;
}

void slab_print_number(slab_chain *out, slab_number number, const uint8_t *from,
                       const slab_notation *notation)
{
    uint8_t *start = slab_chain_reserve(out, SLAB_LONGEST_NUMBER + SLAB_NUMBER_COPY), *end;
    if (!start)
        return;
    if (number < SLAB_F16) {
        end = slab_print_integer(start, number, from);
    } else {
        widened wide;
        from = widen(&number, from, 1, notation, &wide);
        end = slab_print_float(start, number, from, notation);
    }
    slab_chain_commit(out, (size_t)(end - start));
}

static void print_block(slab_printer *printer, slab_number number, const uint8_t *from,
                        size_t count)
{
    if (number < SLAB_F16) {
        slab_print_integers(printer, number, from, count);
    } else {
        widened wide;
        from = widen(&number, from, count, printer->notation, &wide);
        slab_print_floats(printer, number, from, count);
    }
}

void slab_print_numbers(slab_chain *out, slab_number number, const uint8_t *from, size_t count,
                        uint64_t column, uint64_t width, const slab_notation *notation)
{
    uint8_t *ends[SLAB_NUMBER_BLOCK];
    slab_printer printer = {.left = width - column,
                            .width = width,
                            .break_size = strlen(notation->row_break),
                            .notation = notation,
                            .ends = ends};
    size_t size = slab_number_type(number)->size;
    for (size_t done = 0; done < count;) {
        size_t taken = slab_min(SLAB_NUMBER_BLOCK, count - done);
        uint8_t *start = slab_chain_reserve(out, taken * SLAB_LONGEST_NUMBER + SLAB_NUMBER_COPY);
        if (!start)
            return;
        printer.to = start;
        print_block(&printer, number, from + done * size, taken);
        done += taken;
        slab_chain_commit(out, (size_t)((done < count ? printer.to : ends[taken - 1]) - start));
    }
}

void slab_print_numerals(slab_numerals *out, slab_number number, const uint8_t *from, size_t count,
                         const slab_notation *notation)
{
    out->ends[0] = out->text;
    slab_printer printer = {
        .to = out->text + 1, .left = UINT64_MAX, .notation = notation, .ends = out->ends + 1};
    print_block(&printer, number, from, count);
}
