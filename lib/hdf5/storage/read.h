/* Reading a box of any dataset into its place in a larger one. */
#ifndef SLAB_HDF5_STORAGE_READ_H
#define SLAB_HDF5_STORAGE_READ_H

#include "hdf5/storage/copy.h"
#include "hdf5/storage/dataset.h"

/* h5_dataset_prepare, for one box. */
slab_status h5_prepare_box(const slab_node *node, const slab_box *box,
                           const slab_read_options *options, slab_error *err);

/* In bin form, which must have a fixed size. */
slab_status h5_read_fixed(const slab_node *node, const slab_box *box,
                          const slab_read_options *options, const h5_target *target,
                          slab_error *err);

/* SLAB_OVERSIZE if `size` bytes are more than the options allow the box. */
slab_status h5_check_allowance(const slab_box *box, const slab_read_options *options, uint64_t size,
                               slab_error *err);

#endif
