/* `reduce=histogram`: what numpy.histogram gives for the numbers as float64. */
#ifndef SLAB_TRANSFORM_HISTOGRAM_H
#define SLAB_TRANSFORM_HISTOGRAM_H

#include "transform/scan.h"

typedef struct {
    uint64_t bins;
    bool has_range; /* else a first pass finds the extremes */
    double low, high;
} slab_histogram;

/* From `bins` and `range`. */
slab_status slab_histogram_parse(const slab_query *query, const slab_limits *limits,
                                 slab_histogram *out, slab_error *err);
slab_status slab_histogram_write(const slab_input *input, const slab_histogram *histogram,
                                 slab_chain *out, slab_error *err);

#endif
