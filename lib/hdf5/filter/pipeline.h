/* The filter pipeline message, and undoing its filters. */
#ifndef SLAB_HDF5_FILTER_PIPELINE_H
#define SLAB_HDF5_FILTER_PIPELINE_H

#include "base/arena.h"
#include "base/cursor.h"
#include "slab/tree.h"

/* All zeros is a pipeline without filters. */
typedef struct {
    size_t count;               /* at most 32 */
    const slab_filter *filters; /* in the order in which the writer applied them */
} h5_pipeline;

/* Copies what it keeps. Unknown filters are no error here, and every filter gets a name. */
slab_status h5_pipeline_parse(slab_cursor *message, slab_arena *arena, h5_pipeline *out,
                              slab_error *err);

/* In what follows, bit i of `skipped` is set if filter i was not applied: a chunk's mask. */

/* SLAB_UNSUPPORTED, with its id and name, if a filter that was applied cannot be undone. */
slab_status h5_pipeline_check(const h5_pipeline *pipeline, uint32_t skipped, slab_error *err);

/* About how many nanoseconds it takes to get `plain_size` bytes back. */
uint64_t h5_pipeline_cost(const h5_pipeline *pipeline, uint32_t skipped, uint64_t plain_size);

/* Replaces `*block`, the bytes stored at file offset `offset`, by exactly `plain_size` bytes. The
 * caller is the block's only holder, has compared `plain_size` with its limit, and releases
 * `*block` whatever the outcome. Makes the check above, and calls slab_effort_expect. */
slab_status h5_pipeline_undo(const h5_pipeline *pipeline, uint32_t skipped, uint64_t offset,
                             uint64_t plain_size, slab_block **block, slab_error *err);

#endif
