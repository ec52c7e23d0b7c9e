/* The inside of a transform: transform.c draws it up from a query, and apply.c carries it out. */
#ifndef SLAB_TRANSFORM_PLAN_H
#define SLAB_TRANSFORM_PLAN_H

#include "transform/convert.h"
#include "transform/transform.h"
#include "transform/where.h"

/* A stretch of each input row that goes to the output. */
typedef struct slab_piece {
    slab_spot start, end;
    size_t numbers; /* how many it holds, if they are converted; 0 if it is copied */
    slab_conversion conversion;
    struct slab_piece *next;
} slab_piece;

struct slab_transform {
    slab_ref ref;
    slab_pool *pool;
    const slab_type *from, *to;
    slab_test *tests;
    size_t test_count;
    slab_piece *pieces; /* in the order of the output */
    slab_number target; /* of the pieces that are converted */
    bool big_endian;    /* plain numbers go out with their bytes reversed */
};

#endif
