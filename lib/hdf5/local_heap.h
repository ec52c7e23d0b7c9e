/* Local heaps, which hold the names in old groups and external file lists (specification III.D). */
#ifndef SLAB_HDF5_LOCAL_HEAP_H
#define SLAB_HDF5_LOCAL_HEAP_H

#include "hdf5/file.h"

/* Where its data lies. The data is read in cached pages, so one name never costs the whole. */
typedef struct {
    const slab_file *file;
    uint64_t address, size;
} h5_local_heap;

slab_status h5_local_heap_open(const slab_file *file, uint64_t address, h5_local_heap *out,
                               slab_error *err);
/* Copies the text at `offset` into the arena. */
slab_status h5_local_heap_text(const h5_local_heap *heap, uint64_t offset, slab_arena *arena,
                               const char **out, slab_error *err);

#endif
