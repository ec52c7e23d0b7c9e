/* Dimension scales, and netCDF-4's use of them. */
#ifndef SLAB_HDF5_DIMENSIONS_H
#define SLAB_HDF5_DIMENSIONS_H

#include "model/format.h"

/* The `dimensions` of slab_hdf5_format. An axis whose scale cannot be read stays unknown. */
slab_status h5_dimensions_read(const slab_node *dataset, const slab_dimensions **out,
                               slab_error *err);

#endif
