/* A selection as the corner of a larger array of fill values, as Zarr wants its edge chunks. */
#ifndef SLAB_QUERY_PAD_H
#define SLAB_QUERY_PAD_H

#include "query/batches.h"

/* Reads the selection of `batches`, which is one box, and pads it to `shape`. */
slab_status slab_read_padded(const slab_batches *batches, const slab_shape *shape, slab_chain *into,
                             slab_error *err);

#endif
