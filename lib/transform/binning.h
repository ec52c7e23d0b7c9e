/* `reduce=mean|min|max|sum|minmax`. */
#ifndef SLAB_TRANSFORM_BINNING_H
#define SLAB_TRANSFORM_BINNING_H

#include "transform/grid.h"
#include "transform/result.h"
#include "transform/scan.h"

/* The cells as doubles, in C order. Of a filtered input, the rows that pass are binned, so there
 * may be fewer cells than the grid has. */
slab_status slab_bin(const slab_input *input, const slab_grid *grid, slab_binning binning,
                     slab_block **out, slab_error *err);

#endif
