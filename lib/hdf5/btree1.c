/* Version 1 B-trees.
 *
 *   "TREE", type, level, children:2, left sibling, right sibling, key, child, key, ..., child, key
 *
 * Child i holds what lies between keys i and i + 1. Among chunks that includes the left key, and
 * among names the right one. */
#include "hdf5/walk.h"

#include <inttypes.h>

typedef struct {
    const slab_file *file;
    const h5_btree1 *tree;
    uint64_t address;
} request;

static slab_status read_node(const request *wanted, h5_btree1_node *node, slab_error *err)
{
    slab_arena *arena = slab_shared_arena(node);
    size_t offset_size = h5_superblock_of(wanted->file)->offset_size;
    h5_block block = {.what = "B-tree node",
                      .signature = "TREE",
                      .address = wanted->address,
                      .size = 8 + 2 * offset_size};
    slab_cursor c;
    SLAB_TRY(h5_block_read(wanted->file, &block, arena, &c, err));
    uint64_t type = slab_cursor_uint(&c, 1);
    if (type != wanted->tree->type)
        return slab_corrupt(err, block.address, "B-tree node has type %" PRIu64 " instead of %u",
                            type, wanted->tree->type);
    node->level = (unsigned)slab_cursor_uint(&c, 1);
    node->count = slab_cursor_uint(&c, 2);
    node->record_size = wanted->tree->key_size + offset_size;
    if (node->level > 0 && node->count == 0)
        return slab_corrupt(err, block.address, "internal B-tree node has no children");

    h5_block records = {.what = block.what,
                        .address = block.address + block.size,
                        .size = node->count * node->record_size + wanted->tree->key_size};
    return h5_block_read(wanted->file, &records, arena, &node->records, err);
}

static slab_status load_node(void *context, void **out, slab_error *err)
{
    h5_btree1_node *node = slab_shared_new(sizeof *node);
    return node ? h5_deliver(read_node(context, node, err), node, out) : slab_no_memory(err);
}

slab_status h5_btree1_node_load(const slab_file *file, const h5_btree1 *tree, uint64_t address,
                                int level, const h5_btree1_node **out, slab_error *err)
{
    uint64_t form[] = {tree->type, tree->key_size};
    slab_key key = {.load = load_node, .number = address, .name = form, .name_size = sizeof form};
    const h5_btree1_node *node;
    SLAB_TRY(slab_cache_get(file->scope, &key, &(request){file, tree, address}, &node, err));
    int found = (int)node->level;
    if (level != H5_ANY_LEVEL && found != level) {
        slab_release(node);
        return slab_corrupt(err, address, "B-tree node is at level %d, but its parent expects %d",
                            found, level);
    }
    *out = node;
    return SLAB_OK;
}

slab_cursor h5_btree1_record(const h5_btree1_node *node, size_t index)
{
    return h5_record_at(node->records, index, node->record_size);
}

uint64_t h5_btree1_child(const slab_file *file, const h5_btree1_node *node, size_t index)
{
    slab_cursor record = h5_btree1_record(node, index);
    slab_cursor_take(&record, node->record_size - h5_superblock_of(file)->offset_size);
    return h5_address(file, &record);
}

static slab_status descend(h5_walker *walker, const h5_btree1 *tree, uint64_t address, int level,
                           slab_error *err);

static slab_status walk_node(h5_walker *walker, const h5_btree1 *tree, const h5_btree1_node *node,
                             slab_error *err)
{
    SLAB_TRY(h5_walker_enter(walker, node->records, err));
    size_t first = h5_walker_first(walker, node->records, node->count, node->record_size);
    /* A chunk is its key. Any other child may reach into the range from a key before it. */
    if (first > 0 && (node->level > 0 || tree->type == H5_GROUP_NODES))
        first--;
    for (size_t i = first; i < node->count && !h5_walker_done(walker); i++) {
        slab_cursor record = h5_btree1_record(node, i);
        if (h5_walker_locate(walker, record) > 0)
            break;
        if (node->level == 0)
            SLAB_TRY(walker->walk->visit(walker->walk->context, record, err));
        else
            SLAB_TRY(descend(walker, tree, h5_btree1_child(walker->file, node, i),
                             (int)node->level - 1, err));
    }
    return SLAB_OK;
}

/* A level is one byte, which bounds the recursion. */
static slab_status descend(h5_walker *walker, const h5_btree1 *tree, uint64_t address, int level,
                           slab_error *err)
{
    const h5_btree1_node *node;
    SLAB_TRY(h5_btree1_node_load(walker->file, tree, address, level, &node, err));
    slab_status status = walk_node(walker, tree, node, err);
    slab_release(node);
    return status;
}

slab_status h5_btree1_walk(const slab_file *file, const h5_btree1 *tree, const h5_walk *walk,
                           slab_error *err)
{
    return descend(&(h5_walker){.file = file, .walk = walk}, tree, tree->root, H5_ANY_LEVEL, err);
}
