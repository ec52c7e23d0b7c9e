#include "transform/result.h"

#include "base/checked.h"
#include "base/simd.h"

#include <math.h>

enum { STEP_CELLS = 32 << 10 };

typedef struct {
    slab_binning binning;
    slab_cell *cells;
    size_t first, end; /* of the cells to pass over */
    atomic_bool spoilt;
} pass;

static size_t results_per_cell(slab_binning binning)
{
    return binning == SLAB_BIN_MINMAX ? 2 : 1;
}

/* No step fails. */
static void run_pass(slab_pool *pool, slab_step_fn step, pass *p)
{
    slab_error unused;
    slab_status status =
        slab_parallel(pool, slab_divide_up(p->end - p->first, STEP_CELLS), step, p, &unused);
    (void)status;
}

static slab_status clear_step(void *context, size_t step, slab_error *)
{
    const pass *p = context;
    size_t first = step * STEP_CELLS;
    slab_cells_clear(slab_measure_for(p->binning), p->cells + first,
                     slab_min(STEP_CELLS, p->end - first));
    return SLAB_OK;
}

slab_block *slab_result_new(slab_pool *pool, slab_binning binning, size_t count)
{
    slab_block *block = slab_block_new(count * sizeof(slab_cell));
    if (block)
        run_pass(pool, clear_step, &(pass){binning, (slab_cell *)block->bytes, .end = count});
    return block;
}

SLAB_VECTORISED static bool finish_sums(const slab_cell *cells, size_t count, bool mean,
                                        double *restrict to)
{
    size_t spoilt = 0;
    for (size_t i = 0; i < count; i++) {
        slab_cell cell = cells[i];
        spoilt |= !isfinite(cell.first);
        to[i] = cell.second == 0 ? NAN : mean ? cell.first / cell.second : cell.first;
    }
    return spoilt;
}

SLAB_VECTORISED static void finish_extremes(const slab_cell *cells, size_t count,
                                            slab_binning binning, double *restrict to)
{
    for (size_t i = 0; i < count; i++) {
        bool empty = cells[i].first > cells[i].second;
        double least = empty ? NAN : cells[i].first, greatest = empty ? NAN : cells[i].second;
        if (binning == SLAB_BIN_MINMAX)
            to[2 * i] = least, to[2 * i + 1] = greatest;
        else
            to[i] = binning == SLAB_BIN_MIN ? least : greatest;
    }
}

static slab_status finish_step(void *context, size_t step, slab_error *)
{
    pass *p = context;
    size_t first = p->first + step * STEP_CELLS, end = slab_min(first + STEP_CELLS, p->end);
    size_t size = results_per_cell(p->binning) * sizeof(double);
    for (; first < end; first += SLAB_STRIP) {
        alignas(64) double results[2 * SLAB_STRIP];
        size_t count = slab_min(SLAB_STRIP, end - first);
        if (slab_measure_for(p->binning) == SLAB_EXTREMES)
            finish_extremes(p->cells + first, count, p->binning, results);
        else if (finish_sums(p->cells + first, count, p->binning == SLAB_BIN_MEAN, results))
            p->spoilt = true;
        memcpy((uint8_t *)p->cells + first * size, results, count * size);
    }
    return SLAB_OK;
}

/* A cell's result takes half its room, or for minmax its very place. So once n cells are done, the
 * results of the next n overwrite no cell that another thread needs. */
bool slab_result_finish(slab_pool *pool, slab_binning binning, slab_block *block)
{
    size_t count = block->size / sizeof(slab_cell);
    pass p = {.binning = binning, .cells = (slab_cell *)block->bytes};
    for (; p.first < count; p.first = p.end) {
        p.end = slab_min(slab_max(2 * p.first, STEP_CELLS), count);
        run_pass(pool, finish_step, &p);
    }
    block->size = count * results_per_cell(binning) * sizeof(double);
    return p.spoilt;
}
