/* What each filter implements, and what the pipeline offers it. */
#ifndef SLAB_HDF5_FILTER_CODEC_H
#define SLAB_HDF5_FILTER_CODEC_H

#include "base/cursor.h"
#include "slab/tree.h"

/* One filter to undo on one chunk. */
typedef struct {
    const slab_filter *filter;
    const char *name;
    uint64_t offset; /* of the chunk in the file */
    slab_cursor input;
    size_t most; /* a longer result is damage, or a bomb */
    /* The result. A filter that leaves it NULL passes on the first `input.size` bytes. */
    slab_block *output;
} h5_filter_job;

/* Allocates `output`, whose size the filter may then lower. */
slab_status h5_filter_output(h5_filter_job *job, uint64_t size, slab_error *err);

/* "offset 4136: deflate data is damaged" */
static inline slab_status h5_filter_fault(const h5_filter_job *job, const char *fault,
                                          slab_error *err)
{
    return slab_corrupt(err, job->offset, "%s %s", job->name, fault);
}

#define H5_DAMAGED "data is damaged"
#define H5_OVERLONG "data decodes to more than its chunk holds"
#define H5_BAD_PARAMETERS "filter has invalid parameters"

/* 0 if it is absent. */
static inline uint32_t h5_filter_parameter(const h5_filter_job *job, size_t index)
{
    return index < job->filter->parameter_count ? job->filter->parameters[index] : 0;
}

typedef slab_status h5_undo_fn(h5_filter_job *job, slab_error *err);
h5_undo_fn h5_undo_bitshuffle, h5_undo_blosc, h5_undo_bzip2, h5_undo_deflate, h5_undo_fletcher32,
    h5_undo_lz4, h5_undo_lzf, h5_undo_nbit, h5_undo_scale_offset, h5_undo_shuffle, h5_undo_szip,
    h5_undo_zstd;

/* Decode all of `from` into exactly `size` bytes. */
typedef slab_status h5_expand_fn(const h5_filter_job *job, slab_cursor from, uint8_t *to,
                                 size_t size, slab_error *err);
h5_expand_fn h5_expand_lz4, h5_expand_zstd;

uint32_t h5_fletcher32(const uint8_t *bytes, size_t size);

#endif
