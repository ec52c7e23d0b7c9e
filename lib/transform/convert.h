/* Stored numbers to floats, with NaN for those that are missing. */
#ifndef SLAB_TRANSFORM_CONVERT_H
#define SLAB_TRANSFORM_CONVERT_H

#include "transform/interval.h"

/* With only `number` set, it is a plain cast. */
typedef struct {
    slab_number number;   /* what the stored bits are taken for */
    slab_interval *tests; /* a number that fails one is missing */
    size_t test_count;
    bool scaled;
    double scale, offset;
} slab_conversion;

/* SLAB_F32 if that holds every result exactly, else SLAB_F64. */
slab_number slab_conversion_float(const slab_conversion *conversion);
/* Whether converting to `target` would leave every number as it is. */
bool slab_conversion_is_idle(const slab_conversion *conversion, slab_number target);

/* Gives `count` floats of type `target`: `from` itself if there is nothing to do, else `to`, which
 * must be aligned. */
const uint8_t *slab_convert(const slab_conversion *conversion, const uint8_t *from, size_t count,
                            slab_number target, void *to);

#endif
