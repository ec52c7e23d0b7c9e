/* The half of a scan that cuts the selection into tiles and stacks. */
#include "transform/scan.h"

#include "base/checked.h"
#include "transform/wave.h"

#include <stdlib.h>

enum {
    TILE_BYTES = 256 << 10,
    SHORTEST_RUN = 16 << 10,
    WHOLE_CHUNK_BYTES = 32 << 20, /* a larger chunk is read in parts, out of the cache */
    STACK_BYTES = 16 << 20,       /* of layers that are held at once, in place of a wave */
    SMALLEST_LAYER = 16 << 10,    /* elements */
    BAND_BYTES = 8 << 20,         /* of chunks that the items of a row list take turns on */
    LEAST_VACANCY = 4096,         /* elements; fewer are built faster than they are looked for */
    VARIABLE_ELEMENT = 256,       /* a guess at its bytes */
};

/* `axis` of the region is to be cut after `count` indexes. No cut if that is 0. */
typedef struct {
    unsigned axis;
    uint64_t count;
} cut;

/* At the middle chunk border that the region crosses on that axis, if any. */
static cut cut_between_chunks(const slab_scanner *s, unsigned axis)
{
    if (!s->grain.chunked)
        return (cut){};
    slab_slice slice = slab_stored_slice(s, &s->next, axis);
    uint64_t width = s->grain.chunks[axis], first = slice.start / width;
    uint64_t last = (slice.start + (slice.count - 1) * slice.step) / width;
    uint64_t border = (last - (last - first) / 2) * width;
    return (cut){axis, first < last ? slab_slice_below(&slice, border) : 0};
}

static cut cut_in_half(const slab_scanner *s, unsigned axis)
{
    return (cut){axis, s->next.place.axes[axis].count / 2};
}

/* Whether the partial result shrinks along with the region, as it does not if both sides fall into
 * the same bins. */
static bool shrinks_partial(slab_scanner *s, cut at)
{
    uint64_t *count = &s->next.place.axes[at.axis].count, whole = *count;
    uint64_t before = s->reducer->partial_size(s->context, &s->next);
    *count = at.count;
    uint64_t after = s->reducer->partial_size(s->context, &s->next);
    *count = whole;
    return after < before;
}

/* The outermost cut from `axis` on keeps reads long. One further in is better only if it spares
 * merging the same cells again and again, as a mean over time would. */
static cut choose_cut(slab_scanner *s, unsigned axis,
                      cut (*propose)(const slab_scanner *, unsigned))
{
    const slab_box *place = &s->next.place;
    cut outermost = {};
    uint64_t inner = slab_box_count(place);
    for (unsigned i = 0; i < place->rank; i++) {
        inner /= place->axes[i].count;
        cut at = i < axis ? (cut){} : propose(s, i);
        if (!at.count)
            continue;
        if (!outermost.count)
            outermost = at;
        else if (slab_saturated_product(at.count * inner, s->element_size) < SHORTEST_RUN)
            break;
        if (shrinks_partial(s, at))
            return at;
    }
    return outermost;
}

/* Calls `visit` on both sides of the cut. Cuts halve, so recursion stays shallow. */
static slab_status visit_halves(slab_scanner *s, cut at,
                                slab_status (*visit)(slab_scanner *, slab_error *), slab_error *err)
{
    slab_slice *slice = &s->next.place.axes[at.axis], *rows = &s->next.rows;
    const slab_slice whole = *slice, all_rows = *rows;
    for (int side = 0; side < 2; side++) {
        uint64_t skipped = side ? at.count : 0, count = side ? whole.count - at.count : at.count;
        *slice = (slab_slice){whole.start + skipped, 1, count};
        if (at.axis == 0)
            *rows = (slab_slice){all_rows.start + skipped * all_rows.step, all_rows.step, count};
        SLAB_TRY(visit(s, err));
    }
    *slice = whole;
    *rows = all_rows;
    return SLAB_OK;
}

static uint64_t region_bytes(const slab_scanner *s)
{
    return slab_saturated_product(slab_box_count(&s->next.place), s->element_size);
}

static slab_status tile_evenly(slab_scanner *s, slab_error *err)
{
    s->next.passing = false;
    cut at = region_bytes(s) > TILE_BYTES ? choose_cut(s, 0, cut_in_half) : (cut){};
    return at.count ? visit_halves(s, at, tile_evenly, err) : slab_queue_tile(s, err);
}

static slab_status find_vacancy(const slab_scanner *s, slab_tile *tile, slab_error *err)
{
    const slab_node *dataset = s->input->dataset;
    tile->vacant = false;
    if (!dataset->file->format->vacant || slab_box_count(&tile->place) < LEAST_VACANCY)
        return SLAB_OK;
    slab_box box;
    slab_stored_box(s, tile, &box);
    SLAB_TRY(slab_session_check(dataset->session, err));
    return dataset->file->format->vacant(dataset, &box, &tile->vacant, err);
}

static bool has_stack_shape(const slab_scanner *s, unsigned axis)
{
    const slab_box *place = &s->next.place;
    return s->reducer->absorb && s->grain.chunked && region_bytes(s) <= STACK_BYTES &&
           s->grain.chunks[axis] <= slab_stored_slice(s, &s->next, axis).step &&
           slab_box_count(place) / place->axes[axis].count >= SMALLEST_LAYER &&
           s->reducer->takes_stack(s->context, place, axis);
}

/* A stack builds all its layers, so one that seems to have gaps is better cut up. */
static slab_status find_stack(const slab_scanner *s, bool *found, unsigned *axis, slab_error *err)
{
    const slab_box *place = &s->next.place;
    for (*axis = 0; *axis + 1 < place->rank && place->axes[*axis].count == 1;)
        ++*axis;
    *found = has_stack_shape(s, *axis);
    for (uint64_t half = 1; *found && half <= 2; half++) {
        slab_tile layer;
        slab_take_layer(s, *axis, (place->axes[*axis].count - 1) * half / 2, &layer);
        SLAB_TRY(find_vacancy(s, &layer, err));
        *found = !layer.vacant;
    }
    return SLAB_OK;
}

static slab_status tile_region(slab_scanner *s, slab_error *err)
{
    s->next.passing = s->sweeps;
    SLAB_TRY(find_vacancy(s, &s->next, err));
    if (s->next.vacant || region_bytes(s) <= TILE_BYTES)
        return slab_queue_tile(s, err);
    bool stacked;
    unsigned axis;
    SLAB_TRY(find_stack(s, &stacked, &axis, err));
    if (stacked)
        return slab_run_stack(s, axis, err);
    cut at = choose_cut(s, 0, cut_between_chunks);
    if (at.count)
        return visit_halves(s, at, tile_region, err);
    /* Threads that shared one filtered chunk would all wait for the one that inflates it. */
    bool whole = s->grain.filtered && region_bytes(s) <= WHOLE_CHUNK_BYTES &&
                 s->reducer->partial_size(s->context, &s->next) <= SLAB_WAVE_BYTES;
    return whole ? slab_queue_tile(s, err) : tile_evenly(s, err);
}

/* The bytes of the chunks that one row of the region touches. */
static uint64_t band_bytes(const slab_scanner *s)
{
    const uint64_t *chunks = s->grain.chunks;
    uint64_t bytes = slab_saturated_product(s->element_size, chunks[0]);
    for (unsigned axis = 1; axis < s->next.place.rank; axis++) {
        slab_slice slice = slab_stored_slice(s, &s->next, axis);
        uint64_t reach = slab_saturated_product(slice.count, slab_min(slice.step, chunks[axis]));
        bytes = slab_saturated_product(bytes, slab_max(reach, chunks[axis]));
    }
    return bytes;
}

/* Items that share chunks must find them still cached, so wide rows go a strip at a time. */
static slab_status tile_items(slab_scanner *s, slab_error *err)
{
    size_t count = s->input->selection->row_count;
    if (count > 1 && s->grain.chunked && band_bytes(s) > BAND_BYTES) {
        s->next.place.axes[0] = (slab_slice){0, 1, 1};
        cut at = choose_cut(s, 1, cut_between_chunks);
        if (at.count)
            return visit_halves(s, at, tile_items, err);
    }
    for (const slab_scan_item *it = s->items; it < s->items + count; it++) {
        s->next.rows = it->rows;
        s->next.place.axes[0] = (slab_slice){it->position, 1, it->rows.count};
        if (slab_box_count(&s->next.place))
            SLAB_TRY(tile_region(s, err));
    }
    return SLAB_OK;
}

static int compare_items(const void *left, const void *right)
{
    const slab_scan_item *a = left, *b = right;
    if (a->rows.start != b->rows.start)
        return a->rows.start < b->rows.start ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static void list_items(slab_scanner *s)
{
    const slab_selection *selection = s->input->selection;
    uint64_t position = 0;
    for (size_t i = 0; i < selection->row_count; i++) {
        s->items[i] = (slab_scan_item){
            selection->rows ? selection->rows[i] : selection->box.axes[0], position};
        position += s->items[i].rows.count;
    }
    if (!s->input->filtered)
        qsort(s->items, selection->row_count, sizeof *s->items, compare_items);
}

static slab_status scan_selection(slab_scanner *s, slab_error *err)
{
    const slab_box *box = &s->input->selection->box;
    s->next.place.rank = box->rank;
    for (unsigned axis = 0; axis < box->rank; axis++)
        s->next.place.axes[axis] = (slab_slice){0, 1, box->axes[axis].count};
    uint64_t cache_bytes = slab_session_options(s->input->dataset->session)->cache_bytes;
    s->sweeps = s->grain.chunked && s->input->selection->row_count == 1 &&
                region_bytes(s) > cache_bytes / 4 * 3;
    list_items(s);
    SLAB_TRY(tile_items(s, err));
    return slab_run_wave(s, err);
}

slab_status slab_scan(const slab_input *input, const slab_reducer *reducer, void *context,
                      slab_error *err)
{
    if (!input->selection->count)
        return SLAB_OK;
    slab_scanner s = {.input = input, .reducer = reducer};
    s.context = context;
    s.pool = slab_session_options(input->dataset->session)->pool;
    size_t size = input->dataset->object->type->size;
    s.element_size = size ? size : VARIABLE_ELEMENT;
    slab_box first;
    slab_selection_box(input->selection, 0, &first);
    SLAB_TRY(slab_grain_of(input->dataset, &first, input->options, &s.grain, err));
    s.items = malloc(input->selection->row_count * sizeof *s.items);
    slab_status status = s.items ? scan_selection(&s, err) : slab_no_memory(err);
    free(s.items);
    free(s.tiles);
    return status;
}
