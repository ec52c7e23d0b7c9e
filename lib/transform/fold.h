/* The kernels of binning: they shrink one axis of an array. */
#ifndef SLAB_TRANSFORM_FOLD_H
#define SLAB_TRANSFORM_FOLD_H

#include "transform/interval.h"

/* What is kept of the numbers in a cell. NaN is passed over. */
typedef enum {
    SLAB_EXTREMES, /* the least and the greatest; of nothing, infinity and its negative */
    SLAB_SUMS,     /* their sum, and how many there are */
} slab_measure;

typedef struct {
    double first, second;
} slab_cell;

/* An array of outer x length x inner, whose middle axis is cut into bins of these widths. */
typedef struct {
    size_t outer, inner;
    const uint32_t *widths;
    size_t bins;
} slab_folding;

/* Both write outer x bins x inner cells. `number` is SLAB_F32 or SLAB_F64. */
void slab_fold_numbers(slab_measure measure, const slab_folding *folding, slab_number number,
                       const uint8_t *from, slab_cell *to);
void slab_fold_cells(slab_measure measure, const slab_folding *folding, const slab_cell *from,
                     slab_cell *to);

void slab_cells_clear(slab_measure measure, slab_cell *cells, size_t count);
/* Adds each cell of `from` to its counterpart. */
void slab_cells_join(slab_measure measure, const slab_cell *from, size_t count, slab_cell *into);

#endif
