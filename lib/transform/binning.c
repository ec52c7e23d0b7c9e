/* The numbers of a tile are joined into cells of its own, and those into the result's. */
#include "transform/binning.h"

#include "base/checked.h"
#include "transform/stats.h"
#include "transform/window.h"

#include <math.h>

/* A tile that is vacant, or whose place is not known until those before it have been filtered,
 * only keeps its numbers for the merge. */
static uint64_t kept_size(const void *context, const slab_tile *tile)
{
    const slab_binner *work = context;
    return slab_saturated_product(tile->vacant ? 1 : slab_box_count(&tile->place),
                                  slab_number_size(work->conversion->number));
}

static slab_status keep_numbers(const void *context, const slab_tile *tile, slab_error *)
{
    const slab_binner *work = context;
    memcpy(tile->partial->bytes, tile->numbers,
           tile->count * slab_number_size(work->conversion->number));
    return SLAB_OK;
}

static slab_status merge_kept(const slab_binner *work, const slab_tile *tile,
                              const slab_box *elements, slab_error *err)
{
    if (!tile->vacant)
        return slab_join_numbers(work, elements, tile->partial->bytes, &work->all, false, err);
    double room;
    double value =
        *(const double *)slab_convert(work->conversion, tile->partial->bytes, 1, SLAB_F64, &room);
    if (!isnan(value))
        slab_join_constant(work, elements, value);
    return SLAB_OK;
}

static slab_status merge_filtered(void *context, const slab_tile *tile, slab_error *err)
{
    slab_binner *work = context;
    uint64_t count = tile->count * tile->repeats;
    if (count > work->grid->axes[work->row_axis].length - work->rows)
        return slab_fail(err, SLAB_BUSY, "the table changed while it was read; try again");
    slab_box elements = tile->place;
    elements.axes[work->row_axis] = (slab_slice){work->rows, 1, count};
    work->rows += count;
    return merge_kept(work, tile, &elements, err);
}

static uint64_t partial_size(const void *context, const slab_tile *tile)
{
    const slab_binner *work = context;
    if (tile->vacant)
        return kept_size(work, tile);
    slab_box box;
    slab_grid_cells(work->grid, &tile->place, &box);
    return slab_box_count(&box) * sizeof(slab_cell);
}

static void tile_window(const slab_binner *work, const slab_tile *tile, slab_window *out)
{
    slab_grid_cells(work->grid, &tile->place, &out->box);
    out->cells = (slab_cell *)tile->partial->bytes;
}

static slab_status digest(const void *context, const slab_tile *tile, slab_error *err)
{
    const slab_binner *work = context;
    if (tile->vacant)
        return keep_numbers(work, tile, err);
    slab_window own;
    tile_window(work, tile, &own);
    return slab_join_numbers(work, &tile->place, tile->numbers, &own, true, err);
}

static slab_status merge(void *context, const slab_tile *tile, slab_error *err)
{
    const slab_binner *work = context;
    if (tile->vacant)
        return merge_kept(work, tile, &tile->place, err);
    slab_window own;
    tile_window(work, tile, &own);
    slab_join_window(work, &own, &work->all);
    return SLAB_OK;
}

/* Where only the stack's own axis is binned, strips of it share no cell, and so all threads can
 * join theirs into the result at once. */
static bool takes_stack(const void *context, const slab_box *place, unsigned axis)
{
    slab_box cells;
    slab_grid_cells(((const slab_binner *)context)->grid, place, &cells);
    uint64_t depth = place->axes[axis].count, bins = cells.axes[axis].count;
    return bins < depth && slab_box_count(&cells) / bins == slab_box_count(place) / depth;
}

static slab_status absorb(void *context, const slab_stack *stack, slab_error *err)
{
    return slab_join_stack(context, stack, err);
}

/* `spoilt` is set if some sum is not finite. */
static slab_status run(const slab_input *input, const slab_grid *grid, slab_binning binning,
                       slab_block **out, bool *spoilt, slab_error *err)
{
    static const slab_reducer plain = {partial_size, digest, merge, takes_stack, absorb};
    static const slab_reducer filtered = {
        .partial_size = kept_size, .digest = keep_numbers, .merge = merge_filtered};
    slab_binner work = {
        .conversion = &input->conversion, .grid = grid, .measure = slab_measure_for(binning)};
    work.pool = slab_session_options(input->dataset->session)->pool;
    work.row_axis = input->filtered ? slab_input_row_axis(input) : 0;
    work.all.box.rank = grid->rank;
    for (unsigned i = 0; i < grid->rank; i++)
        work.all.box.axes[i] = (slab_slice){0, 1, grid->axes[i].bins};
    slab_block *block = slab_result_new(work.pool, binning, slab_box_count(&work.all.box));
    if (!block)
        return slab_no_memory(err);
    work.all.cells = (slab_cell *)block->bytes;
    slab_status status = slab_scan(input, input->filtered ? &filtered : &plain, &work, err);
    if (status == SLAB_OK) {
        *spoilt = slab_result_finish(work.pool, binning, block);
        *out = block;
    } else {
        slab_release(block);
    }
    return status;
}

/* A sum of doubles can overflow on its way to a finite result. Such cells are taken from a second
 * pass, over numbers made smaller by a power of two. */
static slab_status redo_overflows(const slab_input *input, const slab_grid *grid,
                                  slab_binning binning, double *results, slab_error *err)
{
    const double shrink = 0x1p-64;
    slab_input small = *input;
    small.conversion.scale = (input->conversion.scaled ? input->conversion.scale : 1) * shrink;
    small.conversion.offset *= shrink;
    small.conversion.scaled = true;
    slab_block *block;
    SLAB_TRY(run(&small, grid, binning, &block, &(bool){false}, err));
    const double *shrunk = (const double *)block->bytes;
    for (size_t i = 0; i < block->size / sizeof(double); i++)
        results[i] = isfinite(results[i]) ? results[i] : shrunk[i] / shrink;
    slab_release(block);
    return SLAB_OK;
}

slab_status slab_bin(const slab_input *input, const slab_grid *grid, slab_binning binning,
                     slab_block **out, slab_error *err)
{
    slab_grid fitted = *grid;
    if (input->filtered) {
        slab_summary passing;
        SLAB_TRY(slab_summarise(input, false, &passing, err));
        slab_axis_resize(&fitted.axes[slab_input_row_axis(input)], passing.count + passing.missing);
    }
    slab_block *block;
    bool spoilt;
    SLAB_TRY(run(input, &fitted, binning, &block, &spoilt, err));
    slab_status status = SLAB_OK;
    if (spoilt && slab_conversion_float(&input->conversion) == SLAB_F64)
        status = redo_overflows(input, &fitted, binning, (double *)block->bytes, err);
    if (status == SLAB_OK)
        *out = block;
    else
        slab_release(block);
    return status;
}
