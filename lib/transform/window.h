/* Joining numbers into the cells of a grid. */
#ifndef SLAB_TRANSFORM_WINDOW_H
#define SLAB_TRANSFORM_WINDOW_H

#include "transform/fold.h"
#include "transform/grid.h"
#include "transform/scan.h"

/* A box of the grid, and its cells in C order. */
typedef struct {
    slab_box box;
    slab_cell *cells;
} slab_window;

typedef struct {
    const slab_conversion *conversion;
    const slab_grid *grid;
    slab_measure measure;
    slab_pool *pool;
    slab_window all;
    unsigned row_axis; /* of a filtered input: the axis that is not dropped */
    uint64_t rows;     /* and how many rows have passed so far */
} slab_binner;

void slab_join_window(const slab_binner *work, const slab_window *from, const slab_window *into);
/* A window that is `fresh` has just these elements' cells, which are yet to be set. */
slab_status slab_join_numbers(const slab_binner *work, const slab_box *elements,
                              const uint8_t *numbers, const slab_window *into, bool fresh,
                              slab_error *err);

/* Into `all`, elements that all have one value. */
void slab_join_constant(const slab_binner *work, const slab_box *elements, double value);
/* Into `all`, on all cores, so no axis but the stack's own may be binned. */
slab_status slab_join_stack(const slab_binner *work, const slab_stack *stack, slab_error *err);

#endif
