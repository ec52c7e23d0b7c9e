/* format=bin: the bin form as it is. */
#include "base/checked.h"
#include "encode/encoder.h"

slab_status slab_write_unchanged(slab_encoding *, slab_batch *batch, slab_chain *out,
                                 slab_error *err)
{
    slab_chain_move(out, &batch->bytes);
    return slab_chain_status(out, err);
}

slab_status slab_open_seekable(slab_encoding *encoding, uint64_t prefix, slab_error *err)
{
    slab_stream_info *info = encoding->info;
    uint64_t body = slab_saturated_product(slab_shape_count(&info->shape), info->type->size);
    uint64_t length = slab_saturated_sum(prefix, body);
    if (length > INT64_MAX)
        return slab_fail(err, SLAB_LIMIT, "the reply would exceed 2^63 bytes; select less");
    info->length = length;
    info->seekable = true;
    return SLAB_OK;
}

static slab_status open_bin(slab_encoding *encoding, slab_error *err)
{
    slab_stream_info *info = encoding->info;
    info->media_type = "application/octet-stream";
    return info->type->size && !info->filtered ? slab_open_seekable(encoding, 0, err) : SLAB_OK;
}

const slab_encoder slab_bin_encoder = {
    .name = "bin",
    .open = open_bin,
    .write = slab_write_unchanged,
};
