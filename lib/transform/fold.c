/* A bin is some rows of `inner` values, which are folded onto one row of lanes, a loop that
 * vectorises. Where rows are short, several are taken as one, and the lanes are then halved until
 * `inner` remain. The order of additions follows from the sizes alone. */
#include "transform/fold.h"

#include "base/checked.h"
#include "base/simd.h"

#include <math.h>

enum {
    MOST_LANES = 1024,
    ENOUGH_LANES = 128, /* to hide the latency of an operation */
    TINY_BIN = 64,      /* values, for which lanes are not worth setting up */
};

/* Each updates the two halves of a cell from x and y: another cell's halves, or one number twice.
 */
#define EXTREMES(first, second, x, y)                                                              \
    ((first) = SLAB_LESSER(x, first), (second) = SLAB_GREATER(y, second))
#define SUMS(first, second, x, y) ((first) += isnan(x) ? 0 : (x), (second) += !isnan(y))
#define TOTALS(first, second, x, y) ((first) += (x), (second) += (y))

/* `inner` times a power of two. */
static inline size_t lanes_for(size_t count, size_t inner)
{
    size_t width = inner;
    while (width < ENOUGH_LANES && width * 8 <= count)
        width *= 2;
    return width;
}

/* A value is `parts` of `number`. The halves of an empty cell are START and its negative. */
#define DEFINE_FOLD(name, number, parts, first_type, second_type, START, STEP, JOIN)               \
    typedef number SLAB_UNALIGNED name##_number;                                                   \
                                                                                                   \
    static inline void name##_step(first_type *first, second_type *second,                         \
                                   const name##_number *values, size_t at)                         \
    {                                                                                              \
        number x = values[at * (parts)], y = values[at * (parts) + (parts) - 1];                   \
        STEP(*first, *second, x, y);                                                               \
    }                                                                                              \
                                                                                                   \
    /* The first `width` columns of `count` values in rows of `stride`, to `cells` cells. */       \
    SLAB_VECTORISED static void name##_columns(const name##_number *x, size_t count,               \
                                               size_t stride, size_t width, size_t cells,          \
                                               slab_cell *restrict to)                             \
    {                                                                                              \
        alignas(64) first_type first[MOST_LANES];                                                  \
        alignas(64) second_type second[MOST_LANES];                                                \
        for (size_t i = 0; i < width; i++)                                                         \
            first[i] = START, second[i] = -(START);                                                \
        size_t at = 0;                                                                             \
        for (; at + 3 * stride + width <= count; at += 4 * stride)                                 \
            for (size_t i = 0; i < width; i++)                                                     \
                for (size_t row = 0; row < 4; row++)                                               \
                    name##_step(&first[i], &second[i], x, at + row * stride + i);                  \
        for (; at < count; at += stride)                                                           \
            for (size_t i = 0, end = slab_min(width, count - at); i < end; i++)                    \
                name##_step(&first[i], &second[i], x, at + i);                                     \
        for (size_t half = width / 2; half >= cells; half /= 2)                                    \
            for (size_t i = 0; i < half; i++)                                                      \
                JOIN(first[i], second[i], first[half + i], second[half + i]);                      \
        for (size_t i = 0; i < cells; i++)                                                         \
            to[i] = (slab_cell){first[i], second[i]};                                              \
    }                                                                                              \
                                                                                                   \
    static inline void name##_bin(const name##_number *x, size_t count, size_t inner,              \
                                  slab_cell *to)                                                   \
    {                                                                                              \
        for (size_t i = 0; count < TINY_BIN && i < inner; i++) {                                   \
            first_type first = START;                                                              \
            second_type second = -(START);                                                         \
            for (size_t at = i; at < count; at += inner)                                           \
                name##_step(&first, &second, x, at);                                               \
            to[i] = (slab_cell){first, second};                                                    \
        }                                                                                          \
        size_t stride = count < TINY_BIN ? 0 : lanes_for(count, inner);                            \
        for (size_t i = 0; i < stride; i += MOST_LANES)                                            \
            name##_columns(x + i * (parts), count - i, stride, slab_min(stride - i, MOST_LANES),   \
                           slab_min(inner - i, MOST_LANES), to + i);                               \
    }                                                                                              \
                                                                                                   \
    static void name(slab_folding f, const void *from, slab_cell *to)                              \
    {                                                                                              \
        const name##_number *x = from;                                                             \
        for (size_t line = 0; line < f.outer; line++) {                                            \
            for (size_t bin = 0; bin < f.bins; bin++, to += f.inner) {                             \
                name##_bin(x, f.widths[bin] * f.inner, f.inner, to);                               \
                x += f.widths[bin] * f.inner * (parts);                                            \
            }                                                                                      \
        }                                                                                          \
    }

/* The analyzer does not see that every lane below `width` is set.
 * NOLINTBEGIN(clang-analyzer-core.*) */
DEFINE_FOLD(float_extremes, float, 1, float, float, INFINITY, EXTREMES, EXTREMES)
DEFINE_FOLD(double_extremes, double, 1, double, double, INFINITY, EXTREMES, EXTREMES)
DEFINE_FOLD(cell_extremes, double, 2, double, double, INFINITY, EXTREMES, EXTREMES)
DEFINE_FOLD(float_sums, float, 1, double, int32_t, 0, SUMS, TOTALS)
DEFINE_FOLD(double_sums, double, 1, double, int32_t, 0, SUMS, TOTALS)
DEFINE_FOLD(cell_sums, double, 2, double, double, 0, TOTALS, TOTALS)
/* NOLINTEND(clang-analyzer-core.*) */

void slab_fold_numbers(slab_measure measure, const slab_folding *folding, slab_number number,
                       const uint8_t *from, slab_cell *to)
{
    if (number == SLAB_F32)
        (measure == SLAB_SUMS ? float_sums : float_extremes)(*folding, from, to);
    else
        (measure == SLAB_SUMS ? double_sums : double_extremes)(*folding, from, to);
}

void slab_fold_cells(slab_measure measure, const slab_folding *folding, const slab_cell *from,
                     slab_cell *to)
{
    (measure == SLAB_SUMS ? cell_sums : cell_extremes)(*folding, from, to);
}

void slab_cells_clear(slab_measure measure, slab_cell *cells, size_t count)
{
    slab_cell empty = measure == SLAB_SUMS ? (slab_cell){0, 0} : (slab_cell){INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++)
        cells[i] = empty;
}

SLAB_VECTORISED static void join(slab_measure measure, const slab_cell *from, size_t count,
                                 slab_cell *restrict into)
{
    for (size_t i = 0; i < count; i++) {
        if (measure == SLAB_SUMS)
            TOTALS(into[i].first, into[i].second, from[i].first, from[i].second);
        else
            EXTREMES(into[i].first, into[i].second, from[i].first, from[i].second);
    }
}

void slab_cells_join(slab_measure measure, const slab_cell *from, size_t count, slab_cell *into)
{
    join(measure, from, count, into);
}
