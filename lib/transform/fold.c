/* A bin is `height` rows of `inner` numbers, which are folded onto one row of lanes, a loop that
 * vectorises. Where rows are short, several are taken as one, and the lanes are then halved until
 * `inner` remain. The order of additions follows from the sizes alone. */
#include "transform/fold.h"

#include "base/checked.h"
#include "base/simd.h"

#include <math.h>

enum {
    MOST_LANES = 1024,
    ENOUGH_LANES = 128, /* to hide the latency of an operation */
    TINY_BIN = 48,      /* numbers, for which lanes are not worth setting up */
};

/* Each takes the result so far and a number. */
#define LEAST(so_far, x) SLAB_LESSER(x, so_far)
#define GREATEST(so_far, x) SLAB_GREATER(x, so_far)
#define SUM(so_far, x) ((so_far) + (isnan(x) ? 0 : (x)))
#define TALLY(so_far, x) ((so_far) + !isnan(x))
#define TOTAL(so_far, x) ((so_far) + (x))

/* `inner` times a power of two. */
static inline size_t lanes_for(size_t count, size_t inner)
{
    size_t width = inner;
    while (width < ENOUGH_LANES && width * 8 <= count)
        width *= 2;
    return width;
}

#define DEFINE_FOLD(name, number, lane, START, STEP, JOIN)                                         \
    typedef number SLAB_UNALIGNED name##_input;                                                    \
                                                                                                   \
    static inline lane name##_step(lane so_far, number x)                                          \
    {                                                                                              \
        return STEP(so_far, x);                                                                    \
    }                                                                                              \
                                                                                                   \
    /* The first `width` columns of `count` numbers in rows of `stride`, to `results` values. */   \
    SLAB_VECTORISED static void name##_columns(const name##_input *x, size_t count, size_t stride, \
                                               size_t width, size_t results, double *restrict to)  \
    {                                                                                              \
        _Alignas(64) lane lanes[MOST_LANES];                                                       \
        for (size_t i = 0; i < width; i++)                                                         \
            lanes[i] = START;                                                                      \
        size_t at = 0;                                                                             \
        for (; at + stride + width <= count; at += 2 * stride)                                     \
            for (size_t i = 0; i < width; i++)                                                     \
                lanes[i] = name##_step(name##_step(lanes[i], x[at + i]), x[at + stride + i]);      \
        for (; at < count; at += stride)                                                           \
            for (size_t i = 0, end = slab_min(width, count - at); i < end; i++)                    \
                lanes[i] = name##_step(lanes[i], x[at + i]);                                       \
        for (size_t half = width / 2; half >= results; half /= 2)                                  \
            for (size_t i = 0; i < half; i++)                                                      \
                lanes[i] = JOIN(lanes[i], lanes[half + i]);                                        \
        for (size_t i = 0; i < results; i++)                                                       \
            to[i] = lanes[i];                                                                      \
    }                                                                                              \
                                                                                                   \
    static inline void name##_bin(const name##_input *x, size_t count, size_t inner, double *to)   \
    {                                                                                              \
        for (size_t i = 0; count < TINY_BIN && i < inner; i++) {                                   \
            lane result = START;                                                                   \
            for (size_t at = i; at < count; at += inner)                                           \
                result = name##_step(result, x[at]);                                               \
            to[i] = result;                                                                        \
        }                                                                                          \
        size_t stride = count < TINY_BIN ? 0 : lanes_for(count, inner);                            \
        for (size_t i = 0; i < stride; i += MOST_LANES)                                            \
            name##_columns(x + i, count - i, stride, slab_min(stride - i, MOST_LANES),             \
                           slab_min(inner - i, MOST_LANES), to + i);                               \
    }                                                                                              \
                                                                                                   \
    static void name(slab_folding f, const uint8_t *from, double *to)                              \
    {                                                                                              \
        const name##_input *x = (const name##_input *)from;                                        \
        for (size_t line = 0; line < f.outer; line++) {                                            \
            for (size_t bin = 0; bin < f.bins; bin++, to += f.inner) {                             \
                name##_bin(x, f.widths[bin] * f.inner, f.inner, to);                               \
                x += f.widths[bin] * f.inner;                                                      \
            }                                                                                      \
        }                                                                                          \
    }

/* The analyzer does not see that every lane below `width` is set.
 * NOLINTBEGIN(clang-analyzer-core.*) */
DEFINE_FOLD(least_float, float, float, INFINITY, LEAST, LEAST)
DEFINE_FOLD(least_double, double, double, INFINITY, LEAST, LEAST)
DEFINE_FOLD(greatest_float, float, float, -INFINITY, GREATEST, GREATEST)
DEFINE_FOLD(greatest_double, double, double, -INFINITY, GREATEST, GREATEST)
DEFINE_FOLD(sum_float, float, double, 0, SUM, TOTAL)
DEFINE_FOLD(sum_double, double, double, 0, SUM, TOTAL)
DEFINE_FOLD(tally_float, float, int32_t, 0, TALLY, TOTAL)
DEFINE_FOLD(tally_double, double, int32_t, 0, TALLY, TOTAL)
DEFINE_FOLD(total_double, double, double, 0, TOTAL, TOTAL)
/* NOLINTEND(clang-analyzer-core.*) */

void slab_fold(slab_measure measure, const slab_folding *folding, slab_number number,
               const uint8_t *from, double *to)
{
    static void (*const kernels[][2])(slab_folding, const uint8_t *, double *) = {
        [SLAB_LEAST] = {least_double, least_float},
        [SLAB_GREATEST] = {greatest_double, greatest_float},
        [SLAB_SUM] = {sum_double, sum_float},
        [SLAB_TALLY] = {tally_double, tally_float},
        [SLAB_TOTAL] = {total_double},
    };
    kernels[measure][number == SLAB_F32](*folding, from, to);
}

void slab_results_clear(slab_measure measure, double *results, size_t count)
{
    double nothing = measure == SLAB_LEAST ? INFINITY : measure == SLAB_GREATEST ? -INFINITY : 0;
    for (size_t i = 0; i < count; i++)
        results[i] = nothing;
}

SLAB_VECTORISED static void join(slab_measure measure, const double *from, size_t count,
                                 double *restrict into)
{
    for (size_t i = 0; i < count; i++)
        into[i] = measure == SLAB_LEAST      ? LEAST(into[i], from[i])
                  : measure == SLAB_GREATEST ? GREATEST(into[i], from[i])
                                             : TOTAL(into[i], from[i]);
}

void slab_results_join(slab_measure measure, const double *from, size_t count, double *into)
{
    join(measure, from, count, into);
}
