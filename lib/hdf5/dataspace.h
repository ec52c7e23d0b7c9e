/* The dataspace message (specification IV.A.2.b). */
#ifndef SLAB_HDF5_DATASPACE_H
#define SLAB_HDF5_DATASPACE_H

#include "hdf5/file.h"

typedef struct {
    slab_shape shape;                 /* its element count is below 2^63 */
    uint64_t maxshape[SLAB_MAX_RANK]; /* at least the shape; may be SLAB_UNLIMITED */
} h5_dataspace;

slab_status h5_dataspace_parse(const slab_file *file, slab_cursor body, h5_dataspace *out,
                               slab_error *err);

#endif
