/* The mappings of a virtual dataset, from their block in the global heap (specification III.F).
 * Each pairs the elements of a selection in the dataset, in C order, with those of one in a source.
 * Where mappings overlap, the later one wins. */
#ifndef SLAB_HDF5_STORAGE_VIRTUAL_MAPPING_H
#define SLAB_HDF5_STORAGE_VIRTUAL_MAPPING_H

#include "hdf5/storage/dataset.h"
#include "hdf5/storage/virtual/patches.h"

typedef enum {
    H5_FIXED_MAPPING,
    H5_GROWING_MAPPING,  /* both selections have an unlimited axis */
    H5_NUMBERED_MAPPING, /* each block of an unlimited axis has its own source, named with %b */
} h5_mapping_kind;

typedef struct {
    bool all; /* of whatever shape there is; `patches` is then empty */
    h5_patches patches;
    bool unlimited;
    unsigned axis;      /* the unlimited one */
    h5_stripes stripes; /* along it */
} h5_side;

typedef struct {
    h5_mapping_kind kind;
    const char *file, *dataset; /* the file "." is the virtual dataset's own */
    h5_side target, source;
    /* Along axis 0: no mapping up to this one reaches `reach`, and none from this one on begins
     * before `floor`. Both ascend, so a binary search finds those that a box may touch. */
    uint64_t reach, floor;
} h5_mapping;

typedef struct h5_mappings {
    size_t count;
    h5_mapping *items;
    bool disjoint;  /* false if in doubt */
    bool unlimited; /* some are not fixed, so the shape follows the sources */
} h5_mappings;

/* Sets `mappings` in a dataset whose shape and layout are known. */
slab_status h5_mappings_load(slab_file *file, h5_dataset *dataset, slab_error *err);

/* Narrows the mappings to those from `first` up to `end` that may touch the box. */
void h5_mappings_near(const h5_mappings *mappings, const slab_box *box, size_t *first, size_t *end);

#endif
