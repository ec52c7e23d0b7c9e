/* `reduce=`: statistics, histograms and binning, with the query's transforms applied first. */
#ifndef SLAB_TRANSFORM_REDUCE_H
#define SLAB_TRANSFORM_REDUCE_H

#include "model/format.h"

typedef struct slab_reduction slab_reduction;

/* Checks the query and reads no data. `out` is counted, and borrows the other arguments. */
slab_status slab_reduction_open(const slab_node *dataset, const slab_selection *selection,
                                const slab_query *query, const slab_read_options *options,
                                slab_reduction **out, slab_error *err);
/* Of a binned result; NULL if the result is a JSON document. With `where`, the rows that pass
 * are binned, and axis 0 is an upper bound. */
const slab_shape *slab_reduction_shape(const slab_reduction *reduction);
/* Of a binned result: float64, or float32 with `dtype=f4`. */
const slab_type *slab_reduction_type(const slab_reduction *reduction);
/* The document, or the bins in bin form, from the cache if they are there. Release `out`. */
slab_status slab_reduction_run(const slab_reduction *reduction, const slab_block **out,
                               slab_error *err);

#endif
