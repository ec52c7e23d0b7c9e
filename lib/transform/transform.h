/* Element-wise steps, batch in and batch out: `where`, `fields`, `decode` and `dtype`. */
#ifndef SLAB_TRANSFORM_TRANSFORM_H
#define SLAB_TRANSFORM_TRANSFORM_H

#include "model/batch.h"
#include "slab/stream.h"
#include "transform/convert.h"

typedef struct slab_transform slab_transform;

/* `shape` is the selection's. With `mask`, the result is floats, NaN where a value is missing.
 * `out` becomes NULL if there is nothing to do; else it is counted. */
slab_status slab_transform_open(const slab_node *dataset, const slab_query *query,
                                const slab_shape *shape, bool mask, slab_transform **out,
                                slab_error *err);
/* For a reduction, which needs one number per element. `out` picks it, still as stored, from the
 * rows that pass; `conversion`, which lives as long as `out`, then masks and decodes it. */
slab_status slab_transform_open_numbers(const slab_node *dataset, const slab_query *query,
                                        const slab_shape *shape, slab_transform **out,
                                        slab_conversion *conversion, slab_error *err);
const slab_type *slab_transform_type(const slab_transform *transform);
/* Replaces the batch. Calls may overlap. */
slab_status slab_transform_apply(const slab_transform *transform, slab_batch *batch,
                                 slab_error *err);

#endif
