/* The operations of slab_format, for virtual datasets. Their elements come in bin form from the
 * sources, which are read like any dataset. */
#ifndef SLAB_HDF5_STORAGE_VIRTUAL_VIRTUAL_H
#define SLAB_HDF5_STORAGE_VIRTUAL_VIRTUAL_H

#include "hdf5/storage/copy.h"
#include "hdf5/storage/dataset.h"

slab_status h5_virtual_prepare(const slab_node *node, const slab_box *box,
                               const slab_read_options *options, slab_error *err);
slab_status h5_virtual_vacant(const slab_node *node, const slab_box *box, bool *out,
                              slab_error *err);
/* That of the first source, with the last axes matched up. */
slab_status h5_virtual_grain(const slab_node *node, const slab_box *box,
                             const slab_read_options *options, slab_grain *out, slab_error *err);
slab_status h5_virtual_extent(const slab_node *node, const slab_box *box,
                              const slab_read_options *options, slab_extent *out, slab_error *err);

/* If the box is just a box of one source of the same type, has that append it, so that it can share
 * its chunks. */
slab_status h5_virtual_forward_read(const slab_node *node, const slab_box *box,
                                    const slab_read_options *options, slab_chain *into,
                                    bool *forwarded, slab_error *err);
/* Any box, by whether its elements have a fixed size. */
slab_status h5_virtual_read_fixed(const slab_node *node, const slab_box *box,
                                  const slab_read_options *options, const h5_target *target,
                                  slab_error *err);
slab_status h5_virtual_read_variable(const slab_node *node, const slab_box *box,
                                     const slab_read_options *options, slab_chain *into,
                                     slab_error *err);

#endif
