/* Output formats. They see types and batches, never file formats. */
#ifndef SLAB_ENCODE_ENCODER_H
#define SLAB_ENCODE_ENCODER_H

#include "model/batch.h"
#include "slab/stream.h"

typedef struct slab_encoder slab_encoder;

typedef struct {
    const slab_encoder *encoder;
    const slab_query *query;
    const slab_options *options; /* the limits and the pool */
    /* Given: type, shape, filtered. `open` sets media_type, and where they apply text, length
     * (already SLAB_UNKNOWN_LENGTH) and seekable; a picture sets its range by `finish`. */
    slab_stream_info *info;
    uint64_t position; /* elements before this batch; the caller advances it */
    /* Set by `open`: about how much memory, and how many nanoseconds, a byte of input costs. */
    unsigned expansion, nanoseconds;
    /* Set by `open` if no output comes before `finish`: the memory held until then. */
    uint64_t gathers;
    void *state; /* a counted value that the caller releases, or NULL */
} slab_encoding;

/* A seekable encoder writes a fixed prefix in `begin`, then the bin form unchanged. */
struct slab_encoder {
    const char *name;
    /* Whether it wants floats with NaN for missing values, given what was selected. Or NULL. */
    bool (*wants_mask)(const slab_type *type, const slab_shape *shape);
    /* Refuses a type, rank or size that the format cannot hold, saying what to ask instead. */
    slab_status (*open)(slab_encoding *encoding, slab_error *err);
    void (*begin)(slab_encoding *encoding, slab_chain *out); /* or NULL */
    /* A batch is never empty, and may start and end in the middle of a row. The encoder may take
     * its bytes. Large ones are encoded on all cores. */
    slab_status (*write)(slab_encoding *encoding, slab_batch *batch, slab_chain *out,
                         slab_error *err);
    slab_status (*finish)(slab_encoding *encoding, slab_chain *out, slab_error *err); /* or NULL */
};

extern const slab_encoder slab_bin_encoder, slab_json_encoder, slab_npy_encoder, slab_csv_encoder,
    slab_png_encoder, slab_tiff_encoder, slab_recordio_encoder;

/* The `write` of an encoder that passes the bin form on. */
slab_status slab_write_unchanged(slab_encoding *encoding, slab_batch *batch, slab_chain *out,
                                 slab_error *err);
/* Makes the reply seekable, with `prefix` bytes before the fixed-size elements. */
slab_status slab_open_seekable(slab_encoding *encoding, uint64_t prefix, slab_error *err);

/* By `query->format`. Also refuses a parameter that the format would ignore. */
slab_status slab_encoder_find(const slab_query *query, const slab_encoder **out, slab_error *err);

#endif
