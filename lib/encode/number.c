#include "encode/number.h"

#include "base/checked.h"
#include "encode/printer.h"
#include "encode/thin.h"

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

static inline uint8_t *put_truth(uint8_t *to, const uint8_t *from, size_t index, size_t size)
{
    static const char words[2][8] = {"false", "true"};
    bool value = slab_load(from + index * size, size) != 0;
    memcpy(to, words[value], sizeof words[0]);
    return to + strlen("false") - value;
}

static uint8_t *put_number(uint8_t *to, slab_number number, const uint8_t *from,
                           const slab_notation *notation)
{
    if (notation->truth)
        return put_truth(to, from, 0, slab_number_size(number));
    if (!slab_number_is_float(number))
        return slab_print_integer(to, number, from);
    widened wide;
    from = widen(&number, from, 1, notation, &wide);
    return slab_print_float(to, number, from, notation);
}

void slab_print_number(slab_chain *out, slab_number number, const uint8_t *from,
                       const slab_notation *notation)
{
    uint8_t *start = slab_chain_reserve(out, SLAB_LONGEST_NUMBER + SLAB_NUMBER_COPY);
    if (start)
        slab_chain_commit(out, (size_t)(put_number(start, number, from, notation) - start));
}

/* This and print_thinned take a copy of the printer, which the output cannot alias. */
static slab_printer print_truths(slab_printer printer, const uint8_t *from, size_t count,
                                 size_t size)
{
    for (size_t i = 0; i < count; i++)
        slab_end_number(&printer, i, put_truth(printer.to, from, i, size));
    return printer;
}

static void print_each(slab_printer *printer, slab_number number, const uint8_t *from, size_t count)
{
    if (count == 1) {
        slab_end_number(printer, 0, put_number(printer->to, number, from, printer->notation));
    } else if (printer->notation->truth) {
        *printer = print_truths(*printer, from, count, slab_number_size(number));
    } else if (!slab_number_is_float(number)) {
        slab_print_integers(printer, number, from, count);
    } else {
        widened wide;
        from = widen(&number, from, count, printer->notation, &wide);
        slab_print_floats(printer, number, from, count);
    }
}

static slab_printer printer_of_numerals(slab_numerals *out, const slab_notation *notation)
{
    out->ends[0] = out->text;
    return (slab_printer){
        .to = out->text + 1, .left = UINT64_MAX, .notation = notation, .ends = out->ends + 1};
}

static slab_printer print_thinned(slab_printer printer, slab_number number,
                                  const slab_thinned *block, size_t count)
{
    slab_numerals texts;
    slab_printer inner = printer_of_numerals(&texts, printer.notation);
    print_each(&inner, number, block->values, block->count);
    uint64_t rare = block->rare;
    for (size_t i = 0, passed = 0; i < count; i++, rare >>= 1) {
        passed += rare & 1;
        uint8_t *const *ends = texts.ends + (passed & -(rare & 1));
        ptrdiff_t length = ends[1] - ends[0] - 1;
        memcpy(printer.to, ends[0] + 1, SLAB_NUMBER_COPY); /* with its comma */
        slab_pass_number(&printer, i, printer.to + length);
    }
    return printer;
}

static void print_block(slab_printer *printer, slab_number number, const uint8_t *from,
                        size_t count)
{
    slab_thinned thinned;
    if (slab_thin(number, from, count, &thinned))
        *printer = print_thinned(*printer, number, &thinned, count);
    else
        print_each(printer, number, from, count);
}

void slab_print_numbers(slab_chain *out, slab_number number, const uint8_t *from, size_t count,
                        uint64_t column, uint64_t width, const slab_notation *notation)
{
    slab_printer printer = {.left = width - column,
                            .width = width,
                            .break_size = strlen(notation->row_break),
                            .notation = notation};
    size_t size = slab_number_size(number);
    for (size_t done = 0; done < count;) {
        size_t taken = slab_min(SLAB_NUMBER_BLOCK, count - done);
        uint8_t *start = slab_chain_reserve(out, taken * SLAB_LONGEST_NUMBER + SLAB_NUMBER_COPY);
        if (!start)
            return;
        printer.to = start;
        print_block(&printer, number, from + done * size, taken);
        done += taken;
        slab_chain_commit(out, (size_t)((done < count ? printer.to : printer.end) - start));
    }
}

void slab_print_numerals(slab_numerals *out, slab_number number, const uint8_t *from, size_t count,
                         const slab_notation *notation)
{
    slab_printer printer = printer_of_numerals(out, notation);
    print_block(&printer, number, from, count);
}
