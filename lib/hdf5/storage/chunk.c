#include "hdf5/storage/chunk.h"

#include <inttypes.h>

enum {
    SHUFFLE_FILTER = 2,
    LARGEST_PASSING_CHUNK = 8 << 20, /* the cache keeps count of the memory of larger ones */
    LARGEST_PAGED_CHUNK = 4 << 10,
    PAGE_STEP = 28 << 10, /* pages overlap, so that a chunk that starts in one also ends in it */
};

typedef struct {
    const slab_node *node;
    const h5_chunk *chunk;
    uint64_t name[3]; /* all that decides the outcome, besides the address */
} request;

bool h5_chunk_has_planes(const h5_dataset *dataset)
{
    const slab_filter *first = dataset->pipeline.filters;
    return dataset->pipeline.count > 1 && first->id == SHUFFLE_FILTER &&
           first->parameter_count == 1 && first->parameters[0] == h5_stored_size(dataset);
}

slab_status h5_chunk_check(const slab_node *node, const h5_chunk *chunk, slab_error *err)
{
    const h5_dataset *dataset = h5_dataset_of(node);
    uint64_t limit = node->file->options->limits.chunk_bytes;
    if (dataset->chunk_bytes > limit)
        return slab_fail(err, SLAB_LIMIT,
                         "offset %" PRIu64 ": a chunk decodes to %" PRIu64
                         " bytes, over the limit of %" PRIu64 " for one chunk",
                         chunk->address, dataset->chunk_bytes, limit);
    return h5_pipeline_check(&dataset->pipeline, chunk->skipped, err);
}

static slab_status read_and_undo(const request *r, void **out, slab_error *err)
{
    const h5_dataset *dataset = h5_dataset_of(r->node);
    const h5_chunk *chunk = r->chunk;
    slab_block *block;
    SLAB_TRY(slab_source_load(&r->node->file->source, chunk->address, chunk->size, "chunk", &block,
                              err));
    slab_status status = h5_pipeline_undo(&dataset->pipeline, chunk->skipped, chunk->address,
                                          dataset->chunk_bytes, &block, err);
    return h5_deliver(status, block, out);
}

/* An SWMR writer may be in the middle of writing the chunk. */
static slab_status load_decoded(void *context, void **out, slab_error *err)
{
    const request *r = context;
    slab_status status;
    unsigned attempts = 0;
    do
        status = read_and_undo(r, out, err);
    while (h5_retry(r->node->file, &status, &attempts, err));
    return status;
}

static slab_key key_of(const slab_node *node, const h5_chunk *chunk, request *r)
{
    *r = (request){node, chunk, {node->object->id, chunk->size, chunk->skipped}};
    return (slab_key){
        .load = load_decoded,
        .number = chunk->address,
        .name = r->name,
        .name_size = sizeof r->name,
        .once = true,
        .size = h5_dataset_of(node)->chunk_bytes,
    };
}

const slab_block *h5_chunk_peek(const slab_node *node, const h5_chunk *chunk)
{
    request r;
    slab_key key = key_of(node, chunk, &r);
    return slab_cache_peek(node->file->scope, &key);
}

slab_status h5_chunk_decode(const slab_node *node, const h5_chunk *chunk, bool passing,
                            const slab_block **out, slab_error *err)
{
    SLAB_TRY(h5_chunk_check(node, chunk, err));
    request r;
    slab_key key = key_of(node, chunk, &r);
    if (passing && key.size <= LARGEST_PASSING_CHUNK)
        return load_decoded(&r, (void **)out, err);
    return slab_cache_get(node->file->scope, &key, &r, out, err);
}

/* In a growing file, a page could be older than the chunks that it is asked for. */
bool h5_chunks_are_paged(const slab_node *node)
{
    return h5_dataset_of(node)->chunk_bytes <= LARGEST_PAGED_CHUNK && !node->file->source.growing;
}

static slab_status load_page(void *context, void **out, slab_error *err)
{
    const request *r = context;
    const slab_source *source = &r->node->file->source;
    uint64_t address = r->chunk->address / PAGE_STEP * PAGE_STEP;
    uint64_t size = slab_min(PAGE_STEP + LARGEST_PAGED_CHUNK, source->size - address);
    return slab_source_load(source, address, size, "chunk", (slab_block **)out, err);
}

slab_status h5_chunk_in_page(const slab_node *node, const h5_chunk *chunk, h5_page *page,
                             const uint8_t **out, slab_error *err)
{
    SLAB_TRY(slab_source_covers(&node->file->source, chunk->address, chunk->size, "chunk", err));
    uint64_t address = chunk->address / PAGE_STEP * PAGE_STEP;
    if (!page->block || page->address != address) {
        slab_release(page->block);
        *page = (h5_page){.address = address};
        slab_key key = {.load = load_page, .number = address};
        SLAB_TRY(slab_cache_get(node->file->scope, &key, &(request){.node = node, .chunk = chunk},
                                &page->block, err));
    }
    *out = page->block->bytes + (chunk->address - address);
    return SLAB_OK;
}
