/* Boxes of a chunked dataset. Elements come in stored form. */
#ifndef SLAB_HDF5_STORAGE_CHUNKED_H
#define SLAB_HDF5_STORAGE_CHUNKED_H

#include "hdf5/storage/copy.h"
#include "hdf5/storage/dataset.h"

slab_status h5_chunked_gather(const slab_node *node, const slab_box *box,
                              const slab_read_options *options, const h5_target *target,
                              slab_error *err);

/* Whether the box is a series of runs, each most of a decoded chunk. */
bool h5_chunked_can_share(const h5_dataset *dataset, const slab_box *box);
/* Appends such a box, without copying those runs out of the cache. */
slab_status h5_chunked_share(const slab_node *node, const slab_box *box,
                             const slab_read_options *options, slab_chain *into, slab_error *err);

#endif
