/* The kernels of binning: they shrink one axis of an array of floats. */
#ifndef SLAB_TRANSFORM_FOLD_H
#define SLAB_TRANSFORM_FOLD_H

#include "transform/interval.h"

/* All but the last pass over NaN. The least of nothing is infinity, and the greatest its negative.
 */
typedef enum {
    SLAB_LEAST,
    SLAB_GREATEST,
    SLAB_SUM,
    SLAB_TALLY, /* how many */
    SLAB_TOTAL, /* of sums or tallies, which are doubles */
} slab_measure;

/* An array of outer x length x inner, whose middle axis is cut into bins of these widths. */
typedef struct {
    size_t outer, inner;
    const uint32_t *widths;
    size_t bins;
} slab_folding;

/* Writes outer x bins x inner results. `number` is SLAB_F32 or SLAB_F64. */
void slab_fold(slab_measure measure, const slab_folding *folding, slab_number number,
               const uint8_t *from, double *to);

/* The measure that combines results of this one. */
static inline slab_measure slab_measure_of_results(slab_measure measure)
{
    return measure < SLAB_SUM ? measure : SLAB_TOTAL;
}

/* Sets each result to that for no numbers. */
void slab_results_clear(slab_measure measure, double *results, size_t count);
/* Combines results pairwise. */
void slab_results_join(slab_measure measure, const double *from, size_t count, double *into);

#endif
