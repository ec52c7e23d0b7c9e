/* Joins the stages. Elements come from the dataset, or from a result computed in one go; bytes
 * that lie in a file in their final form skip every stage. */
#include "slab/stream.h"

#include "base/checked.h"
#include "encode/encoder.h"
#include "query/batches.h"
#include "query/pad.h"
#include "slab/effort.h"
#include "transform/reduce.h"
#include "transform/transform.h"

#include <stdlib.h>
#include <unistd.h>

enum { COUNT_BYTES = 4, STARVED_MICROSECONDS = 2000 };

struct slab_stream {
    slab_session *session;
    slab_node dataset;
    slab_query query;
    slab_stream_info info;
    slab_selection selection;
    slab_batches batches;
    slab_transform *transform;
    slab_reduction *reduction;
    slab_encoding encoding;
    slab_extent extent;
    uint64_t skip, owed; /* bytes to leave out, and then the most to give */
    uint64_t loan;       /* for a result that is held whole */
    bool begun, done, starved;
};

static void describe_rows(slab_stream *stream)
{
    const slab_selection *selection = &stream->selection;
    const slab_slice *rows = &selection->box.axes[0];
    if (!selection->box.rank || selection->rows || selection->dropped & 1 || rows->step != 1)
        return;
    stream->info.has_rows = true;
    stream->info.first_row = rows->start;
    stream->info.end_row = rows->start + rows->count;
}

static slab_status open_reduction(slab_stream *stream, slab_error *err)
{
    SLAB_TRY(slab_reduction_open(&stream->dataset, &stream->selection, &stream->query,
                                 &stream->batches.options, &stream->reduction, err));
    const slab_shape *shape = slab_reduction_shape(stream->reduction);
    if (shape) {
        stream->info.shape = *shape;
        stream->info.type = slab_reduction_type(stream->reduction);
        return slab_encoder_find(&stream->query, &stream->encoding.encoder, err);
    }
    stream->info.media_type = "application/json";
    stream->info.text = true;
    return SLAB_OK;
}

static slab_status open_transform(slab_stream *stream, slab_error *err)
{
    SLAB_TRY(slab_encoder_find(&stream->query, &stream->encoding.encoder, err));
    const slab_encoder *encoder = stream->encoding.encoder;
    const slab_type *stored = stream->dataset.object->type;
    const slab_shape *shape = &stream->selection.shape;
    bool mask = encoder->wants_mask && encoder->wants_mask(stored, shape);
    SLAB_TRY(slab_transform_open(&stream->dataset, &stream->query, shape, mask, &stream->transform,
                                 err));
    stream->info.type = stream->transform ? slab_transform_type(stream->transform) : stored;
    stream->info.shape = *shape;
    if (stream->query.pad_to)
        memcpy(stream->info.shape.dims, stream->query.pad_to, shape->rank * sizeof(uint64_t));
    return SLAB_OK;
}

static slab_status open_encoder(slab_stream *stream, slab_error *err)
{
    slab_shape *shape = &stream->info.shape;
    if (stream->query.flatten && shape->rank > 1)
        *shape = (slab_shape){.rank = 1, .dims = {slab_shape_count(shape)}};
    stream->encoding.query = &stream->query;
    stream->encoding.options = stream->dataset.file->options;
    stream->encoding.info = &stream->info;
    return stream->encoding.encoder->open(&stream->encoding, err);
}

static void use_extent(slab_stream *stream)
{
    stream->info.length = stream->owed = stream->extent.size;
    stream->info.seekable = true;
    stream->skip = 0;
}

/* Finds out whether the reply is one bare value, and whether it lies ready in a file. */
static slab_status find_shortcuts(slab_stream *stream, slab_error *err)
{
    const slab_encoder *encoder = stream->encoding.encoder;
    const slab_selection *selection = &stream->selection;
    const slab_format *format = stream->dataset.file->format;
    if (stream->reduction || !selection->count ||
        (encoder != &slab_bin_encoder && encoder != &slab_recordio_encoder))
        return SLAB_OK;
    slab_extent_form form = encoder == &slab_bin_encoder ? SLAB_AS_BIN : SLAB_AS_RECORDIO;
    if (form == SLAB_AS_BIN && !selection->shape.rank && slab_type_is_counted(stream->info.type)) {
        form = SLAB_AS_BARE;
        stream->skip = COUNT_BYTES;
    }
    if (stream->transform || stream->query.pad_to || selection->row_count > 1)
        return SLAB_OK;
    slab_box box;
    slab_selection_box(selection, 0, &box);
    if (form == SLAB_AS_BARE && box.rank && format->media_type)
        SLAB_TRY(
            format->media_type(&stream->dataset, box.axes[0].start, &stream->info.media_type, err));
    if (format->extent)
        SLAB_TRY(format->extent(&stream->dataset, &box, form, &stream->batches.options,
                                &stream->extent, err));
    if (stream->extent.file)
        use_extent(stream);
    return SLAB_OK;
}

static slab_status plan(slab_stream *stream, const slab_node *node, slab_error *err)
{
    slab_node *dataset = &stream->dataset;
    slab_read_options options;
    SLAB_TRY(slab_node_dataset(node, dataset, err));
    SLAB_TRY(slab_read_options_parse(&stream->query, &options, err));
    SLAB_TRY(slab_selection_parse(dataset, &stream->query, &stream->selection, err));
    stream->batches = slab_batches_of(dataset, &stream->selection, &options);
    stream->info.filtered = stream->query.where[0] != NULL;
    describe_rows(stream);
    SLAB_TRY(stream->query.reduce ? open_reduction(stream, err) : open_transform(stream, err));
    if (stream->encoding.encoder)
        SLAB_TRY(open_encoder(stream, err));
    if (dataset->file->format->prepare)
        SLAB_TRY(dataset->file->format->prepare(dataset, &stream->selection, &options, err));
    return find_shortcuts(stream, err);
}

static slab_stream *new_stream(slab_session *session)
{
    slab_stream *stream = calloc(1, sizeof *stream);
    if (stream) {
        stream->session = session;
        stream->info.length = SLAB_UNKNOWN_LENGTH;
        stream->owed = UINT64_MAX;
    }
    return stream;
}

slab_status slab_stream_open(const slab_node *dataset, const slab_query *query, slab_stream **out,
                             slab_error *err)
{
    slab_stream *stream = new_stream(dataset->session);
    if (!stream)
        return slab_no_memory(err);
    stream->query = *query;
    slab_status status = plan(stream, dataset, err);
    if (status == SLAB_OK)
        *out = stream;
    else
        slab_stream_close(stream);
    return status;
}

slab_status slab_stream_open_extent(slab_session *session, const slab_extent *extent,
                                    slab_stream **out, slab_error *err)
{
    slab_stream *stream = new_stream(session);
    if (!stream)
        return slab_no_memory(err);
    stream->extent = *extent;
    slab_retain(extent->file);
    stream->info.media_type = "application/octet-stream";
    use_extent(stream);
    *out = stream;
    return SLAB_OK;
}

void slab_stream_close(slab_stream *stream)
{
    if (!stream)
        return;
    if (stream->batches.dataset) {
        slab_batches_clear(&stream->batches);
        slab_scope_repay(stream->dataset.file->scope, stream->loan);
    }
    slab_release(stream->extent.file);
    slab_release(stream->encoding.state);
    slab_release(stream->reduction);
    slab_release(stream->transform);
    slab_selection_clear(&stream->selection);
    slab_node_release(&stream->dataset);
    free(stream);
}

const slab_stream_info *slab_stream_about(const slab_stream *stream)
{
    return &stream->info;
}

const slab_extent *slab_stream_extent(const slab_stream *stream)
{
    return stream->extent.file ? &stream->extent : NULL;
}

bool slab_stream_done(const slab_stream *stream)
{
    return stream->done;
}

bool slab_stream_starved(const slab_stream *stream)
{
    return stream->starved;
}

bool slab_stream_shed(slab_stream *stream)
{
    return slab_batches_unstage(&stream->batches);
}

bool slab_stream_hoards(const slab_stream *stream)
{
    return stream->loan != 0;
}

static bool is_computed(const slab_stream *stream)
{
    return stream->reduction || stream->query.pad_to;
}

void slab_stream_range(slab_stream *stream, uint64_t offset, uint64_t size)
{
    stream->owed = size;
    if (stream->extent.file) {
        stream->extent.offset += offset;
        stream->extent.size = size;
        return;
    }
    stream->skip = offset;
    if (is_computed(stream))
        return;
    uint64_t width = stream->info.type->size;
    uint64_t prefix = stream->info.length - stream->selection.count * width;
    uint64_t first = (slab_max(offset, prefix) - prefix) / width;
    uint64_t end = slab_divide_up(slab_max(offset + size, prefix) - prefix, width);
    slab_batches_narrow(&stream->batches, first, end - first);
    stream->skip -= first * width;
}

static slab_status read_extent(slab_stream *stream, size_t allowance, slab_chain *piece,
                               slab_error *err)
{
    const slab_extent *extent = &stream->extent;
    uint64_t offset = extent->offset + extent->size - stream->owed;
    slab_block *block;
    SLAB_TRY(slab_source_load(&extent->file->source, offset, slab_min(stream->owed, allowance),
                              "the data", &block, err));
    slab_chain_share(piece, block, block->bytes, block->size);
    slab_release(block);
    return SLAB_OK;
}

static slab_status run_reduction(slab_stream *stream, slab_chain *into, slab_error *err)
{
    const slab_block *result;
    SLAB_TRY(slab_reduction_run(stream->reduction, &result, err));
    slab_chain_share(into, result, result->bytes, result->size);
    slab_release(result);
    return slab_chain_status(into, err);
}

/* Puts the bins, or the padded selection, in place of the dataset's elements. */
static slab_status compute(slab_stream *stream, slab_error *err)
{
    slab_batch result = {};
    slab_status status = stream->reduction ? run_reduction(stream, &result.bytes, err)
                                           : slab_read_padded(&stream->batches, &stream->info.shape,
                                                              &result.bytes, err);
    result.count = result.bytes.length / slab_max(stream->info.type->size, 1);
    slab_batches_replace(&stream->batches, stream->info.type, &result);
    return status;
}

/* Borrows the memory for what is held whole, unless it is small. False if that must wait. */
static bool secure_memory(slab_stream *stream, size_t allowance)
{
    uint64_t held = stream->encoding.gathers;
    if (is_computed(stream))
        held =
            slab_saturated_sum(held, slab_saturated_product(slab_shape_count(&stream->info.shape),
                                                            stream->info.type->size));
    if (held <= allowance)
        return true;
    stream->loan = slab_scope_borrow(stream->dataset.file->scope, held, held);
    stream->batches.impatient = true;
    return stream->loan != 0;
}

static slab_status encode_batch(slab_stream *stream, slab_batch *batch, slab_chain *piece,
                                slab_error *err)
{
    slab_encoding *encoding = &stream->encoding;
    if (stream->transform)
        SLAB_TRY(slab_transform_apply(stream->transform, batch, err));
    uint64_t count = batch->count;
    if (!count)
        return SLAB_OK;
    SLAB_TRY(slab_effort_expect(batch->bytes.length * encoding->nanoseconds, err));
    SLAB_TRY(encoding->encoder->write(encoding, batch, piece, err));
    encoding->position += count;
    return SLAB_OK;
}

static slab_status encode_next(slab_stream *stream, size_t allowance, slab_chain *piece,
                               slab_error *err)
{
    slab_encoding *encoding = &stream->encoding;
    if (!stream->begun) {
        stream->starved = !secure_memory(stream, allowance);
        if (stream->starved)
            return SLAB_OK;
        stream->begun = true;
        if (is_computed(stream))
            SLAB_TRY(compute(stream, err));
        if (encoding->encoder->begin)
            encoding->encoder->begin(encoding, piece);
    }
    if (slab_batches_left(&stream->batches)) {
        slab_batch batch = {};
        uint64_t input = allowance / slab_max(encoding->expansion, 1);
        uint64_t bytes = slab_min(input, slab_saturated_product(slab_batches_left(&stream->batches),
                                                                stream->batches.weight));
        SLAB_TRY(slab_effort_expect(
            bytes * encoding->nanoseconds + (stream->transform ? bytes / 4 : 0), err));
        slab_status status = slab_batches_next(&stream->batches, input, &batch, err);
        stream->starved = !batch.count;
        if (status == SLAB_OK && batch.count)
            status = encode_batch(stream, &batch, piece, err);
        slab_chain_clear(&batch.bytes);
        SLAB_TRY(status);
    }
    stream->done = !slab_batches_left(&stream->batches);
    return stream->done && encoding->encoder->finish
               ? encoding->encoder->finish(encoding, piece, err)
               : SLAB_OK;
}

static slab_status produce(slab_stream *stream, size_t allowance, slab_chain *piece,
                           slab_error *err)
{
    SLAB_TRY(slab_session_check(stream->session, err));
    if (stream->extent.file)
        return read_extent(stream, allowance, piece, err);
    if (stream->encoding.encoder)
        return encode_next(stream, allowance, piece, err);
    stream->done = true;
    return run_reduction(stream, piece, err);
}

slab_status slab_stream_next(slab_stream *stream, size_t allowance, slab_chain *into,
                             slab_error *err)
{
    slab_chain piece = {};
    slab_status status =
        stream->done ? SLAB_OK : produce(stream, slab_max(allowance, 1), &piece, err);
    status = slab_session_conclude(stream->session, status, err);
    if (status == SLAB_OK) {
        uint64_t skipped = slab_min(stream->skip, piece.length);
        if (skipped || piece.length > stream->owed)
            slab_chain_slice(&piece, skipped, stream->owed);
        stream->skip -= skipped;
        stream->owed -= piece.length;
        stream->done |= !stream->owed;
        slab_chain_move(into, &piece);
        status = slab_chain_status(into, err);
    }
    slab_chain_clear(&piece);
    return status;
}

slab_status slab_stream_pull(slab_stream *stream, slab_chain *into, slab_error *err)
{
    if (stream->starved)
        usleep(STARVED_MICROSECONDS);
    return slab_stream_next(stream, SLAB_PIECE_BYTES, into, err);
}

slab_status slab_read(const slab_node *dataset, const slab_query *query, slab_chain *into,
                      slab_error *err)
{
    slab_stream *stream = NULL;
    slab_status status = slab_stream_open(dataset, query, &stream, err);
    while (status == SLAB_OK && !stream->done)
        status = slab_stream_pull(stream, into, err);
    slab_stream_close(stream);
    return status;
}
