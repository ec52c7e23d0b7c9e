/* A piece of a box is folded one axis after another, until it has the shape of the cells that it
 * touches. These are then joined into the window's. */
#include "transform/window.h"

#include "base/checked.h"

enum { PIECE_BYTES = 256 << 10, STRIPS_PER_STEP = 4 };

/* Steps through the lines of a box inside a window. A line covers the axes from `axis` on. */
typedef struct {
    const slab_box *box;
    const slab_window *within;
    unsigned axis;
    size_t length;
    uint64_t index[SLAB_MAX_RANK]; /* in the box */
} line;

/* With `longest`, lines that are adjacent in the window are taken as one. */
static line first_line(const slab_box *box, const slab_window *within, bool longest)
{
    line l = {.box = box, .within = within, .axis = box->rank - 1};
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a grid has at least one axis */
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

void slab_join_window(const slab_binner *work, const slab_window *from, const slab_window *into)
{
    line l = first_line(&from->box, into, true);
    const slab_cell *cells = from->cells;
    do {
        slab_cells_join(work->measure, cells, l.length, line_cells(&l));
        cells += l.length;
    } while (next_line(&l));
}

void slab_join_constant(const slab_binner *work, const slab_box *elements, double value)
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

/* The cells go to `to`, or without that into the piece's room. */
static void fold_piece(const slab_binner *work, const piece *p, slab_cell *to, slab_window *out)
{
    slab_grid_cells(work->grid, &p->elements, &out->box);
    size_t cells = slab_box_count(&out->box);
    slab_folding folding = {.outer = 1, .inner = slab_box_count(&p->elements), .widths = p->widths};
    unsigned folds = 0;
    for (unsigned i = 0; i < out->box.rank; i++) {
        folding.inner /= p->elements.axes[i].count;
        folding.bins = out->box.axes[i].count;
        if (folding.bins < p->elements.axes[i].count) {
            slab_axis_overlaps(&work->grid->axes[i], &p->elements.axes[i], &out->box.axes[i],
                               p->widths);
            bool last = folding.outer * folding.bins * folding.inner == cells;
            out->cells = last && to ? to : p->folded[folds % 2];
            if (folds++)
                slab_fold_cells(work->measure, &folding, p->folded[folds % 2], out->cells);
            else
                slab_fold_numbers(work->measure, &folding, p->number, p->floats, out->cells);
        }
        folding.outer *= folding.bins;
    }
    if (!folds) {
        slab_folding each_alone = {1, folding.outer, (const uint32_t[]){1}, 1};
        out->cells = to ? to : p->folded[0];
        slab_fold_numbers(work->measure, &each_alone, p->number, p->floats, out->cells);
    }
}

static size_t piece_capacity(const slab_binner *work)
{
    return PIECE_BYTES / slab_number_size(slab_conversion_float(work->conversion));
}

/* For `most` elements. The caller releases the block; NULL without memory. */
static slab_block *make_room(const slab_binner *work, size_t most, piece *p)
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

slab_status slab_join_numbers(const slab_binner *work, const slab_box *elements,
                              const uint8_t *numbers, const slab_window *into, bool fresh,
                              slab_error *err)
{
    size_t count = slab_box_count(elements), size = slab_number_size(work->conversion->number);
    size_t most = slab_min(count, piece_capacity(work));
    piece p;
    slab_block *room = make_room(work, most, &p);
    if (!room)
        return slab_no_memory(err);
    slab_cell *straight = fresh && count == most ? into->cells : NULL;
    if (fresh && !straight)
        slab_cells_clear(work->measure, into->cells, slab_box_count(&into->box));
    for (size_t done = 0, length; done < count; done += length) {
        slab_box_cut(elements, done, most, NULL, &p.elements);
        length = slab_box_count(&p.elements);
        p.floats =
            slab_convert(work->conversion, numbers + done * size, length, p.number, p.converted);
        slab_window folded;
        fold_piece(work, &p, straight, &folded);
        if (!straight)
            slab_join_window(work, &folded, into);
    }
    slab_release(room);
    return SLAB_OK;
}

typedef struct {
    const slab_binner *work;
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
        slab_window folded;
        fold_piece(s->work, &p, NULL, &folded);
        slab_join_window(s->work, &folded, &s->work->all);
    }
    slab_release(room);
    return SLAB_OK;
}

slab_status slab_join_stack(const slab_binner *work, const slab_stack *stack, slab_error *err)
{
    strips s = {.work = work, .stack = stack, .layer = stack->place};
    s.depth = stack->place.axes[stack->axis].count;
    s.strip = slab_divide_up(piece_capacity(work), s.depth);
    s.layer.axes[stack->axis].count = 1;
    size_t steps = slab_divide_up(slab_box_count(&s.layer), STRIPS_PER_STEP * s.strip);
    return slab_parallel(work->pool, steps, absorb_strips, &s, err);
}
