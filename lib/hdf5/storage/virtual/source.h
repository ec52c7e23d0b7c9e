/* Finding the sources of a virtual dataset. */
#ifndef SLAB_HDF5_STORAGE_VIRTUAL_SOURCE_H
#define SLAB_HDF5_STORAGE_VIRTUAL_SOURCE_H

#include "hdf5/storage/virtual/mapping.h"

#define H5_SOURCE_NAME_SIZE 4096

/* Whether a source's name has a %b, which stands for the number of a block. */
bool h5_name_is_numbered(const char *name);

/* The source of a mapping, or of block `number` of a numbered one. SLAB_MISSING_SOURCE if absent.
 */
slab_status h5_source_open(const slab_node *node, const h5_mapping *mapping, uint64_t number,
                           slab_node *out, slab_error *err);
/* Fails with SLAB_MISSING_SOURCE: "the source a.h5:/data of this virtual dataset <fault>". */
slab_status h5_source_missing(const h5_mapping *mapping, uint64_t number, const char *fault,
                              slab_error *err);

/* Fails if sources that are virtual themselves lie `depth` deep, as any cycle soon does. */
slab_status h5_source_check_depth(const slab_node *node, unsigned depth, slab_error *err);

/* Brackets work on this thread that opens sources, which may in turn open theirs. It bounds the
 * depth and also the breadth, since a few layers of overlapping mappings multiply without end.
 * Leave only if entering succeeded. */
slab_status h5_sources_enter(const slab_node *node, slab_error *err);
void h5_sources_leave(void);

#endif
