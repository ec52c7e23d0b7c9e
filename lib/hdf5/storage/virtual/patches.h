/* A dataspace selection, arranged so that one can go from coordinates to an element's ordinal (its
 * place among the selected ones, in C order) and back, without listing the elements. */
#ifndef SLAB_HDF5_STORAGE_VIRTUAL_PATCHES_H
#define SLAB_HDF5_STORAGE_VIRTUAL_PATCHES_H

#include "hdf5/value/region.h"
#include "model/selection.h"

/* Marks indexes along one axis: `block` adjacent ones every `stride`, `length` of them in all. In
 * a plain range, both `block` and `stride` are 1. */
typedef struct {
    uint64_t start, stride, block, length;
    uint64_t weight; /* ordinals from one mark to the next */
    /* The first ordinal of the patches that agree with this one on this axis and those before. */
    uint64_t origin;
} h5_ruler;

/* A patch is one ruler per axis. A regular hyperslab is a single patch; an irregular one has a
 * patch per block, in order. */
typedef struct {
    unsigned rank;
    size_t count;
    const h5_ruler *rulers; /* `rank` for each patch */
    uint64_t elements;      /* saturating; an unlimited axis counts as one index */
} h5_patches;

/* From a hyperslab or an empty selection that lies at `offset`. */
slab_status h5_patches_build(const h5_region *region, uint64_t offset, slab_arena *arena,
                             h5_patches *out, slab_error *err);
/* These two make a single patch in `rulers`: all of a shape, and one with an axis replaced. */
h5_patches h5_patches_whole(const slab_shape *shape, h5_ruler *rulers);
h5_patches h5_patches_with(const h5_patches *patch, unsigned axis, h5_ruler ruler,
                           h5_ruler *rulers);
/* The least index on an axis, and one more than the greatest. */
void h5_patches_bounds(const h5_patches *patches, unsigned axis, uint64_t *low, uint64_t *high);
/* The patch that holds an ordinal, and per axis the number of its mark. */
const h5_ruler *h5_patches_locate(const h5_patches *patches, uint64_t ordinal, uint64_t *marks);

/* The index of a mark, saturating. */
uint64_t h5_ruler_index(const h5_ruler *ruler, uint64_t mark);
/* How many marks lie below an index. */
uint64_t h5_ruler_below(const h5_ruler *ruler, uint64_t bound);

/* Evenly spaced indexes of a slice that fall on evenly spaced marks. */
typedef struct {
    uint64_t item, item_step; /* counted in the slice */
    uint64_t mark, mark_step;
    uint64_t count;
} h5_stretch;

/* Finds the next stretch after the one given; all zeros precedes the first. False at the end. */
bool h5_stretch_next(const h5_ruler *ruler, const slab_slice *slice, h5_stretch *stretch);
/* The indexes of another ruler's marks, from `mark` on in the steps of the stretch. Shortens the
 * stretch to those that are evenly spaced. */
slab_slice h5_stretch_follow(const h5_ruler *ruler, uint64_t mark, h5_stretch *stretch);

/* How many elements of the box are selected. */
uint64_t h5_patches_count_in(const h5_patches *patches, const slab_box *box);

#endif
