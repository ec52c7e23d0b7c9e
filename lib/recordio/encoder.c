/* format=recordio: a record for each row of the reply. Its payload is the row in bin form, or the
 * bare bytes where a row is one variable-size value. */
#include "encode/encoder.h"

#include "base/checked.h"
#include "recordio/frame.h"

#include <stdlib.h>

typedef struct {
    slab_ref ref;
    uint64_t row_elements;
    size_t skip;        /* of each row: the byte count of a bare value */
    slab_chain pending; /* the start of a row that a later batch completes */
} record_encoding;

static void destroy_encoding(void *value)
{
    slab_chain_clear(&((record_encoding *)value)->pending);
    free(value);
}

static slab_status open_records(slab_encoding *encoding, slab_error *err)
{
    slab_stream_info *info = encoding->info;
    uint64_t row_elements = 1;
    for (unsigned axis = 1; axis < info->shape.rank; axis++)
        row_elements = slab_saturated_product(row_elements, info->shape.dims[axis]);
    if (row_elements == 0 && info->shape.dims[0] > 0)
        return slab_fail(err, SLAB_UNACCEPTABLE,
                         "format=recordio needs rows that hold elements; use format=npy");
    if (slab_frame_check_size(slab_saturated_product(row_elements, info->type->size), err))
        return slab_error_prefix(err, "select less of each row");

    record_encoding *state = calloc(1, sizeof *state);
    if (!state)
        return slab_no_memory(err);
    slab_ref_init(&state->ref, sizeof *state, destroy_encoding);
    state->row_elements = row_elements;
    state->skip = info->shape.rank <= 1 && slab_type_is_counted(info->type) ? sizeof(uint32_t) : 0;
    encoding->state = state;
    encoding->expansion = 2 + SLAB_PART_HEADER_SIZE / slab_max(row_elements * info->type->size, 1);
    encoding->nanoseconds = encoding->expansion / 2;
    info->media_type = "application/x-recordio";
    return SLAB_OK;
}

static slab_status write_row(const record_encoding *state, slab_span row, slab_chain *out,
                             slab_error *err)
{
    uint64_t splits = 0;
    return slab_frame_write(out, row.owner, row.bytes + state->skip, row.size - state->skip,
                            &splits, err);
}

static slab_status add_to_pending(record_encoding *state, slab_span piece, bool completes,
                                  slab_chain *out, slab_error *err)
{
    SLAB_TRY(slab_frame_check_size(state->pending.length + piece.size, err));
    slab_chain_share(&state->pending, piece.owner, piece.bytes, piece.size);
    if (!completes)
        return slab_chain_status(&state->pending, err);
    if (!slab_chain_flatten(&state->pending))
        return slab_no_memory(err);
    slab_status status = write_row(state, state->pending.spans[0], out, err);
    slab_chain_clear(&state->pending);
    return status;
}

static slab_status write_records(slab_encoding *encoding, slab_batch *batch, slab_chain *out,
                                 slab_error *err)
{
    record_encoding *state = encoding->state;
    slab_span piece = {.bytes = slab_chain_flatten(&batch->bytes)};
    if (!piece.bytes)
        return slab_no_memory(err);
    piece.owner = batch->bytes.spans[0].owner;

    uint64_t missing = state->row_elements - encoding->position % state->row_elements;
    for (uint64_t left = batch->count; left; missing = state->row_elements) {
        uint64_t taken = slab_min(left, missing);
        piece.size = slab_values_size(encoding->info->type, piece.bytes, taken);
        SLAB_TRY(taken == state->row_elements
                     ? write_row(state, piece, out, err)
                     : add_to_pending(state, piece, taken == missing, out, err));
        piece.bytes += piece.size;
        left -= taken;
    }
    return SLAB_OK;
}

const slab_encoder slab_recordio_encoder = {
    .name = "recordio",
    .open = open_records,
    .write = write_records,
};
