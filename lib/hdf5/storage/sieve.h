/* Reads a pattern out of a file with few system calls and few unwanted bytes: long runs go straight
 * to their place, and short ones that lie close together are picked from one read. */
#ifndef SLAB_HDF5_STORAGE_SIEVE_H
#define SLAB_HDF5_STORAGE_SIEVE_H

#include "hdf5/storage/copy.h"
#include "model/format.h"

/* Reads exactly `size` bytes of wherever the dataset is stored. Calls may overlap. */
typedef slab_status (*h5_read_fn)(const slab_node *node, uint64_t offset, uint8_t *to, size_t size,
                                  slab_error *err);

/* `read` is NULL for the dataset's own file. The pattern must ascend in the file, as that of a box
 * does. Uses all cores where that pays. */
slab_status h5_sieve(const slab_node *node, h5_read_fn read, uint64_t offset,
                     const h5_pattern *pattern, uint8_t *to, slab_error *err);

#endif
