#include "query/batches.h"

#include "base/checked.h"
#include "slab/effort.h"

#include <stdlib.h>

enum {
    MOST_BOXES = 4096,             /* of a row list, in one batch */
    SMALL_BOX_BYTES = 8 << 10,     /* cheaper to copy than to keep as a span */
    DECODED_PER_THREAD = 64 << 20, /* in one batch, so that other requests get their turn */
    SCARCE_BYTES = 256 << 10,      /* an allowance so small means that memory is short */
    FIRST_WEIGHT = 64,
    BOX_NANOSECONDS = 2500,
};

slab_batches slab_batches_of(const slab_node *dataset, const slab_selection *selection,
                             const slab_read_options *options)
{
    const slab_type *type = dataset->object->type;
    return (slab_batches){.dataset = dataset,
                          .selection = selection,
                          .options = *options,
                          .type = type,
                          .unread = selection->count,
                          .weight = type->size ? type->size : FIRST_WEIGHT + type->stored.size};
}

/* The box that holds the position, which moves past the end of earlier ones. */
static void find_box(const slab_selection *selection, slab_position *at, slab_box *box)
{
    for (;; at->box++) {
        slab_selection_box(selection, at->box, box);
        uint64_t size = slab_box_count(box);
        if (at->element < size || at->box + 1 == selection->row_count)
            return;
        at->element -= size;
    }
}

void slab_batches_narrow(slab_batches *batches, uint64_t first, uint64_t count)
{
    batches->next.element = first;
    batches->unread = count;
}

void slab_batches_replace(slab_batches *batches, const slab_type *type, slab_batch *ready)
{
    batches->type = type;
    batches->weight = type->size;
    batches->unread = 0;
    batches->staged = *ready;
    *ready = (slab_batch){};
}

uint64_t slab_batches_left(const slab_batches *batches)
{
    return batches->unread + batches->staged.count;
}

void slab_batches_clear(slab_batches *batches)
{
    slab_chain_clear(&batches->staged.bytes);
    batches->staged.count = 0;
    slab_scope_repay(batches->dataset->file->scope, batches->loan);
    batches->loan = 0;
}

bool slab_batches_unstage(slab_batches *batches)
{
    if (!batches->loan)
        return false;
    batches->next = batches->staged_at;
    batches->unread += batches->staged.count;
    slab_batches_clear(batches);
    return true;
}

/* One box of a row list. */
typedef struct {
    slab_position from;
    uint64_t most, first_row;
    slab_chain bytes;
} part;

typedef struct {
    const slab_batches *batches;
    part *parts;
    size_t *order; /* by row, so that parts that share a chunk are read close in time */
    size_t count, per_step;
    _Atomic uint64_t bytes;
} row_list;

/* The next box to read, of at most `most` elements. */
static void cut(const slab_batches *batches, slab_position *at, uint64_t most, slab_box *out)
{
    find_box(batches->selection, at, out);
    slab_box_cut(out, at->element, most, batches->grain.chunked ? batches->grain.chunks : NULL,
                 out);
    at->element += slab_box_count(out);
}

static slab_status read_box(const slab_batches *batches, const slab_box *box, slab_chain *into,
                            slab_error *err)
{
    const slab_node *dataset = batches->dataset;
    SLAB_TRY(slab_session_check(dataset->session, err));
    SLAB_TRY(dataset->file->format->read(dataset, box, &batches->options, into, err));
    return slab_chain_status(into, err);
}

/* Of the part that is read as number `index`. */
static slab_range place_of(const void *context, uint64_t index)
{
    const row_list *list = context;
    const slab_node *dataset = list->batches->dataset;
    part one = list->parts[list->order[index]];
    slab_box box;
    cut(list->batches, &one.from, one.most, &box);
    return dataset->file->format->place(dataset, &box);
}

static slab_status read_parts(void *context, size_t step, slab_error *err)
{
    row_list *list = context;
    uint64_t most_bytes = list->batches->type->size ? 0 : list->batches->options.most_bytes;
    for (size_t i = step * list->per_step; i < (step + 1) * list->per_step && i < list->count;
         i++) {
        part *one = &list->parts[list->order[i]];
        slab_box box;
        cut(list->batches, &one->from, one->most, &box);
        SLAB_TRY(read_box(list->batches, &box, &one->bytes, err));
        uint64_t total = atomic_fetch_add(&list->bytes, one->bytes.length) + one->bytes.length;
        if (most_bytes && total > most_bytes && list->count > 1)
            return slab_fail(err, SLAB_OVERSIZE, "the batch is too large");
    }
    return SLAB_OK;
}

static int compare_rows(const void *a, const void *b, void *context)
{
    const part *parts = context;
    uint64_t x = parts[*(const size_t *)a].first_row, y = parts[*(const size_t *)b].first_row;
    return (x > y) - (x < y);
}

static void join_parts(const row_list *list, slab_chain *into)
{
    for (part *one = list->parts; one < list->parts + list->count; one++) {
        size_t size = one->bytes.length;
        uint8_t *to = size && size < SMALL_BOX_BYTES ? slab_chain_reserve(into, size) : NULL;
        if (to)
            slab_chain_commit(into, slab_chain_read(&one->bytes, to, size));
        else
            slab_chain_move(into, &one->bytes);
        slab_chain_clear(&one->bytes);
    }
}

static slab_status read_row_list(const slab_batches *batches, slab_position *at, uint64_t most,
                                 slab_batch *out, slab_error *err)
{
    size_t room = slab_min(batches->selection->row_count - at->box, MOST_BOXES);
    SLAB_TRY(slab_effort_expect(room * BOX_NANOSECONDS, err));
    row_list list = {.batches = batches, .parts = calloc(room, sizeof(part) + sizeof(size_t))};
    if (!list.parts)
        return slab_no_memory(err);
    list.order = (size_t *)(list.parts + room);
    for (; list.count < room && out->count < most; list.count++) {
        part *one = &list.parts[list.count];
        *one = (part){.from = *at, .most = most - out->count};
        slab_box box;
        cut(batches, at, one->most, &box);
        one->first_row = box.axes[0].start;
        list.order[list.count] = list.count;
        out->count += slab_box_count(&box);
    }
    qsort_r(list.order, list.count, sizeof(size_t), compare_rows, list.parts);

    const slab_file *file = batches->dataset->file;
    if (file->format->place)
        slab_source_announce(&file->source, 0, list.count, place_of, &list);
    slab_pool *pool = file->options->pool;
    list.per_step = slab_divide_up(slab_max(list.count, 1), 8 * slab_pool_threads(pool));
    slab_status status =
        slab_parallel(pool, slab_divide_up(list.count, list.per_step), read_parts, &list, err);
    join_parts(&list, &out->bytes);
    free(list.parts);
    return status == SLAB_OK ? slab_chain_status(&out->bytes, err) : status;
}

/* Reads at most `most` elements, and fewer if they turn out large. */
static slab_status read_batch(slab_batches *batches, uint64_t most, slab_batch *out,
                              slab_error *err)
{
    for (;;) {
        slab_position at = batches->next;
        slab_status status;
        if (batches->selection->row_count > 1) {
            status = read_row_list(batches, &at, most, out, err);
        } else {
            slab_box box;
            cut(batches, &at, most, &box);
            out->count = slab_box_count(&box);
            status = read_box(batches, &box, &out->bytes, err);
        }
        if (status == SLAB_OK) {
            batches->next = at;
            batches->unread -= out->count;
            batches->weight =
                slab_max(slab_divide_up(out->bytes.length, slab_max(out->count, 1)), 1);
        }
        if (status != SLAB_OVERSIZE || out->count < 2)
            return status;
        most = slab_divide_up(out->count, 4);
        slab_chain_clear(&out->bytes);
        out->count = 0;
    }
}

typedef struct {
    uint64_t elements, chunks, decoded_bytes;
} band;

/* A band starts at the outermost axis on which selected indexes share a chunk. */
static band band_of(const slab_box *box, const uint64_t *chunks, size_t element_size)
{
    band found = {1, 1, element_size};
    bool inside = false;
    for (unsigned i = 0; i < box->rank; i++) {
        const slab_slice *axis = &box->axes[i];
        uint64_t chunk = chunks[i];
        uint64_t sharing = slab_min(axis->count, slab_divide_up(chunk, axis->step));
        found.elements *= inside ? axis->count : sharing;
        found.chunks *= inside ? slab_divide_up(axis->count, sharing) : 1;
        found.decoded_bytes = slab_saturated_product(found.decoded_bytes, chunk);
        inside |= sharing > 1;
    }
    found.decoded_bytes = slab_saturated_product(found.decoded_bytes, found.chunks);
    return found;
}

/* Unfiltered chunks can be read in parts, but a part should be worth its system call. */
static uint64_t plan_unfiltered(slab_batches *batches, band one, uint64_t most)
{
    slab_scope *scope = batches->dataset->file->scope;
    uint64_t size = batches->type->size;
    uint64_t wanted = slab_min(slab_saturated_product(one.chunks, SLAB_CALL_BYTES) / size,
                               slab_min(one.elements, batches->unread));
    if (wanted / 2 > most && most * size >= SCARCE_BYTES)
        batches->loan = slab_scope_borrow(
            scope, slab_min(wanted, slab_scope_lendable(scope) / 8 / size) * size, 2 * most * size);
    return slab_max(most, batches->loan / size);
}

/* How many elements to read at once, given that `most` fit the allowance. 0 to wait for memory. */
static uint64_t plan(slab_batches *batches, const slab_box *box, uint64_t most)
{
    const slab_file *file = batches->dataset->file;
    if (!batches->grain.chunked || !batches->type->size)
        return most;
    band one = band_of(box, batches->grain.chunks, batches->type->stored.size);
    uint64_t threads = slab_pool_threads(file->options->pool);
    uint64_t fair = slab_max(threads * DECODED_PER_THREAD / slab_max(one.decoded_bytes, 1), 1);
    most = slab_min(most, slab_saturated_product(one.elements, fair));
    if (!batches->grain.filtered)
        return plan_unfiltered(batches, one, most);

    uint64_t size = batches->type->size, share = slab_scope_lendable(file->scope) / 8;
    bool stays_cached = one.decoded_bytes <= share / 2;
    uint64_t keep_busy = slab_min(slab_divide_up(2 * threads, one.chunks), fair);
    uint64_t wanted = slab_min(slab_saturated_product(one.elements, keep_busy), batches->unread);
    if (wanted <= most || (stays_cached && most * size < SCARCE_BYTES))
        return most;
    uint64_t least = slab_min(slab_min(one.elements, wanted), share / size);
    batches->loan =
        slab_scope_borrow(file->scope, slab_min(wanted, 7 * share / size) * size, least * size);
    bool waits = !batches->loan && least > most && !stays_cached && !batches->impatient;
    return waits ? 0 : slab_max(most, batches->loan / size);
}

/* The last portion of a borrowed band is copied, so that the band can go before the next comes. */
static slab_status hand_out(slab_batches *batches, uint64_t most, slab_batch *out, slab_error *err)
{
    slab_chain *staged = &batches->staged.bytes;
    out->count = slab_min(most, batches->staged.count);
    batches->staged.count -= out->count;
    batches->staged_at.element += out->count;
    uint64_t size = out->count * batches->type->size;
    if (batches->staged.count || !batches->loan) {
        for (const slab_span *span = staged->spans; out->bytes.length < size && !out->bytes.failed;
             span++)
            slab_chain_share(&out->bytes, span->owner, span->bytes,
                             slab_min(span->size, size - out->bytes.length));
        slab_chain_slice(staged, size, UINT64_MAX);
    } else {
        uint8_t *to = slab_chain_reserve(&out->bytes, size);
        if (to)
            slab_chain_commit(&out->bytes, slab_chain_read(staged, to, size));
        slab_batches_clear(batches);
    }
    return slab_chain_status(&out->bytes, err);
}

slab_status slab_batches_next(slab_batches *batches, uint64_t allowance, slab_batch *out,
                              slab_error *err)
{
    uint64_t most = slab_max(allowance / batches->weight, 1);
    if (batches->staged.count)
        return hand_out(batches, most, out, err);
    batches->options.most_bytes = 2 * allowance;
    slab_box box;
    find_box(batches->selection, &batches->next, &box);
    if (!batches->surveyed)
        SLAB_TRY(slab_grain_of(batches->dataset, &box, &batches->options, &batches->grain, err));
    batches->surveyed = true;
    uint64_t planned = plan(batches, &box, slab_min(most, batches->unread));
    if (!batches->loan)
        return planned ? read_batch(batches, planned, out, err) : SLAB_OK;
    batches->staged_at = batches->next;
    SLAB_TRY(read_batch(batches, planned, &batches->staged, err));
    return hand_out(batches, most, out, err);
}
