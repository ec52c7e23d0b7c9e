/* The block that holds a binned result: first as cells, and then, in their place, as doubles. */
#ifndef SLAB_TRANSFORM_RESULT_H
#define SLAB_TRANSFORM_RESULT_H

#include "slab/chain.h"
#include "slab/pool.h"
#include "transform/fold.h"

typedef enum {
    SLAB_BIN_MEAN,
    SLAB_BIN_MIN,
    SLAB_BIN_MAX,
    SLAB_BIN_SUM,
    SLAB_BIN_MINMAX
} slab_binning;

static inline slab_measure slab_measure_for(slab_binning binning)
{
    return binning == SLAB_BIN_MEAN || binning == SLAB_BIN_SUM ? SLAB_SUMS : SLAB_EXTREMES;
}

/* Empty cells, or NULL without memory. */
slab_block *slab_result_new(slab_pool *pool, slab_binning binning, size_t count);
/* Replaces the cells with their results. True if some sum is not finite. */
bool slab_result_finish(slab_pool *pool, slab_binning binning, slab_block *block);

#endif
