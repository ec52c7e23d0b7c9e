#include "transform/wave.h"

#include "base/checked.h"

#include <stdlib.h>

enum {
    WARM_BYTES = 1 << 20, /* of partial results for each thread: so few stay in its cache */
    FEW_TILES = 4,        /* for each thread: with fewer, some would stand idle */
    WAVE_TILES_PER_THREAD = 128,
    VARIABLE_BYTES = 8 << 20, /* of elements that vary in size, in one read */
};

slab_slice slab_stored_slice(const slab_scanner *s, const slab_tile *tile, unsigned axis)
{
    if (axis == 0)
        return tile->rows;
    const slab_slice *all = &s->input->selection->box.axes[axis], *part = &tile->place.axes[axis];
    return (slab_slice){all->start + part->start * all->step, all->step, part->count};
}

void slab_stored_box(const slab_scanner *s, const slab_tile *tile, slab_box *out)
{
    out->rank = tile->place.rank;
    for (unsigned axis = 0; axis < out->rank; axis++)
        out->axes[axis] = slab_stored_slice(s, tile, axis);
}

/* Appends the numbers that are picked from the box. */
static slab_status pick(const slab_input *input, const slab_box *box, bool passing,
                        slab_batch *into, slab_error *err)
{
    const slab_node *dataset = input->dataset;
    slab_read_options options = *input->options;
    options.most_bytes = VARIABLE_BYTES;
    options.passing = passing;
    SLAB_TRY(slab_session_check(dataset->session, err));
    slab_batch batch = {.count = slab_box_count(box)};
    slab_status status = dataset->file->format->read(dataset, box, &options, &batch.bytes, err);
    if (status == SLAB_OK)
        status = slab_transform_apply(input->picker, &batch, err);
    if (status == SLAB_OK) {
        slab_chain_move(&into->bytes, &batch.bytes);
        into->count += batch.count;
    }
    slab_chain_clear(&batch.bytes);
    return status;
}

/* In one go, unless members of variable size turn out large. */
static slab_status pick_all(const slab_input *input, const slab_box *box, bool passing,
                            slab_batch *into, slab_error *err)
{
    uint64_t count = slab_box_count(box), most = count;
    for (uint64_t done = 0; done < count;) {
        slab_box part;
        slab_box_cut(box, done, most, NULL, &part);
        slab_status status = pick(input, &part, passing && most == count, into, err);
        if (status == SLAB_OK)
            done += slab_box_count(&part);
        else if (status == SLAB_OVERSIZE && most > 1)
            most = slab_divide_up(most, 4);
        else
            return status;
    }
    return SLAB_OK;
}

static slab_status read_numbers(const slab_scanner *s, slab_tile *tile, slab_batch *batch,
                                slab_error *err)
{
    slab_box box;
    slab_stored_box(s, tile, &box);
    tile->repeats = tile->vacant ? slab_box_count(&box) : 1;
    for (unsigned axis = 0; tile->vacant && axis < box.rank; axis++)
        box.axes[axis].count = 1;
    SLAB_TRY(pick_all(s->input, &box, tile->passing, batch, err));
    tile->count = batch->count;
    tile->numbers = slab_chain_flatten(&batch->bytes);
    return slab_chain_status(&batch->bytes, err);
}

static slab_status digest_tile(void *context, size_t index, slab_error *err)
{
    const slab_scanner *s = context;
    slab_tile *tile = &s->tiles[index];
    slab_batch batch = {};
    slab_status status = read_numbers(s, tile, &batch, err);
    if (status == SLAB_OK && tile->count) {
        tile->partial = slab_block_new(s->reducer->partial_size(s->context, tile));
        status = tile->partial ? s->reducer->digest(s->context, tile, err) : slab_no_memory(err);
    }
    slab_chain_clear(&batch.bytes);
    return status;
}

slab_status slab_run_wave(slab_scanner *s, slab_error *err)
{
    slab_status status = slab_parallel(s->pool, s->count, digest_tile, s, err);
    for (size_t i = 0; i < s->count; i++) {
        if (status == SLAB_OK && s->tiles[i].count)
            status = s->reducer->merge(s->context, &s->tiles[i], err);
        slab_release(s->tiles[i].partial);
    }
    s->count = s->partial_bytes = 0;
    return status;
}

slab_status slab_queue_tile(slab_scanner *s, slab_error *err)
{
    if (!slab_array_reserve(&s->tiles, &s->capacity, s->count, sizeof *s->tiles))
        return slab_no_memory(err);
    s->tiles[s->count++] = s->next;
    s->partial_bytes += s->reducer->partial_size(s->context, &s->next);
    size_t threads = slab_pool_threads(s->pool);
    uint64_t room = s->count < threads * FEW_TILES
                        ? SLAB_WAVE_BYTES
                        : slab_min(SLAB_WAVE_BYTES, threads * WARM_BYTES);
    bool full = s->count == threads * WAVE_TILES_PER_THREAD || s->partial_bytes > room;
    return full ? slab_run_wave(s, err) : SLAB_OK;
}

/* The region, while it is read as a stack. */
typedef struct {
    const slab_scanner *scan;
    slab_stack stack;
    slab_batch *batches;
} stack_read;

void slab_take_layer(const slab_scanner *s, unsigned axis, uint64_t index, slab_tile *out)
{
    *out = s->next;
    out->place.axes[axis] = (slab_slice){out->place.axes[axis].start + index, 1, 1};
    if (axis == 0)
        out->rows = (slab_slice){out->rows.start + index * out->rows.step, 1, 1};
}

static slab_status read_layer(void *context, size_t index, slab_error *err)
{
    stack_read *work = context;
    slab_tile layer;
    slab_take_layer(work->scan, work->stack.axis, index, &layer);
    SLAB_TRY(read_numbers(work->scan, &layer, &work->batches[index], err));
    work->stack.layers[index] = layer.numbers;
    return SLAB_OK;
}

slab_status slab_run_stack(slab_scanner *s, unsigned axis, slab_error *err)
{
    SLAB_TRY(slab_run_wave(s, err));
    size_t depth = s->next.place.axes[axis].count;
    stack_read work = {s,
                       {s->next.place, axis, calloc(depth, sizeof(uint8_t *))},
                       calloc(depth, sizeof(slab_batch))};
    slab_status status = work.stack.layers && work.batches
                             ? slab_parallel(s->pool, depth, read_layer, &work, err)
                             : slab_no_memory(err);
    if (status == SLAB_OK)
        status = s->reducer->absorb(s->context, &work.stack, err);
    for (size_t i = 0; work.batches && i < depth; i++)
        slab_chain_clear(&work.batches[i].bytes);
    free(work.batches);
    free(work.stack.layers);
    return status;
}
