/* A column of unfiltered data costs a read for each value, and the values beside it add little
 * to that. They are cached as a *stripe*, for the client that steps to the next column or plane. */
#ifndef SLAB_HDF5_STORAGE_STRIPES_H
#define SLAB_HDF5_STORAGE_STRIPES_H

#include "hdf5/storage/copy.h"
#include "model/format.h"

/* Reads a pattern from the dataset's own file: through stripes if it is a column, else by sieve. */
slab_status h5_read_unfiltered(const slab_node *node, uint64_t offset, const h5_pattern *pattern,
                               bool passing, uint8_t *to, slab_error *err);

#endif
