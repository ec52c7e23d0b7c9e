/* Reading a dataset in time that follows what is stored, however large its shape. */
#include "hdf5/inspect/verify.h"

#include "hdf5/storage/dataset.h"

#include <stdlib.h>

/* Chunks are read this many at a time, on all cores. */
#define BATCH_CHUNKS 64

typedef struct {
    slab_box box;
    uint64_t stored_size;
    slab_error outcome;
} chunk_job;

typedef struct {
    h5_verifier *verifier;
    const slab_node *dataset;
    size_t count;
    chunk_job jobs[BATCH_CHUNKS];
} chunk_batch;

static slab_status read_box(const slab_node *dataset, const slab_box *box, uint64_t *bytes,
                            slab_error *err)
{
    slab_chain values = {};
    slab_read_options options = {.most_bytes = SLAB_PIECE_BYTES};
    slab_status status = dataset->file->format->read(dataset, box, &options, &values, err);
    *bytes = values.length;
    slab_chain_clear(&values);
    return status;
}

/* In pieces, which shrink while variable-size values do not fit. `verifier` hears of the progress,
 * unless it is NULL. */
static slab_status read_in_pieces(h5_verifier *verifier, const slab_node *dataset,
                                  const slab_box *box, slab_error *err)
{
    uint64_t size = slab_max(dataset->object->type->size, dataset->object->type->stored.size);
    uint64_t most = slab_max(SLAB_PIECE_BYTES / slab_max(size, 1), 1);
    for (uint64_t position = 0, count = slab_box_count(box); position < count;) {
        SLAB_TRY(slab_session_check(dataset->session, err));
        slab_box piece;
        slab_box_cut(box, position, most, NULL, &piece);
        uint64_t bytes;
        slab_status status = read_box(dataset, &piece, &bytes, err);
        if (status == SLAB_OVERSIZE && most > 1) {
            most = slab_max(slab_box_count(&piece) / 2, 1);
            continue;
        }
        SLAB_TRY(status);
        position += slab_box_count(&piece);
        if (verifier)
            h5_verify_advance(verifier, bytes);
    }
    return SLAB_OK;
}

static slab_status read_chunk(void *context, size_t index, slab_error *err)
{
    chunk_batch *batch = context;
    chunk_job *job = &batch->jobs[index];
    return h5_note_damage(read_in_pieces(NULL, batch->dataset, &job->box, err), &job->outcome, err);
}

static slab_status flush(chunk_batch *batch, slab_error *err)
{
    size_t count = batch->count;
    batch->count = 0;
    SLAB_TRY(slab_parallel(batch->dataset->file->options->pool, count, read_chunk, batch, err));
    for (size_t i = 0; i < count; i++) {
        *err = batch->jobs[i].outcome;
        SLAB_TRY(h5_verify_report(batch->verifier, err->kind, err));
        h5_verify_advance(batch->verifier, batch->jobs[i].stored_size);
    }
    return SLAB_OK;
}

/* A key out of order would hide its chunk from readers, who would see fill instead. */
static slab_status check_findable(const slab_node *dataset, const uint64_t *position,
                                  const h5_chunk *chunk, slab_error *err)
{
    slab_extent found;
    uint32_t skipped;
    SLAB_TRY(slab_node_stored_chunk(dataset, position, &found, &skipped, err));
    slab_release(found.file);
    if (!found.file || found.offset != chunk->address)
        return slab_corrupt(err, chunk->address, "chunk is out of order in its index");
    return SLAB_OK;
}

static slab_status queue_chunk(void *context, const uint64_t *position, const h5_chunk *chunk,
                               bool *, slab_error *err)
{
    chunk_batch *batch = context;
    const slab_object *object = batch->dataset->object;
    slab_chunk_entry entry = h5_chunk_entry(object, position, chunk);
    chunk_job *job = &batch->jobs[batch->count];
    *job = (chunk_job){.box.rank = entry.rank, .stored_size = chunk->size};
    for (unsigned axis = 0; axis < entry.rank; axis++) {
        uint64_t start = entry.offset[axis], end = object->shape.dims[axis];
        if (start >= end)
            return SLAB_OK; /* a writer has not yet extended the shape to it */
        job->box.axes[axis] = (slab_slice){start, 1, slab_min(object->chunks[axis], end - start)};
    }
    SLAB_TRY(
        h5_note_damage(check_findable(batch->dataset, position, chunk, err), &job->outcome, err));
    return ++batch->count == BATCH_CHUNKS ? flush(batch, err) : SLAB_OK;
}

static slab_status read_chunks(h5_verifier *verifier, const slab_node *dataset, slab_error *err)
{
    chunk_batch *batch = malloc(sizeof *batch);
    if (!batch)
        return slab_no_memory(err);
    batch->verifier = verifier;
    batch->dataset = dataset;
    batch->count = 0;
    slab_status status =
        h5_verify_report(verifier, h5_chunks_walk(dataset, NULL, queue_chunk, batch, err), err);
    if (status == SLAB_OK)
        status = flush(batch, err);
    free(batch);
    return status;
}

slab_status h5_verify_fill(const slab_node *node, slab_error *err)
{
    const h5_dataset *dataset = h5_dataset_of(node);
    if (!dataset->blank || dataset->object.fill)
        return SLAB_OK;
    slab_chain value = {};
    slab_status status = h5_convert(node->session, node->file, &dataset->datatype, dataset->blank,
                                    1, 0, &value, err);
    slab_chain_clear(&value);
    return status == SLAB_OK ? status : slab_error_prefix(err, "fill value");
}

slab_status h5_verify_data(h5_verifier *verifier, const slab_node *dataset, slab_error *err)
{
    const slab_format *format = dataset->file->format;
    if (slab_shape_count(&dataset->object->shape) == 0)
        return SLAB_OK;
    if (dataset->object->chunks && format == &slab_hdf5_format)
        return read_chunks(verifier, dataset, err);

    slab_selection whole;
    slab_selection_whole(&dataset->object->shape, &whole);
    if (format->prepare)
        SLAB_TRY(format->prepare(dataset, &whole, &(slab_read_options){}, err));
    /* A virtual dataset stores nothing. That its sources are there is all that can be wrong. */
    bool vacant = strcmp(dataset->object->layout, "virtual") == 0;
    if (!vacant && format->vacant)
        SLAB_TRY(format->vacant(dataset, &whole.box, &vacant, err));
    return vacant ? SLAB_OK : read_in_pieces(verifier, dataset, &whole.box, err);
}
