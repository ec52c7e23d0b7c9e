/* What the parts of slab_verify share. */
#ifndef SLAB_HDF5_INSPECT_VERIFY_H
#define SLAB_HDF5_INSPECT_VERIFY_H

#include "hdf5/address_map.h"
#include "hdf5/inspect/inspection.h"
#include "hdf5/paths.h"

typedef struct {
    const slab_node *root;
    const slab_verify_observer *observer;
    slab_verify_counts *counts;
    const h5_paths *paths; /* NULL in a file of another format */
    uint64_t address;      /* of the object being checked */
    uint64_t done;         /* bytes */
    /* Hashes of this object's problems, since one fault often fails several checks. */
    h5_address_map reported;
    slab_arena arena;
} h5_verifier;

/* Reports a failure as a problem of the present object, unless it is transient. */
slab_status h5_verify_report(h5_verifier *verifier, slab_status status, slab_error *err);
void h5_verify_advance(h5_verifier *verifier, uint64_t bytes);

/* Reads every stored element. It reports a bad chunk itself, and goes on. */
slab_status h5_verify_data(h5_verifier *verifier, const slab_node *dataset, slab_error *err);
/* Of an HDF5 dataset, which loads even if its variable-size fill value cannot be read. */
slab_status h5_verify_fill(const slab_node *node, slab_error *err);
/* The checksummed structures that only writers use. */
slab_status h5_verify_heap_bookkeeping(const slab_file *file, uint64_t heap, slab_error *err);
slab_status h5_verify_file_bookkeeping(const slab_file *file, slab_error *err);

#endif
