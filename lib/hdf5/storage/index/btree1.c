/* Chunks in a version 1 B-tree (specification III.A.1). A key is a chunk's size and filter mask,
 * then its offset along each axis and a last offset of zero. Key i is the least in child i. */
#include "hdf5/storage/index/kinds.h"

enum { OFFSETS_AT = 8 };

size_t h5_chunk_key_size(const slab_object *dataset)
{
    return OFFSETS_AT + (dataset->shape.rank + 1) * sizeof(uint64_t);
}

static h5_btree1 tree_of(const h5_dataset *dataset)
{
    return (h5_btree1){dataset->layout.address, H5_CHUNK_NODES,
                       h5_chunk_key_size(&dataset->object)};
}

static void offsets_of(const h5_layout *layout, const uint64_t *position, uint64_t *out)
{
    for (unsigned i = 0; i < layout->rank; i++)
        out[i] = slab_saturated_product(position[i], layout->chunks[i]);
}

static void decode_sizes(slab_cursor *key, h5_chunk *out)
{
    out->size = slab_cursor_uint(key, 4);
    out->skipped = slab_cursor_uint(key, 4);
}

void h5_chunk_key_decode(const slab_object *dataset, const uint8_t *key, uint64_t *position,
                         h5_chunk *out)
{
    slab_cursor c = slab_cursor_over(key, h5_chunk_key_size(dataset), 0);
    out->address = H5_UNDEFINED;
    decode_sizes(&c, out);
    for (unsigned i = 0; i < dataset->shape.rank; i++)
        position[i] = slab_cursor_uint(&c, sizeof(uint64_t)) / dataset->chunks[i];
}

/* These trees have no checksums. A damaged key must not pass for a chunk that was never written. */
static slab_status check_key(const h5_layout *layout, slab_cursor key, slab_error *err)
{
    slab_cursor_take(&key, OFFSETS_AT);
    for (unsigned i = 0; i < layout->rank; i++)
        if (slab_cursor_uint(&key, sizeof(uint64_t)) % layout->chunks[i])
            return slab_corrupt(err, key.origin, "chunk B-tree key is not at a chunk border");
    return SLAB_OK;
}

static h5_keys keys_of(const h5_index *index)
{
    const h5_btree1_node *node = index->leaf;
    return (h5_keys){node->records.bytes + node->records.pos + OFFSETS_AT, node->count,
                     node->record_size, index->dataset->layout.rank};
}

/* Leaves in `index->leaf` the one leaf that could hold these offsets. */
static slab_status descend(h5_index *index, const uint64_t *offsets, slab_error *err)
{
    h5_btree1 tree = tree_of(index->dataset);
    uint64_t address = tree.root;
    for (int level = H5_ANY_LEVEL;;) {
        const h5_btree1_node *node;
        slab_release(index->leaf);
        index->leaf = NULL;
        SLAB_TRY(h5_btree1_node_load(index->file, &tree, address, level, &node, err));
        index->leaf = node;
        if (node->level == 0 || node->count == 0)
            return SLAB_OK;
        h5_keys keys = keys_of(index);
        address =
            h5_btree1_child(index->file, node, slab_max(h5_keys_up_to(&keys, offsets), 1) - 1);
        level = (int)node->level - 1;
    }
}

slab_status h5_btree1_find_chunk(h5_index *index, const uint64_t *position, h5_chunk *out,
                                 slab_error *err)
{
    const h5_layout *layout = &index->dataset->layout;
    uint64_t offsets[SLAB_MAX_RANK];
    offsets_of(layout, position, offsets);
    h5_keys keys = index->leaf ? keys_of(index) : (h5_keys){};
    if (!h5_keys_span(&keys, offsets)) {
        SLAB_TRY(descend(index, offsets, err));
        keys = keys_of(index);
    }
    size_t after = h5_keys_up_to(&keys, offsets);
    if (after) {
        slab_cursor key = h5_btree1_record(index->leaf, after - 1);
        if (h5_key_compare(key.bytes + OFFSETS_AT, offsets, layout->rank) == 0) {
            decode_sizes(&key, out);
            out->address = h5_btree1_child(index->file, index->leaf, after - 1);
            return SLAB_OK;
        }
        SLAB_TRY(check_key(layout, key, err));
    }
    return after < keys.count ? check_key(layout, h5_btree1_record(index->leaf, after), err)
                              : SLAB_OK;
}

static int locate(void *context, slab_cursor record)
{
    const h5_chunk_walk *walk = context;
    const h5_layout *layout = &h5_dataset_of(walk->node)->layout;
    uint64_t offsets[SLAB_MAX_RANK];
    offsets_of(layout, walk->from, offsets);
    return h5_key_compare(record.bytes + OFFSETS_AT, offsets, layout->rank) < 0 ? -1 : 0;
}

static slab_status visit(void *context, slab_cursor record, slab_error *err)
{
    h5_chunk_walk *walk = context;
    const h5_dataset *dataset = h5_dataset_of(walk->node);
    if (locate(walk, record) < 0)
        return SLAB_OK;
    SLAB_TRY(check_key(&dataset->layout, record, err));
    uint64_t position[SLAB_MAX_RANK];
    h5_chunk chunk;
    h5_chunk_key_decode(&dataset->object, record.bytes, position, &chunk);
    slab_cursor_take(&record, h5_chunk_key_size(&dataset->object));
    chunk.address = h5_address(walk->node->file, &record);
    return walk->visit(walk->context, position, &chunk, &walk->stop, err);
}

slab_status h5_btree1_walk_chunks(h5_chunk_walk *walk, slab_error *err)
{
    h5_btree1 tree = tree_of(h5_dataset_of(walk->node));
    h5_walk records = {locate, visit, walk, &walk->stop, walk->node->session};
    return h5_btree1_walk(walk->node->file, &tree, &records, err);
}
