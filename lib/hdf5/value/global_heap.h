/* The global heap: collections of numbered objects, which hold variable-length values, the
 * selections of region references and the mappings of virtual datasets. */
#ifndef SLAB_HDF5_VALUE_GLOBAL_HEAP_H
#define SLAB_HDF5_VALUE_GLOBAL_HEAP_H

#include "base/cursor.h"
#include "model/format.h"

#define H5_HEAP_SLOTS 16

/* Keeps the collections that one job has just used at hand, in front of the cache. Set `file` and
 * zero the rest. Not thread-safe. */
typedef struct {
    slab_file *file;
    const struct h5_collection *recent[H5_HEAP_SLOTS];
    unsigned latest; /* the slot that was used last */
    unsigned oldest; /* the slot to give up next */
} h5_heap_reader;

/* Object `index` of the collection at `address`. Its bytes last until the next call. */
slab_status h5_heap_read(h5_heap_reader *reader, uint64_t address, uint32_t index, slab_cursor *out,
                         slab_error *err);
/* The same by the address and 4-byte index at the cursor. `out` has no bytes if they are unset. */
slab_status h5_heap_follow(h5_heap_reader *reader, slab_cursor id, slab_cursor *out,
                           slab_error *err);
/* The counted value that holds the object just read. Retain it to keep the bytes for longer. */
const void *h5_heap_owner(const h5_heap_reader *reader);
void h5_heap_reader_clear(h5_heap_reader *reader);

#endif
