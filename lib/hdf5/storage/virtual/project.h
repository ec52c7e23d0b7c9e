/* Projects a box of a virtual dataset onto its sources. */
#ifndef SLAB_HDF5_STORAGE_VIRTUAL_PROJECT_H
#define SLAB_HDF5_STORAGE_VIRTUAL_PROJECT_H

#include "hdf5/storage/copy.h"
#include "hdf5/storage/virtual/mapping.h"

/* What one source supplies: a mapping, or one block of a numbered mapping. */
typedef struct {
    size_t mapping;
    uint64_t number;
} h5_part;

typedef struct {
    h5_part *items; /* in the order of the mappings; the caller frees them, even after a failure */
    size_t count, capacity;
    bool cover; /* together they supply each element of the box once */
} h5_parts;

/* The parts that hold elements of the box. Opens nothing. */
slab_status h5_parts_find(const slab_node *node, const slab_box *box, h5_parts *out,
                          slab_error *err);

/* A box of a source, and the place of its elements in the box of the virtual dataset. */
typedef struct {
    const slab_node *source;
    const slab_read_options *options; /* for reading the source */
    bool complete;                    /* the source has all that the mapping asks of it */
    slab_box box;
    h5_target target; /* without bytes if the projection's target has none */
    bool stop;        /* set it to skip the rest of the part */
} h5_transfer;

typedef struct {
    const slab_node *node;
    const slab_box *box;
    const slab_read_options *options;
    const h5_target *target;
    slab_status (*transfer)(void *context, h5_transfer *transfer, slab_error *err);
    void *context;
} h5_projection;

/* Opens the part's source, and makes as few transfers as the two selections allow. What the source
 * lacks is SLAB_MISSING_SOURCE, or is left out if the options say so. */
slab_status h5_project(const h5_projection *projection, h5_part part, slab_error *err);

#endif
