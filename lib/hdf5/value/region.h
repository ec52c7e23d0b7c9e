/* Serialised dataspace selections, as region references and virtual datasets store them. */
#ifndef SLAB_HDF5_VALUE_REGION_H
#define SLAB_HDF5_VALUE_REGION_H

#include "base/arena.h"
#include "base/cursor.h"
#include "slab/type.h"

typedef enum {
    H5_REGION_NONE,
    H5_REGION_ALL,
    H5_REGION_POINTS,
    H5_REGION_BLOCKS,  /* a hyperslab, as a list of disjoint blocks */
    H5_REGION_REGULAR, /* a hyperslab, as a pattern per axis */
} h5_region_kind;

/* `count` blocks of `block` indexes, `stride` apart. On at most one axis, one of `count` and
 * `block` is SLAB_UNLIMITED. Blocks do not overlap, stride >= 1, and the last index of a limited
 * pattern does not overflow. `count` or `block` may be 0. */
typedef struct {
    uint64_t start, stride, count, block;
} h5_stripes;

/* Nothing here has been compared with the extent of a dataspace. */
typedef struct {
    h5_region_kind kind;
    unsigned rank;  /* 0 for none and all, else 1 to SLAB_MAX_RANK */
    uint64_t count; /* points or blocks */
    /* Per point `rank` indexes. Per block its first corner, then its last, which is inside it. */
    const uint64_t *coordinates;
    const h5_stripes *axes; /* of a regular hyperslab */
} h5_region;

/* Leaves the cursor just after the selection. */
slab_status h5_region_parse(slab_cursor *cursor, slab_arena *arena, h5_region *out,
                            slab_error *err);

#endif
