/* `reduce=stats`. */
#ifndef SLAB_TRANSFORM_STATS_H
#define SLAB_TRANSFORM_STATS_H

#include "transform/scan.h"

/* Of the finite numbers. All zeros is the summary of nothing. The wide type keeps 64-bit integers
 * whole, and squares of doubles from overflowing. */
typedef struct {
    uint64_t count, missing;
    slab_exact min, max;
    slab_exact origin;  /* one of the numbers */
    slab_exact sum;     /* of their distances from `origin` */
    slab_exact squares; /* of their distances from the mean */
    /* Only if asked for. */
    bool has_zero;
    slab_exact least_positive; /* infinite if there is none */
} slab_summary;

slab_status slab_summarise(const slab_input *input, bool positives, slab_summary *out,
                           slab_error *err);
/* The document of `reduce=stats`, or of h5grove's /stats. `style` is a slab_json_style. */
slab_status slab_stats_write(const slab_input *input, unsigned style, slab_chain *out,
                             slab_error *err);

#endif
