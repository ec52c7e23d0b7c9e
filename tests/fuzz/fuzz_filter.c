/* Undoes a pipeline on a chunk. The input is the chunk's plain size (2 bytes), its mask (1), a
 * filter pipeline message, and the stored bytes. */
#include "hdf5/filter/pipeline.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void undo(const h5_pipeline *pipeline, uint32_t skipped, slab_cursor stored,
                 size_t plain_size)
{
    slab_error err;
    slab_block *block = slab_block_new(stored.size);
    if (!block)
        abort();
    if (stored.bytes)
        memcpy(block->bytes, stored.bytes, stored.size);
    slab_status status = h5_pipeline_undo(pipeline, skipped, 0, plain_size, &block, &err);
    if (status == SLAB_OK ? block->size != plain_size : slab_is_transient(status))
        abort();
    slab_release(block);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    slab_error err;
    slab_arena arena = {};
    slab_cursor input = slab_cursor_over(data, size, 0);
    size_t plain_size = slab_cursor_uint(&input, 2);
    uint32_t skipped = (uint32_t)slab_cursor_uint(&input, 1);
    h5_pipeline pipeline;
    if (h5_pipeline_parse(&input, &arena, &pipeline, &err) == SLAB_OK)
        undo(&pipeline, skipped, slab_cursor_child(&input, slab_cursor_left(&input)), plain_size);
    slab_arena_clear(&arena);
    return 0;
}
