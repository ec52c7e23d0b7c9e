/* Messages that several objects share (specification III.I and IV.A.2). */
#ifndef SLAB_HDF5_SHARED_H
#define SLAB_HDF5_SHARED_H

#include "hdf5/header.h"

#define H5_SHARED_ID_SIZE 8

typedef struct {
    unsigned types; /* bit n is set if it holds messages of type n */
    bool is_btree;  /* else a list */
    uint64_t count;
    uint64_t index, heap; /* addresses; H5_UNDEFINED while it is empty */
} h5_shared_index;

typedef struct {
    slab_ref ref;
    size_t count; /* 0 in a file that has no table */
    h5_shared_index *indexes;
} h5_shared_table;

/* Cached. Release it with slab_release. */
slab_status h5_shared_table_load(const slab_file *file, const h5_shared_table **out,
                                 slab_error *err);
/* Copies the message that has this id in the table's heap for its type. */
slab_status h5_shared_read(const slab_file *file, unsigned type, slab_cursor id, slab_arena *arena,
                           slab_cursor *out, slab_error *err);

#endif
