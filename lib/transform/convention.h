/* What a dataset's attributes say about its numbers, by the netCDF and CF conventions: which are
 * missing, and how they are packed. */
#ifndef SLAB_TRANSFORM_CONVENTION_H
#define SLAB_TRANSFORM_CONVENTION_H

#include "base/arena.h"
#include "slab/tree.h"
#include "transform/convert.h"

typedef enum {
    SLAB_AS_STORED, /* the attributes are ignored */
    SLAB_MASKED,    /* missing values become NaN */
    SLAB_DECODED,   /* and the rest are unpacked */
} slab_treatment;

/* For numbers of type `number` in the dataset. In a compound, `member` is their dotted name, and
 * an attribute that is a compound itself speaks through its member of that name; else NULL. */
slab_status slab_convention_read(const slab_node *dataset, const char *member, slab_number number,
                                 slab_treatment treatment, slab_arena *arena, slab_conversion *out,
                                 slab_error *err);

#endif
