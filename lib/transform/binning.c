/* A piece of a tile is folded one axis after another, until it has the shape of the cells that it
 * touches. These are joined into the tile's cells, and those into the result's. */
#include "transform/binning.h"

#include "base/checked.h"
#include "transform/fold.h"
#include "transform/stats.h"

#include <math.h>

enum { PIECE_BYTES = 256 << 10, STRIPS_PER_STEP = 4 };

/* A box of the grid, and its cells in C order. */
typedef struct {
    slab_box box;
    slab_cell *cells;
} window;

typedef struct {
    const slab_conversion *conversion;
    const slab_grid *grid;
    slab_measure measure;
    slab_pool *pool;
    window all;
    unsigned row_axis; /* of a filtered input: the axis that is not dropped */
    uint64_t rows;     /* and how many rows have passed so far */
} job;

/* Steps through the lines of a box inside a window. A line covers the axes from `axis` on. */
typedef struct {
    const slab_box *box;
    const window *within;
    unsigned axis;
    size_t length;
    uint64_t index[SLAB_MAX_RANK]; /* in the box */
} line;

/* With `longest`, lines that are adjacent in the window are taken as one. */
static line first_line(const slab_box *box, const window *within, bool longest)
{
    line l = {.box = box, .within = within, .axis = box->rank - 1};
    l.length = box->axes[l.axis].count;
    while (longest && l.axis && box->axes[l.axis].count == within->box.axes[l.axis].count)
        l.length *= box->axes[--l.axis].count;
    return l;
}

static bool next_line(line *l)
{
    for (unsigned i = l->axis; i--;) {
        if (++l->index[i] < l->box->axes[i].count)
            return true;
        l->index[i] = 0;
    }
    return false;
}

static slab_cell *line_cells(const line *l)
{
    const slab_slice *outer = l->within->box.axes, *inner = l->box->axes;
    size_t offset = 0;
    for (unsigned i = 0; i < l->box->rank; i++)
        offset = offset * outer[i].count + (inner[i].start - outer[i].start) + l->index[i];
    return l->within->cells + offset;
}

static void join_window(const job *work, const window *from, const window *into)
{
    line l = first_line(&from->box, into, true);
    const slab_cell *cells = from->cells;
    do {
        slab_cells_join(work->measure, cells, l.length, line_cells(&l));
        cells += l.length;
    } while (next_line(&l));
}

/* Joins a box of elements that all have one value, by counting how many each cell gets. */
static void join_constant(const job *work, const slab_box *elements, double value)
{
    const slab_axis *axes = work->grid->axes;
    slab_box box;
    slab_grid_cells(work->grid, elements, &box);
    line l = first_line(&box, &work->all, false);
    do {
        uint64_t height = 1;
        for (unsigned i = 0; i < l.axis; i++)
            height *=
                slab_axis_overlap(&axes[i], &elements->axes[i], box.axes[i].start + l.index[i]);
        slab_cell *cells = line_cells(&l);
        for (size_t i = 0; i < l.length; i++) {
            uint64_t bin = box.axes[l.axis].start + i;
            double count =
                (double)(height * slab_axis_overlap(&axes[l.axis], &elements->axes[l.axis], bin));
            slab_cell cell = work->measure == SLAB_SUMS ? (slab_cell){count * value, count}
                                                        : (slab_cell){value, value};
            slab_cells_join(work->measure, &cell, 1, &cells[i]);
        }
    } while (next_line(&l));
}

/* Adjacent elements, and room to fold them in. */
typedef struct {
    slab_box elements;
    slab_number number;
    const uint8_t *floats;
    double *converted;
    slab_cell *folded[2]; /* used in turn */
    uint32_t *widths;
} piece;

static void fold_piece(const job *work, const piece *p, window *out)
{
    slab_grid_cells(work->grid, &p->elements, &out->box);
    slab_folding folding = {.outer = 1, .inner = slab_box_count(&p->elements), .widths = p->widths};
    unsigned folds = 0;
    for (unsigned i = 0; i < out->box.rank; i++) {
        folding.inner /= p->elements.axes[i].count;
        folding.bins = out->box.axes[i].count;
        if (folding.bins < p->elements.axes[i].count) {
            slab_axis_overlaps(&work->grid->axes[i], &p->elements.axes[i], &out->box.axes[i],
                               p->widths);
            out->cells = p->folded[folds % 2];
            if (folds++)
                slab_fold_cells(work->measure, &folding, p->folded[folds % 2], out->cells);
            else
                slab_fold_numbers(work->measure, &folding, p->number, p->floats, out->cells);
        }
        folding.outer *= folding.bins;
    }
    if (!folds) {
        slab_folding each_alone = {1, folding.outer, (const uint32_t[]){1}, 1};
        out->cells = p->folded[0];
        slab_fold_numbers(work->measure, &each_alone, p->number, p->floats, out->cells);
    }
}

static size_t piece_capacity(const job *work)
{
    return PIECE_BYTES / slab_number_size(slab_conversion_float(work->conversion));
}

/* For `most` elements. The caller releases the block; NULL without memory. */
static slab_block *make_room(const job *work, size_t most, piece *p)
{
    slab_block *room =
        slab_block_new(most * (sizeof(double) + 2 * sizeof(slab_cell) + sizeof *p->widths));
    if (!room)
        return NULL;
    p->number = slab_conversion_float(work->conversion);
    p->converted = (double *)room->bytes;
    p->folded[0] = (slab_cell *)(p->converted + most);
    p->folded[1] = p->folded[0] + most;
    p->widths = (uint32_t *)(p->folded[1] + most);
    return room;
}

static slab_status join_numbers(const job *work, const slab_box *elements, const uint8_t *numbers,
                                const window *into, slab_error *err)
{
    size_t count = slab_box_count(elements), size = slab_number_size(work->conversion->number);
    size_t most = slab_min(count, piece_capacity(work));
    piece p;
    slab_block *room = make_room(work, most, &p);
    if (!room)
        return slab_no_memory(err);
    for (size_t done = 0, length; done < count; done += length) {
        slab_box_cut(elements, done, most, NULL, &p.elements);
        length = slab_box_count(&p.elements);
        p.floats =
            slab_convert(work->conversion, numbers + done * size, length, p.number, p.converted);
        window folded;
        fold_piece(work, &p, &folded);
        join_window(work, &folded, into);
    }
    slab_release(room);
    return SLAB_OK;
}

/* Where only the stack's own axis is binned, strips of it share no cell, and so all threads can
 * join theirs into the result at once. */
static bool takes_stack(const void *context, const slab_box *place, unsigned axis)
{
    slab_box cells;
    slab_grid_cells(((const job *)context)->grid, place, &cells);
    uint64_t depth = place->axes[axis].count, bins = cells.axes[axis].count;
    return bins < depth && slab_box_count(&cells) / bins == slab_box_count(place) / depth;
}

typedef struct {
    const job *work;
    const slab_stack *stack;
    slab_box layer;
    size_t depth, strip; /* layers, and the elements that a piece takes from each */
} strips;

/* Fills the piece from element `first` of each layer on. Returns how many it took from each. */
static size_t take_strip(const strips *s, size_t first, size_t most, piece *p)
{
    const slab_conversion *conversion = s->work->conversion;
    slab_box_cut(&s->layer, first, most, NULL, &p->elements);
    size_t length = slab_box_count(&p->elements), bytes = length * slab_number_size(p->number);
    p->elements.axes[s->stack->axis].count = s->depth;
    p->floats = (const uint8_t *)p->converted;
    for (size_t i = 0; i < s->depth; i++) {
        const uint8_t *from = s->stack->layers[i] + first * slab_number_size(conversion->number);
        uint8_t *to = (uint8_t *)p->converted + i * bytes;
        if (slab_convert(conversion, from, length, p->number, to) != to)
            memcpy(to, from, bytes);
    }
    return length;
}

static slab_status absorb_strips(void *context, size_t step, slab_error *err)
{
    const strips *s = context;
    piece p;
    slab_block *room = make_room(s->work, s->depth * s->strip, &p);
    if (!room)
        return slab_no_memory(err);
    size_t first = step * STRIPS_PER_STEP * s->strip;
    size_t end = slab_min(first + STRIPS_PER_STEP * s->strip, slab_box_count(&s->layer));
    while (first < end) {
        first += take_strip(s, first, slab_min(s->strip, end - first), &p);
        window folded;
        fold_piece(s->work, &p, &folded);
        join_window(s->work, &folded, &s->work->all);
    }
    slab_release(room);
    return SLAB_OK;
}

static slab_status absorb(void *context, const slab_stack *stack, slab_error *err)
{
    strips s = {.work = context, .stack = stack, .layer = stack->place};
    s.depth = stack->place.axes[stack->axis].count;
    s.strip = slab_divide_up(piece_capacity(s.work), s.depth);
    s.layer.axes[stack->axis].count = 1;
    size_t steps = slab_divide_up(slab_box_count(&s.layer), STRIPS_PER_STEP * s.strip);
    return slab_parallel(s.work->pool, steps, absorb_strips, &s, err);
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
        return join_numbers(work, elements, tile->partial->bytes, &work->all, err);
    double room;
    double value =
        *(const double *)slab_convert(work->conversion, tile->partial->bytes, 1, SLAB_F64, &room);
    if (!isnan(value))
        join_constant(work, elements, value);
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
    slab_box box;
    slab_grid_cells(work->grid, &tile->place, &box);
    return slab_box_count(&box) * sizeof(slab_cell);
}

static void tile_window(const job *work, const slab_tile *tile, window *out)
{
    slab_grid_cells(work->grid, &tile->place, &out->box);
    out->cells = (slab_cell *)tile->partial->bytes;
}

static slab_status digest(const void *context, const slab_tile *tile, slab_error *err)
{
    const job *work = context;
    if (tile->vacant)
        return keep_numbers(work, tile, err);
    window own;
    tile_window(work, tile, &own);
    slab_cells_clear(work->measure, own.cells, slab_box_count(&own.box));
    return join_numbers(work, &tile->place, tile->numbers, &own, err);
}

static slab_status merge(void *context, const slab_tile *tile, slab_error *err)
{
    const job *work = context;
    if (tile->vacant)
        return merge_kept(work, tile, &tile->place, err);
    window own;
    tile_window(work, tile, &own);
    join_window(work, &own, &work->all);
    return SLAB_OK;
}

static slab_measure measure_for(slab_binning binning)
{
    return binning == SLAB_BIN_MEAN || binning == SLAB_BIN_SUM ? SLAB_SUMS : SLAB_EXTREMES;
}

/* Replaces the block's cells with their results. True if some sum is not finite. */
static bool finish(slab_block *block, slab_binning binning)
{
    double *to = (double *)block->bytes;
    bool sums = measure_for(binning) == SLAB_SUMS, spoilt = false;
    for (size_t i = 0; i < block->size / sizeof(slab_cell); i++) {
        slab_cell cell = ((const slab_cell *)block->bytes)[i];
        spoilt |= sums && !isfinite(cell.first);
        bool empty = sums ? cell.second == 0 : cell.first > cell.second;
        if (binning != SLAB_BIN_MAX)
            *to++ = empty ? NAN : binning == SLAB_BIN_MEAN ? cell.first / cell.second : cell.first;
        if (binning == SLAB_BIN_MAX || binning == SLAB_BIN_MINMAX)
            *to++ = empty ? NAN : cell.second;
    }
    block->size = (size_t)((uint8_t *)to - block->bytes);
    return spoilt;
}

/* The caller releases `out`, also after a failure. */
static slab_status fill_cells(const slab_input *input, const slab_grid *grid, slab_binning binning,
                              slab_block **out, slab_error *err)
{
    static const slab_reducer plain = {partial_size, digest, merge, takes_stack, absorb};
    static const slab_reducer filtered = {
        .partial_size = kept_size, .digest = keep_numbers, .merge = merge_filtered};
    job work = {.conversion = &input->conversion, .grid = grid, .measure = measure_for(binning)};
    work.pool = slab_session_options(input->dataset->session)->pool;
    work.row_axis = input->filtered ? slab_input_row_axis(input) : 0;
    work.all.box.rank = grid->rank;
    for (unsigned i = 0; i < grid->rank; i++)
        work.all.box.axes[i] = (slab_slice){0, 1, grid->axes[i].bins};
    size_t count = slab_box_count(&work.all.box);
    if (!(*out = slab_block_new(count * sizeof(slab_cell))))
        return slab_no_memory(err);
    work.all.cells = (slab_cell *)(*out)->bytes;
    slab_cells_clear(work.measure, work.all.cells, count);
    return slab_scan(input, input->filtered ? &filtered : &plain, &work, err);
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
    slab_block *block = NULL;
    slab_status status = fill_cells(&small, grid, binning, &block, err);
    if (status == SLAB_OK) {
        finish(block, binning);
        const double *shrunk = (const double *)block->bytes;
        for (size_t i = 0; i < block->size / sizeof(double); i++)
            results[i] = isfinite(results[i]) ? results[i] : shrunk[i] / shrink;
    }
    slab_release(block);
    return status;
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
    slab_block *block = NULL;
    slab_status status = fill_cells(input, &fitted, binning, &block, err);
    if (status == SLAB_OK && finish(block, binning) &&
        slab_conversion_float(&input->conversion) == SLAB_F64)
        status = redo_overflows(input, &fitted, binning, (double *)block->bytes, err);
    if (status == SLAB_OK)
        *out = block;
    else
        slab_release(block);
    return status;
}
