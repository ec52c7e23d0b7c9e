/* `to=` and `every=`: how the axes of a selection are cut into bins. */
#ifndef SLAB_TRANSFORM_GRID_H
#define SLAB_TRANSFORM_GRID_H

#include "model/selection.h"

typedef struct {
    uint64_t length; /* in elements */
    uint64_t most;   /* bins, for `to`; else 0 */
    uint64_t width;  /* of a bin, if not `most` */
    uint64_t bins;
} slab_axis;

/* An axis for each of the dataset's: one that the selection drops has one element and one bin. */
typedef struct {
    unsigned rank;
    slab_axis axes[SLAB_MAX_RANK];
} slab_grid;

/* Exactly one of `to` and `every` is set. `shape` gets the bins on the axes that are not dropped.
 */
slab_status slab_grid_parse(const slab_query *query, const slab_selection *selection,
                            slab_grid *out, slab_shape *shape, slab_error *err);
/* Sets the length, and the bins that follow from it. */
void slab_axis_resize(slab_axis *axis, uint64_t length);

/* The cells that a box of elements touches. */
void slab_grid_cells(const slab_grid *grid, const slab_box *elements, slab_box *out);
/* How many of the elements fall into that bin. */
uint64_t slab_axis_overlap(const slab_axis *axis, const slab_slice *elements, uint64_t bin);
/* The same for each of the `bins` that they touch. They number less than 2^32. */
void slab_axis_overlaps(const slab_axis *axis, const slab_slice *elements, const slab_slice *bins,
                        uint32_t *out);

#endif
