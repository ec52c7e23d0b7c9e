/* From the bin form of one type to that of another, as libhdf5 converts between the source of a
 * virtual dataset and the dataset itself. */
#ifndef SLAB_HDF5_VALUE_RECAST_H
#define SLAB_HDF5_VALUE_RECAST_H

#include "slab/error.h"
#include "slab/type.h"

/* Whether the same bytes mean the same value in both bin forms, so that nothing need be done. */
bool h5_types_alike(const slab_type *a, const slab_type *b);

/* SLAB_UNSUPPORTED unless h5_recast can convert between the two. Both must have a fixed size. */
slab_status h5_recast_check(const slab_type *from_type, const slab_type *to_type, slab_error *err);

/* Numbers saturate, strings are cut or padded, and members are matched by name. The buffers do not
 * overlap, and need not be aligned. */
void h5_recast(const slab_type *from_type, const uint8_t *from, size_t count,
               const slab_type *to_type, uint8_t *to);

#endif
