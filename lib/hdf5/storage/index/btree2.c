/* Chunks in a version 2 B-tree (specification III.A.2, record types 10 and 11). A record is an
 * entry, as the arrays have them, and then the chunk's position. Internal nodes hold records too.
 */
#include "hdf5/storage/index/kinds.h"

static size_t position_size(const h5_dataset *dataset)
{
    return dataset->layout.rank * sizeof(uint64_t);
}

void h5_chunk_record_decode(const slab_node *dataset, const uint8_t *record, size_t size,
                            uint64_t *position, h5_chunk *out)
{
    const h5_dataset *parsed = h5_dataset_of(dataset);
    size_t entry_size = size - slab_min(size, position_size(parsed));
    h5_entry_decode(dataset->file, parsed, record, entry_size, out);
    memset(position, 0, position_size(parsed));
    memcpy(position, record + entry_size, size - entry_size);
}

static slab_status load_tree(const h5_index *index, const h5_btree2 **out, slab_error *err)
{
    const h5_dataset *dataset = index->dataset;
    uint64_t address = dataset->layout.address;
    h5_btree2_type type = dataset->pipeline.count ? H5_FILTERED_CHUNK_RECORDS : H5_CHUNK_RECORDS;
    SLAB_TRY(h5_btree2_load(index->file, address, type, out, err));
    slab_status status = h5_entry_check(index, (*out)->record_size - position_size(dataset),
                                        "chunk B-tree", address, err);
    if (status != SLAB_OK)
        slab_release(*out);
    return status;
}

static h5_keys keys_of(const h5_dataset *dataset, const h5_btree2_node *node)
{
    size_t entry_size = node->record_size - position_size(dataset);
    return (h5_keys){node->records.bytes + node->records.pos + entry_size, node->count,
                     node->record_size, dataset->layout.rank};
}

/* Whether the node itself holds the chunk. If not, `child` gets the one that could. */
static bool search(const h5_index *index, const h5_btree2_node *node, const uint64_t *position,
                   h5_chunk *out, size_t *child)
{
    h5_keys keys = keys_of(index->dataset, node);
    *child = h5_keys_up_to(&keys, position);
    if (*child == 0)
        return false;
    const uint8_t *key = keys.keys + (*child - 1) * keys.record_size;
    if (h5_key_compare(key, position, keys.rank) != 0)
        return false;
    size_t entry_size = keys.record_size - position_size(index->dataset);
    h5_entry_decode(index->file, index->dataset, key - entry_size, entry_size, out);
    return true;
}

static slab_status descend(h5_index *index, const h5_btree2 *tree, const uint64_t *position,
                           h5_chunk *out, slab_error *err)
{
    if (tree->root.address == H5_UNDEFINED)
        return SLAB_OK;
    for (h5_btree2_pointer pointer = tree->root;;) {
        const h5_btree2_node *node;
        SLAB_TRY(h5_btree2_node_load(index->file, tree, &pointer, &node, err));
        slab_release(index->leaf);
        index->leaf = node;
        size_t child;
        if (search(index, node, position, out, &child) || !node->children)
            return SLAB_OK;
        pointer = node->children[child];
    }
}

static bool leaf_spans(const h5_index *index, const uint64_t *position)
{
    const h5_btree2_node *node = index->leaf;
    if (!node || node->children)
        return false;
    h5_keys keys = keys_of(index->dataset, node);
    return h5_keys_span(&keys, position);
}

slab_status h5_btree2_find_chunk(h5_index *index, const uint64_t *position, h5_chunk *out,
                                 slab_error *err)
{
    if (leaf_spans(index, position)) {
        size_t child;
        search(index, index->leaf, position, out, &child);
        return SLAB_OK;
    }
    const h5_btree2 *tree;
    SLAB_TRY(load_tree(index, &tree, err));
    slab_status status = descend(index, tree, position, out, err);
    slab_release(tree);
    return status;
}

static int locate(void *context, slab_cursor record)
{
    const h5_chunk_walk *walk = context;
    const h5_dataset *dataset = h5_dataset_of(walk->node);
    const uint8_t *key = record.bytes + record.size - position_size(dataset);
    return h5_key_compare(key, walk->from, dataset->layout.rank) < 0 ? -1 : 0;
}

static slab_status visit(void *context, slab_cursor record, slab_error *err)
{
    h5_chunk_walk *walk = context;
    uint64_t position[SLAB_MAX_RANK];
    h5_chunk chunk;
    h5_chunk_record_decode(walk->node, record.bytes, record.size, position, &chunk);
    return walk->visit(walk->context, position, &chunk, &walk->stop, err);
}

slab_status h5_btree2_walk_chunks(h5_chunk_walk *walk, slab_error *err)
{
    h5_index index = h5_index_open(walk->node);
    const h5_btree2 *tree;
    SLAB_TRY(load_tree(&index, &tree, err));
    h5_walk records = {locate, visit, walk, &walk->stop, walk->node->session};
    slab_status status = h5_btree2_walk(index.file, tree, &records, err);
    slab_release(tree);
    return status;
}
