#include "hdf5/storage/index/kinds.h"

#include <inttypes.h>

static bool is_btree(const h5_dataset *dataset)
{
    return dataset->layout.index == H5_INDEX_BTREE1 || dataset->layout.index == H5_INDEX_BTREE2;
}

h5_index_kind h5_dataset_index(const slab_object *dataset, uint64_t *address)
{
    const h5_layout *layout = &((const h5_dataset *)dataset)->layout;
    *address = layout->address;
    return layout->index;
}

/* How many chunks the numbering makes room for along an axis. */
static uint64_t grid_length(const h5_dataset *dataset, unsigned axis)
{
    uint64_t most = dataset->object.maxshape[axis];
    return slab_max(slab_divide_up(most, dataset->layout.chunks[axis]), 1);
}

/* Chunks are numbered in C order, except that an unlimited axis is moved to the front, so that no
 * number changes as the dataset grows. */
unsigned h5_index_front_axis(const h5_dataset *dataset)
{
    for (unsigned i = 0; i < dataset->layout.rank && !is_btree(dataset); i++)
        if (dataset->object.maxshape[i] == SLAB_UNLIMITED)
            return i;
    return 0;
}

/* Saturates below UINT64_MAX, which ends the last stretch of entries. */
static uint64_t number_of(const h5_dataset *dataset, const uint64_t *position)
{
    unsigned front = h5_index_front_axis(dataset);
    uint64_t number = position[front];
    for (unsigned i = 0; i < dataset->layout.rank; i++)
        if (i != front)
            number = slab_saturated_sum(slab_saturated_product(number, grid_length(dataset, i)),
                                        position[i]);
    return slab_min(number, UINT64_MAX - 1);
}

static void position_of(const h5_dataset *dataset, uint64_t number, uint64_t *position)
{
    unsigned front = h5_index_front_axis(dataset);
    for (unsigned i = dataset->layout.rank; i-- > 0;) {
        if (i != front) {
            position[i] = number % grid_length(dataset, i);
            number /= grid_length(dataset, i);
        }
    }
    position[front] = number;
}

/* One more than the highest number of a chunk in the largest shape. */
static uint64_t number_limit(const h5_dataset *dataset)
{
    uint64_t limit = 1;
    for (unsigned i = 0; i < dataset->layout.rank; i++)
        limit = slab_saturated_product(limit, grid_length(dataset, i));
    return limit;
}

slab_status h5_index_check(const h5_dataset *dataset, slab_error *err)
{
    const h5_layout *layout = &dataset->layout;
    unsigned unlimited = 0;
    for (unsigned i = 0; i < layout->rank; i++)
        unlimited += dataset->object.maxshape[i] == SLAB_UNLIMITED;
    bool fits = is_btree(dataset) || unlimited == (layout->index == H5_INDEX_EXTENSIBLE_ARRAY);
    if (!fits || (layout->index == H5_INDEX_SINGLE && number_limit(dataset) > 1))
        return slab_corrupt(err, layout->origin,
                            "data layout message has a chunk index of type %u, which cannot "
                            "describe the dataset's largest shape",
                            (unsigned)layout->index);
    return SLAB_OK;
}

/* `next` gets the lowest number above this one at which a chunk may be allocated. */
static slab_status find_numbered(h5_index *index, uint64_t number, h5_chunk *out, uint64_t *next,
                                 slab_error *err)
{
    const h5_dataset *dataset = index->dataset;
    h5_index_kind kind = dataset->layout.index;
    *next = number + 1;
    if (kind == H5_INDEX_SINGLE || kind == H5_INDEX_IMPLICIT) {
        h5_computed_chunk(dataset, number, out);
        return slab_source_covers(&index->file->source, out->address, out->size, "chunk", err);
    }
    h5_entries *entries = &index->entries;
    if (number < entries->first || number >= entries->end) {
        slab_release(index->leaf);
        index->leaf = NULL;
        *entries = (h5_entries){};
        SLAB_TRY(kind == H5_INDEX_FIXED_ARRAY ? h5_fixed_array_seek(index, number, err)
                                              : h5_extensible_array_seek(index, number, err));
    }
    if (entries->bytes)
        h5_entry_decode(index->file, dataset,
                        entries->bytes + (number - entries->first) * entries->size, entries->size,
                        out);
    else
        *next = entries->end;
    return SLAB_OK;
}

bool h5_position_is_inside(const slab_object *dataset, const uint64_t *position)
{
    for (unsigned i = 0; i < dataset->shape.rank; i++)
        if (position[i] >= slab_divide_up(dataset->shape.dims[i], dataset->chunks[i]))
            return false;
    return true;
}

static bool is_edge(const h5_dataset *dataset, const uint64_t *position)
{
    for (unsigned i = 0; i < dataset->layout.rank; i++)
        if (position[i] >= dataset->object.shape.dims[i] / dataset->layout.chunks[i])
            return true;
    return false;
}

static slab_status settle_filters(const h5_dataset *dataset, const uint64_t *position,
                                  h5_chunk *chunk, slab_error *err)
{
    uint32_t all = h5_all_filters(dataset);
    bool plain = dataset->layout.plain_edges && is_edge(dataset, position);
    chunk->skipped = plain ? all : chunk->skipped & all;
    if (chunk->skipped == all && chunk->size != dataset->chunk_bytes)
        return slab_corrupt(err, chunk->address,
                            "unfiltered chunk has %" PRIu64 " bytes in its index, not %" PRIu64,
                            chunk->size, dataset->chunk_bytes);
    return SLAB_OK;
}

slab_status h5_index_find(h5_index *index, const uint64_t *position, h5_chunk *out, slab_error *err)
{
    const h5_dataset *dataset = index->dataset;
    *out = (h5_chunk){.address = H5_UNDEFINED};
    if (dataset->layout.address == H5_UNDEFINED)
        return SLAB_OK;
    uint64_t next;
    if (dataset->layout.index == H5_INDEX_BTREE1)
        SLAB_TRY(h5_btree1_find_chunk(index, position, out, err));
    else if (dataset->layout.index == H5_INDEX_BTREE2)
        SLAB_TRY(h5_btree2_find_chunk(index, position, out, err));
    else
        SLAB_TRY(find_numbered(index, number_of(dataset, position), out, &next, err));
    return out->address == H5_UNDEFINED ? SLAB_OK : settle_filters(dataset, position, out, err);
}

static slab_status walk_numbered(h5_index *index, h5_chunk_walk *walk, slab_error *err)
{
    enum { LOOKUPS_PER_CHECK = 1024 };
    uint64_t number = number_of(index->dataset, walk->from), limit = number_limit(index->dataset);
    for (uint64_t lookups = 1, next; number < limit && !walk->stop; number = next, lookups++) {
        if (lookups % LOOKUPS_PER_CHECK == 0)
            SLAB_TRY(slab_session_check(walk->node->session, err));
        h5_chunk chunk = {.address = H5_UNDEFINED};
        SLAB_TRY(find_numbered(index, number, &chunk, &next, err));
        if (chunk.address == H5_UNDEFINED)
            continue;
        uint64_t position[SLAB_MAX_RANK] = {};
        position_of(index->dataset, number, position);
        if (h5_position_is_inside(&index->dataset->object, position))
            SLAB_TRY(walk->visit(walk->context, position, &chunk, &walk->stop, err));
    }
    return SLAB_OK;
}

slab_status h5_chunks_walk(const slab_node *dataset, const uint64_t *from, h5_chunk_visit_fn visit,
                           void *context, slab_error *err)
{
    static const uint64_t origin[SLAB_MAX_RANK];
    const h5_layout *layout = &h5_dataset_of(dataset)->layout;
    h5_chunk_walk walk = {dataset, from ? from : origin, visit, context, false};
    if (layout->address == H5_UNDEFINED)
        return SLAB_OK;
    if (layout->index == H5_INDEX_BTREE1)
        return h5_btree1_walk_chunks(&walk, err);
    if (layout->index == H5_INDEX_BTREE2)
        return h5_btree2_walk_chunks(&walk, err);
    h5_index index = h5_index_open(dataset);
    slab_status status = walk_numbered(&index, &walk, err);
    h5_index_close(&index);
    return status;
}
