/* Which B-trees an object has. The root group also has those of the shared message table. */
#include "hdf5/inspect/inspection.h"

#include "hdf5/dense.h"
#include "hdf5/group.h"
#include "hdf5/shared.h"

static slab_status enter(slab_inspection *inspection, h5_tree *tree, slab_error *err)
{
    const slab_file *file = inspection->node.file;
    if (tree->version == 1) {
        const h5_btree1_node *root;
        SLAB_TRY(h5_btree1_node_load(file, &tree->old, tree->address, H5_ANY_LEVEL, &root, err));
        tree->root = (h5_btree2_pointer){.address = tree->address, .depth = root->level};
        slab_release(root);
        return SLAB_OK;
    }
    SLAB_TRY(h5_btree2_load(file, tree->address, tree->type, &tree->header, err));
    tree->root = tree->header->root;
    bool held = slab_arena_hold(&inspection->arena, tree->header);
    slab_release(tree->header);
    return held ? SLAB_OK : slab_no_memory(err);
}

static slab_status add(slab_inspection *inspection, h5_tree tree, slab_error *err)
{
    if (tree.address == H5_UNDEFINED)
        return SLAB_OK;
    tree.root.address = H5_UNDEFINED;
    slab_status status = enter(inspection, &tree, err);
    SLAB_TRY(h5_note_damage(status, &inspection->damage, err));
    if (status != SLAB_OK)
        tree.error = slab_arena_text(&inspection->arena, err->message);
    if ((status != SLAB_OK && !tree.error) ||
        !slab_array_reserve(&inspection->trees, &inspection->tree_capacity, inspection->tree_count,
                            sizeof tree))
        return slab_no_memory(err);
    inspection->trees[inspection->tree_count++] = tree;
    return SLAB_OK;
}

static slab_status add_old(slab_inspection *inspection, const char *role, h5_btree1 old,
                           uint64_t heap, slab_error *err)
{
    return add(inspection,
               (h5_tree){.role = role, .version = 1, .address = old.root, .heap = heap, .old = old},
               err);
}

static slab_status add_new(slab_inspection *inspection, const char *role, uint64_t address,
                           h5_btree2_type type, uint64_t heap, slab_error *err)
{
    return add(
        inspection,
        (h5_tree){.role = role, .version = 2, .address = address, .heap = heap, .type = type}, err);
}

static slab_status add_huge(slab_inspection *inspection, const char *role, uint64_t heap,
                            slab_error *err)
{
    if (heap == H5_UNDEFINED)
        return SLAB_OK;
    h5_fractal_reader reader;
    SLAB_TRY(h5_fractal_open(inspection->node.file, heap, &reader, err));
    slab_status status =
        add_new(inspection, role, reader.heap->huge_tree, reader.heap->huge_type, heap, err);
    h5_fractal_close(&reader);
    return status;
}

static slab_status find_chunk_tree(slab_inspection *inspection, slab_error *err)
{
    const slab_object *dataset = inspection->node.object;
    if (!dataset->chunks)
        return SLAB_OK;
    uint64_t address;
    h5_index_kind kind = h5_dataset_index(dataset, &address);
    if (kind == H5_INDEX_BTREE1) {
        h5_btree1 tree = {address, H5_CHUNK_NODES, h5_chunk_key_size(dataset)};
        return add_old(inspection, "chunks", tree, H5_UNDEFINED, err);
    }
    h5_btree2_type type = dataset->filter_count ? H5_FILTERED_CHUNK_RECORDS : H5_CHUNK_RECORDS;
    return kind == H5_INDEX_BTREE2 ? add_new(inspection, "chunks", address, type, H5_UNDEFINED, err)
                                   : SLAB_OK;
}

static slab_status find_symbol_tree(slab_inspection *inspection, slab_error *err)
{
    const h5_message *message = h5_header_find(inspection->header, H5_SYMBOL_TABLE_MESSAGE);
    if (!message)
        return SLAB_OK;
    h5_symbol_table table;
    SLAB_TRY(h5_symbol_table_parse(inspection->node.file, message->body, &table, err));
    return add_old(inspection, "links", table.tree, table.heap, err);
}

/* `roles` are those of the index by name, the index by creation order, and the huge objects. */
static slab_status find_dense_trees(slab_inspection *inspection, h5_message_type info,
                                    const char *const *roles, slab_error *err)
{
    const h5_message *message = h5_header_find(inspection->header, info);
    if (!message)
        return SLAB_OK;
    h5_dense dense;
    SLAB_TRY(h5_dense_parse(inspection->node.file, message, &dense, err));
    SLAB_TRY(add_new(inspection, roles[0], dense.name_index, dense.name_type, dense.heap, err));
    SLAB_TRY(add_new(inspection, roles[1], dense.order_index, dense.order_type, dense.heap, err));
    return add_huge(inspection, roles[2], dense.heap, err);
}

static slab_status find_link_trees(slab_inspection *inspection, slab_error *err)
{
    static const char *const roles[] = {"links", "link_order", "huge_links"};
    return find_dense_trees(inspection, H5_LINK_INFO_MESSAGE, roles, err);
}

static slab_status find_attribute_trees(slab_inspection *inspection, slab_error *err)
{
    static const char *const roles[] = {"attributes", "attribute_order", "huge_attributes"};
    return find_dense_trees(inspection, H5_ATTRIBUTE_INFO_MESSAGE, roles, err);
}

static slab_status find_shared_trees(slab_inspection *inspection, slab_error *err)
{
    const slab_file *file = inspection->node.file;
    if (inspection->address != h5_superblock_of(file)->root)
        return SLAB_OK;
    const h5_shared_table *table;
    SLAB_TRY(h5_shared_table_load(file, &table, err));
    slab_status status = SLAB_OK;
    for (size_t i = 0; i < table->count && status == SLAB_OK; i++) {
        const h5_shared_index *index = &table->indexes[i];
        if (index->is_btree)
            status = add_new(inspection, "shared_messages", index->index, H5_SHARED_MESSAGE_RECORDS,
                             index->heap, err);
        if (status == SLAB_OK)
            status = add_huge(inspection, "huge_shared_messages", index->heap, err);
    }
    slab_release(table);
    return status;
}

slab_status h5_trees_find(slab_inspection *inspection, slab_error *err)
{
    static slab_status (*const finders[])(slab_inspection *, slab_error *) = {
        find_chunk_tree, find_symbol_tree, find_link_trees, find_attribute_trees, find_shared_trees,
    };
    for (size_t i = 0; i < SLAB_COUNT_OF(finders); i++)
        SLAB_TRY(h5_note_damage(finders[i](inspection, err), &inspection->damage, err));
    return SLAB_OK;
}

void h5_describe_tree(slab_inspection *inspection, const h5_tree *tree, json_t *into)
{
    h5_put_text(inspection, into, "role", tree->role);
    h5_put_number(inspection, into, "version", tree->version);
    h5_put_number(inspection, into, "address", tree->address);
    if (tree->error) {
        h5_put_text(inspection, into, "error", tree->error);
        return;
    }
    h5_put_number(inspection, into, "depth", tree->root.depth);
    h5_put_number(inspection, into, "root", tree->root.address);
    const h5_btree2 *header = tree->header;
    if (!header)
        return;
    h5_put_number(inspection, into, "type", header->type);
    h5_put_number(inspection, into, "node_size", header->node_size);
    h5_put_number(inspection, into, "record_size", header->record_size);
    h5_put_number(inspection, into, "records", header->root.total_records);
    h5_put_number(inspection, into, "split_percent", header->split_percent);
    h5_put_number(inspection, into, "merge_percent", header->merge_percent);
    h5_put_number(inspection, into, "max_leaf_records", header->levels[0].most_records);
    h5_put_number(inspection, into, "max_internal_records", header->levels[1].most_records);
}
