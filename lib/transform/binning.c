/* Every result is made of two measures: a sum and a tally, or both extremes. Each measure has a
 * plane of cells. A piece of a tile is folded one axis after another until it has the shape of the
 * cells that it touches; these are joined into the tile's planes, and those into the result's. */
#include "transform/binning.h"

#include "base/checked.h"
#include "transform/fold.h"
#include "transform/stats.h"

#include <math.h>

enum { PLANES = 2, PIECE_BYTES = 256 << 10 };

static const slab_measure sum_and_tally[PLANES] = {SLAB_SUM, SLAB_TALLY};
static const slab_measure extremes[PLANES] = {SLAB_LEAST, SLAB_GREATEST};

/* Part of the grid, with its planes. */
typedef struct {
    slab_box cells;
    double *planes[PLANES];
} window;

typedef struct {
    const slab_conversion *conversion;
    const slab_grid *grid;
    const slab_measure *measures;
    window all;
    unsigned row_axis; /* of a filtered input: the axis that is not dropped */
    uint64_t rows;     /* and how many rows have passed so far */
} job;

/* Steps through the lines of a box of cells inside a window. A line covers the axes from `outer`
 * on, and is adjacent in both. */
typedef struct {
    const slab_box *cells, *within;
    unsigned outer;
    size_t length, offset; /* of the line, in the window */
    uint64_t index[SLAB_MAX_RANK];
} line;

static void place_line(line *l)
{
    l->offset = 0;
    for (unsigned i = 0; i < l->cells->rank; i++)
        l->offset = l->offset * l->within->axes[i].count +
                    (l->cells->axes[i].start - l->within->axes[i].start) + l->index[i];
}

static line first_line(const slab_box *cells, const slab_box *within, bool longest)
{
    line l = {.cells = cells, .within = within, .outer = cells->rank - 1};
    l.length = cells->axes[l.outer].count;
    while (longest && l.outer && cells->axes[l.outer].count == within->axes[l.outer].count)
        l.length *= cells->axes[--l.outer].count;
    place_line(&l);
    return l;
}

static bool next_line(line *l)
{
    for (unsigned i = l->outer; i--;) {
        if (++l->index[i] < l->cells->axes[i].count) {
            place_line(l);
            return true;
        }
        l->index[i] = 0;
    }
    return false;
}

static void join_plane(const job *work, size_t plane, const slab_box *cells, const double *results,
                       const window *into)
{
    line l = first_line(cells, &into->cells, true);
    do {
        slab_results_join(work->measures[plane], results, l.length, into->planes[plane] + l.offset);
        results += l.length;
    } while (next_line(&l));
}

/* Joins a box of elements that all have one value, by counting how many each cell gets. */
static void join_constant(const job *work, const slab_box *elements, double value)
{
    if (isnan(value))
        return;
    const slab_axis *axes = work->grid->axes;
    slab_box cells;
    slab_grid_cells(work->grid, elements, &cells);
    line l = first_line(&cells, &work->all.cells, false);
    do {
        uint64_t height = 1;
        for (unsigned i = 0; i < l.outer; i++)
            height *=
                slab_axis_overlap(&axes[i], &elements->axes[i], cells.axes[i].start + l.index[i]);
        for (size_t i = 0; i < l.length; i++) {
            uint64_t bin = cells.axes[l.outer].start + i;
            double count =
                (double)(height * slab_axis_overlap(&axes[l.outer], &elements->axes[l.outer], bin));
            for (size_t plane = 0; plane < PLANES; plane++) {
                slab_measure measure = work->measures[plane];
                double result = measure == SLAB_TALLY ? count
                                : measure == SLAB_SUM ? count * value
                                                      : value;
                slab_results_join(measure, &result, 1, work->all.planes[plane] + l.offset + i);
            }
        }
    } while (next_line(&l));
}

/* Adjacent elements, and room to fold them in. */
typedef struct {
    slab_box elements, cells;
    slab_number number;
    const uint8_t *floats;
    double *converted, *results[2];
    uint32_t *widths;
} piece;

/* Gives one measure for each of the piece's cells. */
static const double *fold_piece(const slab_grid *grid, const piece *p, slab_measure measure)
{
    slab_folding folding = {.outer = 1, .inner = slab_box_count(&p->elements), .widths = p->widths};
    const uint8_t *from = p->floats;
    unsigned folds = 0;
    for (unsigned i = 0; i < grid->rank; i++) {
        folding.inner /= p->elements.axes[i].count;
        folding.bins = p->cells.axes[i].count;
        if (folding.bins < p->elements.axes[i].count) {
            slab_axis_overlaps(&grid->axes[i], &p->elements.axes[i], &p->cells.axes[i], p->widths);
            slab_fold(folds ? slab_measure_of_results(measure) : measure, &folding,
                      folds ? SLAB_F64 : p->number, from, p->results[folds % 2]);
            from = (const uint8_t *)p->results[folds++ % 2];
        }
        folding.outer *= folding.bins;
    }
    if (folds)
        return (const double *)from;
    slab_folding each_alone = {1, folding.outer, (const uint32_t[]){1}, 1};
    slab_fold(measure, &each_alone, p->number, from, p->results[0]);
    return p->results[0];
}

static slab_status fold_numbers(const job *work, const slab_box *elements, const uint8_t *numbers,
                                const window *into, slab_error *err)
{
    piece p = {.number = slab_conversion_float(work->conversion)};
    size_t count = slab_box_count(elements), size = slab_number_size(work->conversion->number);
    size_t most = slab_min(count, PIECE_BYTES / slab_number_size(p.number));
    slab_block *room = slab_block_new(most * (3 * sizeof(double) + sizeof *p.widths));
    if (!room)
        return slab_no_memory(err);
    p.converted = (double *)room->bytes;
    p.results[0] = p.converted + most;
    p.results[1] = p.results[0] + most;
    p.widths = (uint32_t *)(p.results[1] + most);
    for (size_t done = 0, length; done < count; done += length) {
        slab_box_cut(elements, done, most, NULL, &p.elements);
        slab_grid_cells(work->grid, &p.elements, &p.cells);
        length = slab_box_count(&p.elements);
        p.floats =
            slab_convert(work->conversion, numbers + done * size, length, p.number, p.converted);
        for (size_t plane = 0; plane < PLANES; plane++)
            join_plane(work, plane, &p.cells, fold_piece(work->grid, &p, work->measures[plane]),
                       into);
    }
    slab_release(room);
    return SLAB_OK;
}

static void clear_window(const job *work, const window *w)
{
    for (size_t plane = 0; plane < PLANES; plane++)
        slab_results_clear(work->measures[plane], w->planes[plane], slab_box_count(&w->cells));
}

static void tile_window(const job *work, const slab_tile *tile, window *out)
{
    slab_grid_cells(work->grid, &tile->place, &out->cells);
    for (size_t plane = 0; plane < PLANES; plane++)
        out->planes[plane] = (double *)tile->partial->bytes + plane * slab_box_count(&out->cells);
}

/* A tile that is vacant, or whose place is not known until those before it have been filtered,
 * only keeps its numbers for the merge. */
static uint64_t kept_size(const void *context, const slab_tile *tile)
{
    const job *work = context;
    return slab_saturated_product(tile->vacant ? 1 : slab_box_count(&tile->place),
                                  slab_number_size(work->conversion->number));
}

static slab_status keep_numbers(const void *context, const slab_tile *tile, slab_error *err)
{
    (void)err;
    const job *work = context;
    memcpy(tile->partial->bytes, tile->numbers,
           tile->count * slab_number_size(work->conversion->number));
    return SLAB_OK;
}

static slab_status merge_kept(const job *work, const slab_tile *tile, const slab_box *elements,
                              slab_error *err)
{
    if (!tile->vacant)
        return fold_numbers(work, elements, tile->partial->bytes, &work->all, err);
    double room;
    const uint8_t *value = slab_convert(work->conversion, tile->partial->bytes, 1, SLAB_F64, &room);
    join_constant(work, elements, *(const double *)value);
    return SLAB_OK;
}

static slab_status merge_filtered(void *context, const slab_tile *tile, slab_error *err)
{
    job *work = context;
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
    const job *work = context;
    if (tile->vacant)
        return kept_size(work, tile);
    slab_box cells;
    slab_grid_cells(work->grid, &tile->place, &cells);
    return slab_box_count(&cells) * PLANES * sizeof(double);
}

static slab_status digest(const void *context, const slab_tile *tile, slab_error *err)
{
    if (tile->vacant)
        return keep_numbers(context, tile, err);
    window own;
    tile_window(context, tile, &own);
    clear_window(context, &own);
    return fold_numbers(context, &tile->place, tile->numbers, &own, err);
}

static slab_status merge(void *context, const slab_tile *tile, slab_error *err)
{
    const job *work = context;
    if (tile->vacant)
        return merge_kept(work, tile, &tile->place, err);
    window own;
    tile_window(work, tile, &own);
    for (size_t plane = 0; plane < PLANES; plane++)
        join_plane(work, plane, &own.cells, own.planes[plane], &work->all);
    return SLAB_OK;
}

typedef struct {
    slab_block *blocks[PLANES];
    size_t cells;
} planes;

static double *plane_of(const planes *p, size_t index)
{
    return (double *)p->blocks[index]->bytes;
}

static void release_planes(const planes *p)
{
    for (size_t plane = 0; plane < PLANES; plane++)
        slab_release(p->blocks[plane]);
}

/* The caller releases `out`, also after a failure. */
static slab_status measure_cells(const slab_input *input, const slab_grid *grid,
                                 const slab_measure *measures, planes *out, slab_error *err)
{
    static const slab_reducer plain = {partial_size, digest, merge};
    static const slab_reducer filtered = {kept_size, keep_numbers, merge_filtered};
    job work = {.conversion = &input->conversion, .grid = grid, .measures = measures};
    work.row_axis = input->filtered ? slab_input_row_axis(input) : 0;
    work.all.cells.rank = grid->rank;
    for (unsigned i = 0; i < grid->rank; i++)
        work.all.cells.axes[i] = (slab_slice){0, 1, grid->axes[i].bins};
    out->cells = slab_box_count(&work.all.cells);
    for (size_t plane = 0; plane < PLANES; plane++) {
        if (!(out->blocks[plane] = slab_block_new(out->cells * sizeof(double))))
            return slab_no_memory(err);
        work.all.planes[plane] = plane_of(out, plane);
    }
    clear_window(&work, &work.all);
    return slab_scan(input, input->filtered ? &filtered : &plain, &work, err);
}

/* Turns sums into results, in place. True if some sum is not finite. */
static bool finish_sums(const planes *p, slab_binning binning)
{
    double *sums = plane_of(p, 0);
    const double *tallies = plane_of(p, 1);
    bool spoilt = false;
    for (size_t i = 0; i < p->cells; i++) {
        spoilt |= !isfinite(sums[i]);
        sums[i] = tallies[i] == 0 ? NAN : binning == SLAB_BIN_MEAN ? sums[i] / tallies[i] : sums[i];
    }
    return spoilt;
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
    planes p = {0};
    slab_status status = measure_cells(&small, grid, sum_and_tally, &p, err);
    if (status == SLAB_OK) {
        finish_sums(&p, binning);
        for (size_t i = 0; i < p.cells; i++)
            results[i] = isfinite(results[i]) ? results[i] : plane_of(&p, 0)[i] / shrink;
    }
    release_planes(&p);
    return status;
}

static slab_status bin_sums(const slab_input *input, const slab_grid *grid, slab_binning binning,
                            planes *p, slab_block **out, slab_error *err)
{
    SLAB_TRY(measure_cells(input, grid, sum_and_tally, p, err));
    if (finish_sums(p, binning) && slab_conversion_float(&input->conversion) == SLAB_F64)
        SLAB_TRY(redo_overflows(input, grid, binning, plane_of(p, 0), err));
    *out = slab_retain(p->blocks[0]);
    return SLAB_OK;
}

static slab_status bin_extremes(const slab_input *input, const slab_grid *grid,
                                slab_binning binning, planes *p, slab_block **out, slab_error *err)
{
    SLAB_TRY(measure_cells(input, grid, extremes, p, err));
    *out = binning == SLAB_BIN_MINMAX ? slab_block_new(2 * p->cells * sizeof(double))
                                      : slab_retain(p->blocks[0]);
    if (!*out)
        return slab_no_memory(err);
    double *results = (double *)(*out)->bytes;
    for (size_t i = 0; i < p->cells; i++) {
        double least = plane_of(p, 0)[i], greatest = plane_of(p, 1)[i];
        bool empty = least > greatest;
        if (binning != SLAB_BIN_MAX)
            *results++ = empty ? NAN : least;
        if (binning != SLAB_BIN_MIN)
            *results++ = empty ? NAN : greatest;
    }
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
    planes p = {0};
    bool sums = binning == SLAB_BIN_MEAN || binning == SLAB_BIN_SUM;
    slab_status status = (sums ? bin_sums : bin_extremes)(input, &fitted, binning, &p, out, err);
    release_planes(&p);
    return status;
}
