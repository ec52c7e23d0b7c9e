/* Version 2 B-trees, which keep records in internal nodes too.
 *
 *   header     "BTHD", version, type, node size:4, record size:2, depth:2, split %, merge %,
 *              root, records in the root:2, records in all, checksum
 *   internal   "BTIN", version, type, records, pointers, checksum
 *   leaf       "BTLF", version, type, records, checksum
 *   pointer    address, records in the child, [records in it and below, unless it is a leaf]
 *
 * The counts in a pointer are only as wide as a full tree would need. */
#include "hdf5/walk.h"

#include <inttypes.h>

#define NODE_OVERHEAD (H5_SIGNATURE_SIZE + 2 + H5_CHECKSUM_SIZE)

typedef struct {
    const slab_file *file;
    uint64_t address;
    h5_btree2_type type;
} tree_request;

typedef struct {
    const slab_file *file;
    const h5_btree2 *tree;
    const h5_btree2_pointer *pointer;
} node_request;

static unsigned count_width(const h5_btree2 *tree)
{
    return h5_width_for(tree->levels[0].most_records);
}

/* Of each pointer in a node at that depth. */
static size_t pointer_size(const slab_file *file, const h5_btree2 *tree, uint64_t depth)
{
    if (depth == 0)
        return 0;
    return h5_superblock_of(file)->offset_size + count_width(tree) +
           tree->levels[depth - 1].total_width;
}

static slab_status measure_levels(const slab_file *file, h5_btree2 *tree, slab_error *err)
{
    if (tree->root.depth > H5_BTREE2_MAX_DEPTH)
        return slab_corrupt(err, tree->address, "B-tree header claims the absurd depth %" PRIu64,
                            tree->root.depth);
    uint64_t most_below = 0;
    for (uint64_t depth = 0; depth <= slab_max(tree->root.depth, 1); depth++) {
        size_t pointer = pointer_size(file, tree, depth);
        if (!tree->record_size || tree->node_size < NODE_OVERHEAD + tree->record_size + 2 * pointer)
            return slab_corrupt(err, tree->address,
                                "B-tree header gives nodes of %zu bytes records of %zu",
                                tree->node_size, tree->record_size);
        uint64_t most = (tree->node_size - NODE_OVERHEAD - pointer) / (tree->record_size + pointer);
        most_below = slab_saturated_sum(slab_saturated_product(most + 1, most_below), most);
        tree->levels[depth].most_records = most;
        tree->levels[depth].total_width = depth ? h5_width_for(most_below) : 0;
    }
    return SLAB_OK;
}

/* Reads a header or node up to its version and type. */
static slab_status read_block(const slab_file *file, const h5_block *block, h5_btree2_type type,
                              slab_arena *arena, slab_cursor *out, slab_error *err)
{
    SLAB_TRY(h5_block_read(file, block, arena, out, err));
    SLAB_TRY(h5_version(out, block->what, 0, 0, NULL, err));
    uint64_t found = slab_cursor_uint(out, 1);
    if (found != type)
        return slab_corrupt(err, block->address, "%s has type %" PRIu64 " instead of %u",
                            block->what, found, type);
    return SLAB_OK;
}

static slab_status read_header(const tree_request *wanted, h5_btree2 *tree, slab_error *err)
{
    const slab_file *file = wanted->file;
    const h5_superblock *superblock = h5_superblock_of(file);
    h5_block block = {.what = "B-tree header",
                      .signature = "BTHD",
                      .address = wanted->address,
                      .size =
                          NODE_OVERHEAD + 12 + superblock->offset_size + superblock->length_size,
                      .checksummed = true};
    slab_cursor c;
    SLAB_TRY(read_block(file, &block, wanted->type, slab_shared_arena(tree), &c, err));
    tree->address = wanted->address;
    tree->type = wanted->type;
    tree->node_size = slab_cursor_uint(&c, 4);
    tree->record_size = slab_cursor_uint(&c, 2);
    tree->root.depth = slab_cursor_uint(&c, 2);
    tree->split_percent = (unsigned)slab_cursor_uint(&c, 1);
    tree->merge_percent = (unsigned)slab_cursor_uint(&c, 1);
    tree->root.address = h5_address(file, &c);
    tree->root.records = slab_cursor_uint(&c, 2);
    tree->root.total_records = h5_length(file, &c);
    if (tree->root.address == H5_UNDEFINED && tree->root.total_records)
        return slab_corrupt(err, tree->address, "B-tree header counts records but has no root");
    return measure_levels(file, tree, err);
}

static slab_status load_header(void *context, void **out, slab_error *err)
{
    h5_btree2 *tree = slab_shared_new(sizeof *tree);
    return tree ? h5_deliver(read_header(context, tree, err), tree, out) : slab_no_memory(err);
}

slab_status h5_btree2_load(const slab_file *file, uint64_t address, h5_btree2_type type,
                           const h5_btree2 **out, slab_error *err)
{
    slab_key key = {
        .load = load_header, .number = address, .name = &type, .name_size = sizeof type};
    return slab_cache_get(file->scope, &key, &(tree_request){file, address, type}, out, err);
}

static slab_status read_pointers(const node_request *wanted, slab_cursor *c, h5_btree2_node *node,
                                 slab_error *err)
{
    h5_btree2_pointer *children =
        slab_arena_alloc(slab_shared_arena(node), node->count + 1, sizeof *children);
    if (!children)
        return slab_no_memory(err);
    uint64_t depth = wanted->pointer->depth - 1;
    for (h5_btree2_pointer *child = children; child <= children + node->count; child++) {
        child->depth = depth;
        child->address = h5_address(wanted->file, c);
        child->records = slab_cursor_uint(c, count_width(wanted->tree));
        child->total_records =
            depth ? slab_cursor_uint(c, wanted->tree->levels[depth].total_width) : child->records;
    }
    node->children = children;
    return SLAB_OK;
}

static slab_status read_node(const node_request *wanted, h5_btree2_node *node, slab_error *err)
{
    const h5_btree2 *tree = wanted->tree;
    uint64_t depth = wanted->pointer->depth, count = wanted->pointer->records;
    h5_block block = {.what = depth ? "B-tree internal node" : "B-tree leaf node",
                      .signature = depth ? "BTIN" : "BTLF",
                      .address = wanted->pointer->address,
                      .checksummed = true};
    if (count > tree->levels[depth].most_records)
        return slab_corrupt(err, block.address, "%s cannot hold %" PRIu64 " records", block.what,
                            count);
    block.size = NODE_OVERHEAD + count * tree->record_size +
                 (count + 1) * pointer_size(wanted->file, tree, depth);
    slab_cursor c;
    SLAB_TRY(read_block(wanted->file, &block, tree->type, slab_shared_arena(node), &c, err));
    node->count = count;
    node->record_size = tree->record_size;
    node->records = slab_cursor_child(&c, count * tree->record_size);
    return depth ? read_pointers(wanted, &c, node, err) : SLAB_OK;
}

static slab_status load_node(void *context, void **out, slab_error *err)
{
    h5_btree2_node *node = slab_shared_new(sizeof *node);
    return node ? h5_deliver(read_node(context, node, err), node, out) : slab_no_memory(err);
}

slab_status h5_btree2_node_load(const slab_file *file, const h5_btree2 *tree,
                                const h5_btree2_pointer *pointer, const h5_btree2_node **out,
                                slab_error *err)
{
    /* Everything that the parsing depends on. */
    uint64_t form[] = {tree->type, tree->node_size, tree->record_size, pointer->depth,
                       pointer->records};
    slab_key key = {
        .load = load_node, .number = pointer->address, .name = form, .name_size = sizeof form};
    return slab_cache_get(file->scope, &key, &(node_request){file, tree, pointer}, out, err);
}

slab_cursor h5_btree2_record(const h5_btree2_node *node, size_t index)
{
    return h5_record_at(node->records, index, node->record_size);
}

static slab_status descend(h5_walker *walker, const h5_btree2 *tree,
                           const h5_btree2_pointer *pointer, slab_error *err);

/* Child i holds what lies between records i - 1 and i. */
static slab_status walk_node(h5_walker *walker, const h5_btree2 *tree, const h5_btree2_node *node,
                             slab_error *err)
{
    SLAB_TRY(h5_walker_enter(walker, node->records, err));
    size_t i = h5_walker_first(walker, node->records, node->count, node->record_size);
    for (; !h5_walker_done(walker); i++) {
        if (node->children)
            SLAB_TRY(descend(walker, tree, &node->children[i], err));
        if (i == node->count || h5_walker_done(walker))
            break;
        slab_cursor record = h5_btree2_record(node, i);
        if (h5_walker_locate(walker, record) > 0)
            break;
        SLAB_TRY(walker->walk->visit(walker->walk->context, record, err));
    }
    return SLAB_OK;
}

static slab_status descend(h5_walker *walker, const h5_btree2 *tree,
                           const h5_btree2_pointer *pointer, slab_error *err)
{
    const h5_btree2_node *node;
    SLAB_TRY(h5_btree2_node_load(walker->file, tree, pointer, &node, err));
    slab_status status = walk_node(walker, tree, node, err);
    slab_release(node);
    return status;
}

slab_status h5_btree2_walk(const slab_file *file, const h5_btree2 *tree, const h5_walk *walk,
                           slab_error *err)
{
    if (tree->root.address == H5_UNDEFINED)
        return SLAB_OK;
    return descend(&(h5_walker){.file = file, .walk = walk}, tree, &tree->root, err);
}

slab_status h5_btree2_walk_at(const slab_file *file, uint64_t address, h5_btree2_type type,
                              const h5_walk *walk, slab_error *err)
{
    const h5_btree2 *tree;
    SLAB_TRY(h5_btree2_load(file, address, type, &tree, err));
    slab_status status = h5_btree2_walk(file, tree, walk, err);
    slab_release(tree);
    return status;
}
