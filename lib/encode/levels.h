/* Floats as the levels of a colormap. */
#ifndef SLAB_ENCODE_LEVELS_H
#define SLAB_ENCODE_LEVELS_H

#include "slab/chain.h"
#include "slab/pool.h"
#include "slab/type.h"

/* A palette has no room for a 257th entry. So in a picture with missing values this level stands
 * for them, and its own values are drawn one level lower. */
enum { SLAB_MISSING_LEVEL = 254 };

typedef struct {
    bool logarithmic; /* then only positive values count */
    bool has_range;
    double low, high;
    bool has_missing;
} slab_scale;

/* Writes one level for each value. Sets `has_missing`, and unless the scale has a range, takes that
 * of the finite values if there are any. */
slab_status slab_levels_of(slab_pool *pool, const slab_type *type, const uint8_t *values,
                           size_t count, slab_scale *scale, uint8_t *levels, slab_error *err);

#endif
