/* The nodes of an object's B-trees, with the two versions made to look alike. */
#include "hdf5/inspect/inspection.h"

#include "hdf5/address_map.h"
#include "hdf5/group.h"

#include <inttypes.h>

typedef struct {
    const h5_btree1_node *old; /* one of these two */
    const h5_btree2_node *new;
    uint64_t depth;
    size_t child_count;
} tree_node;

static slab_status node_load(const slab_file *file, const h5_tree *tree,
                             const h5_btree2_pointer *pointer, tree_node *out, slab_error *err)
{
    *out = (tree_node){.depth = pointer->depth};
    if (tree->version == 1)
        SLAB_TRY(h5_btree1_node_load(file, &tree->old, pointer->address, (int)pointer->depth,
                                     &out->old, err));
    else
        SLAB_TRY(h5_btree2_node_load(file, tree->header, pointer, &out->new, err));
    if (pointer->depth)
        out->child_count = tree->version == 1 ? out->old->count : out->new->count + 1;
    return SLAB_OK;
}

static void node_release(tree_node *node)
{
    slab_release(node->old);
    slab_release(node->new);
}

/* Version 1 stores no counts. */
static h5_btree2_pointer node_child(const slab_file *file, const tree_node *node, size_t index)
{
    if (node->new)
        return node->new->children[index];
    return (h5_btree2_pointer){.address = h5_btree1_child(file, node->old, index),
                               .records = H5_UNDEFINED,
                               .total_records = H5_UNDEFINED,
                               .depth = node->depth - 1};
}

slab_status h5_count_record(void *count, slab_cursor, slab_error *)
{
    ++*(uint64_t *)count;
    return SLAB_OK;
}

slab_status h5_count_link(void *count, const slab_link *, slab_error *)
{
    ++*(uint64_t *)count;
    return SLAB_OK;
}

/* Counts what is below a child in version 1, by reading it. */
static slab_status count_records(const slab_node *owner, const h5_tree *tree,
                                 h5_btree2_pointer *child, slab_error *err)
{
    tree_node node;
    SLAB_TRY(node_load(owner->file, tree, child, &node, err));
    uint64_t keys = node.child_count, total = 0;
    node_release(&node);
    h5_symbol_table below = {tree->old, tree->heap};
    below.tree.root = child->address;
    if (tree->old.type == H5_GROUP_NODES) {
        h5_link_walk links = {owner->session, owner->file, NULL, h5_count_link, &total};
        SLAB_TRY(h5_symbol_table_walk(&below, &links, err));
    } else {
        h5_walk chunks = {.visit = h5_count_record, .context = &total, .session = owner->session};
        SLAB_TRY(h5_btree1_walk(owner->file, &below.tree, &chunks, err));
    }
    child->records = child->depth ? keys : total;
    child->total_records = total;
    return SLAB_OK;
}

typedef struct {
    slab_inspection *inspection;
    const h5_tree *tree;
    slab_error damage; /* the first that was met */
    h5_address_map seen;
    slab_arena arena;

    uint64_t wanted; /* for a search */
    h5_btree2_pointer found;
    slab_tree_node_fn visit; /* for a tour */
    void *context;
} explorer;

/* A tour reads every node once, so it leaves out the counts that version 1 does not store. */
static slab_status describe_contents(explorer *e, const tree_node *node, json_t *into,
                                     slab_error *err)
{
    slab_inspection *inspection = e->inspection;
    json_t *records = h5_put_array(inspection, into, "records");
    json_t *children = h5_put_array(inspection, into, "children");
    for (size_t i = 0; i < node->child_count; i++) {
        h5_btree2_pointer child = node_child(inspection->node.file, node, i);
        if (node->old && !e->visit)
            SLAB_TRY(count_records(&inspection->node, e->tree, &child, err));
        json_t *about = h5_append_object(inspection, children);
        h5_put_number(inspection, about, "address", child.address);
        h5_put_number(inspection, about, "records", child.records);
        h5_put_number(inspection, about, "total_records", child.total_records);
    }
    return node->old ? h5_describe_old_records(inspection, e->tree, node->old, records, err)
                     : h5_describe_new_records(inspection, e->tree, node->new, records, err);
}

static slab_status enter_once(explorer *e, const h5_btree2_pointer *pointer, tree_node *out,
                              slab_error *err)
{
    *out = (tree_node){};
    SLAB_TRY(slab_session_check(e->inspection->node.session, err));
    if (h5_address_map_find(&e->seen, pointer->address) != H5_ABSENT)
        return slab_corrupt(err, pointer->address, "B-tree reaches this node a second time");
    SLAB_TRY(h5_address_map_add(&e->seen, &e->arena, pointer->address, err));
    return node_load(e->inspection->node.file, e->tree, pointer, out, err);
}

/* Gives the node and its document, whatever the result. Damage is only noted. */
static slab_status describe(explorer *e, const h5_btree2_pointer *pointer, tree_node *node,
                            json_t **out, slab_error *err)
{
    slab_inspection *inspection = e->inspection;
    *out = json_object();
    h5_put_number(inspection, *out, "address", pointer->address);
    h5_put_text(inspection, *out, "kind", pointer->depth ? "internal" : "leaf");
    h5_put_number(inspection, *out, "depth", pointer->depth);
    slab_status status = enter_once(e, pointer, node, err);
    if (status == SLAB_OK)
        status = describe_contents(e, node, *out, err);
    if (status != SLAB_OK)
        h5_put_text(inspection, *out, "error", err->message);
    return inspection->out_of_memory ? slab_no_memory(err)
                                     : h5_note_damage(status, &e->damage, err);
}

/* Depths fall on the way down and start below 256, which bounds this recursion and the next. */
static slab_status tour(explorer *e, const h5_btree2_pointer *pointer, slab_error *err)
{
    tree_node node;
    json_t *document;
    slab_status status = describe(e, pointer, &node, &document, err);
    if (status == SLAB_OK)
        status =
            e->visit(e->context, (unsigned)(e->tree->root.depth - pointer->depth), document, err);
    json_decref(document);
    for (size_t i = 0; i < node.child_count && status == SLAB_OK; i++) {
        h5_btree2_pointer child = node_child(e->inspection->node.file, &node, i);
        status = tour(e, &child, err);
    }
    node_release(&node);
    return status;
}

/* Reads internal nodes only. */
static slab_status search(explorer *e, const h5_btree2_pointer *pointer, slab_error *err)
{
    if (pointer->address == e->wanted)
        e->found = *pointer;
    if (e->found.address != H5_UNDEFINED || pointer->depth == 0)
        return SLAB_OK;
    tree_node node;
    slab_status status = h5_note_damage(enter_once(e, pointer, &node, err), &e->damage, err);
    for (size_t i = 0; i < node.child_count && status == SLAB_OK; i++) {
        h5_btree2_pointer child = node_child(e->inspection->node.file, &node, i);
        status = search(e, &child, err);
    }
    node_release(&node);
    return status;
}

static slab_status finish(explorer *e, slab_status status, slab_error *err)
{
    slab_arena_clear(&e->arena);
    if (status != SLAB_OK || e->damage.kind == SLAB_OK)
        return status;
    *err = e->damage;
    return err->kind;
}

slab_status slab_inspect_tree(slab_inspection *inspection, size_t tree, slab_tree_node_fn visit,
                              void *context, slab_error *err)
{
    explorer e = {.inspection = inspection,
                  .tree = &inspection->trees[tree],
                  .visit = visit,
                  .context = context};
    if (e.tree->root.address == H5_UNDEFINED)
        return SLAB_OK;
    return finish(&e, tour(&e, &e.tree->root, err), err);
}

static slab_status describe_found(slab_inspection *inspection, const h5_tree *tree,
                                  const h5_btree2_pointer *pointer, json_t **out, slab_error *err)
{
    explorer e = {.inspection = inspection, .tree = tree};
    tree_node node;
    slab_status status = describe(&e, pointer, &node, out, err);
    node_release(&node);
    return finish(&e, status, err);
}

slab_status slab_inspect_node(slab_inspection *inspection, uint64_t address, json_t **out,
                              slab_error *err)
{
    explorer e = {.inspection = inspection,
                  .damage = inspection->damage,
                  .wanted = address,
                  .found.address = H5_UNDEFINED};
    *out = NULL;
    slab_status status = SLAB_OK;
    for (size_t i = 0; i < inspection->tree_count && status == SLAB_OK; i++) {
        e.tree = &inspection->trees[i];
        status = search(&e, &e.tree->root, err);
        if (status == SLAB_OK && e.found.address != H5_UNDEFINED) {
            slab_arena_clear(&e.arena);
            return describe_found(inspection, e.tree, &e.found, out, err);
        }
    }
    SLAB_TRY(finish(&e, status, err));
    return slab_fail(err, SLAB_NOT_FOUND,
                     "none of this object's B-trees has a node at %" PRIu64
                     "; start from a tree's `root`",
                     address);
}
