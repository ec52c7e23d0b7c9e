/* Goes through every object that a hard link leads to. Soft and external links are not followed. */
#include "hdf5/inspect/verify.h"

#include "hdf5/group.h"
#include "slab/hash.h"

#include <inttypes.h>

slab_status h5_verify_report(h5_verifier *verifier, slab_status status, slab_error *err)
{
    if (status == SLAB_OK || slab_is_transient(status))
        return status;
    slab_error problem = *err;
    uint64_t hash = slab_hash(problem.message, strlen(problem.message), 0);
    if (h5_address_map_find(&verifier->reported, hash) != H5_ABSENT)
        return SLAB_OK;
    SLAB_TRY(h5_address_map_add(&verifier->reported, &verifier->arena, hash, err));
    ++*(status == SLAB_CORRUPT ? &verifier->counts->damaged : &verifier->counts->unchecked);

    slab_arena scratch = {};
    const char *path = "/";
    status = verifier->paths
                 ? h5_paths_find(verifier->paths, verifier->address, &scratch, &path, err)
                 : SLAB_OK;
    if (status == SLAB_OK)
        verifier->observer->problem(verifier->observer->context, path, &problem);
    slab_arena_clear(&scratch);
    return status;
}

void h5_verify_advance(h5_verifier *verifier, uint64_t bytes)
{
    uint64_t total = verifier->root->file->source.size;
    verifier->done = slab_min(slab_saturated_sum(verifier->done, bytes), total);
    verifier->observer->progress(verifier->observer->context, verifier->done, total);
}

static slab_status verify_attributes(h5_verifier *verifier, const slab_node *node, slab_error *err)
{
    const slab_attributes *attributes;
    SLAB_TRY(slab_node_attributes(node, &attributes, err));
    slab_status status = SLAB_OK;
    for (size_t i = 0; i < attributes->count && status == SLAB_OK; i++) {
        const slab_attribute *item = &attributes->items[i];
        if (item->error)
            status = h5_verify_report(
                verifier,
                slab_fail(err, item->error_kind, "attribute %.100s: %s", item->name, item->error),
                err);
    }
    slab_release(attributes);
    return status;
}

/* Reading has been through every version 1 tree, but it needs only some of version 2. */
static slab_status verify_tree(const slab_node *owner, const h5_tree *tree, slab_error *err)
{
    if (tree->error)
        return slab_fail(err, SLAB_CORRUPT, "%s", tree->error);
    if (!tree->header)
        return SLAB_OK;
    uint64_t count = 0;
    h5_walk walk = {.visit = h5_count_record, .context = &count, .session = owner->session};
    SLAB_TRY(h5_btree2_walk(owner->file, tree->header, &walk, err));
    if (count != tree->root.total_records)
        return slab_corrupt(err, tree->address,
                            "B-tree header counts %" PRIu64 " records, but its nodes hold %" PRIu64,
                            tree->root.total_records, count);
    return h5_verify_heap_bookkeeping(owner->file, tree->heap, err);
}

static slab_status verify_parts(h5_verifier *verifier, const slab_inspection *inspection,
                                slab_error *err)
{
    const slab_node *node = &inspection->node;
    *err = inspection->damage;
    SLAB_TRY(h5_verify_report(verifier, err->kind, err));
    if (!inspection->readable)
        return SLAB_OK;
    h5_link_walk links = {node->session, node->file, NULL, h5_count_link, &(uint64_t){}};
    if (node->object->kind == SLAB_GROUP)
        SLAB_TRY(h5_verify_report(verifier, h5_group_walk(inspection->header, &links, err), err));
    if (node->object->kind == SLAB_DATASET) {
        SLAB_TRY(h5_verify_report(verifier, h5_verify_fill(node, err), err));
        SLAB_TRY(h5_verify_report(verifier, h5_verify_data(verifier, node, err), err));
    }
    SLAB_TRY(h5_verify_report(verifier, verify_attributes(verifier, node, err), err));
    for (size_t i = 0; i < inspection->tree_count; i++)
        SLAB_TRY(h5_verify_report(verifier, verify_tree(node, &inspection->trees[i], err), err));
    return SLAB_OK;
}

static slab_status verify_object(h5_verifier *verifier, uint64_t address, slab_error *err)
{
    SLAB_TRY(slab_session_check(verifier->root->session, err));
    verifier->address = address;
    verifier->reported = (h5_address_map){};
    slab_arena_clear(&verifier->arena);
    verifier->counts->objects++;
    slab_inspection *inspection;
    SLAB_TRY(h5_inspection_open(verifier->root, address, &inspection, err));
    slab_status status = verify_parts(verifier, inspection, err);
    h5_verify_advance(verifier, slab_min(inspection->header->ref.weight, UINT16_MAX));
    slab_inspect_close(inspection);
    return status;
}

static slab_status verify_objects(h5_verifier *verifier, slab_error *err)
{
    for (size_t i = 0; i < h5_paths_count(verifier->paths); i++)
        SLAB_TRY(verify_object(verifier, h5_paths_address(verifier->paths, i), err));
    verifier->address = verifier->root->object->id;
    if (verifier->counts->damaged == 0) /* or it has been named already */
        SLAB_TRY(h5_verify_report(verifier, h5_paths_damage(verifier->paths, err), err));
    return h5_verify_report(verifier, h5_verify_file_bookkeeping(verifier->root->file, err), err);
}

static slab_status verify_hdf5(h5_verifier *verifier, slab_error *err)
{
    const slab_node *root = verifier->root;
    SLAB_TRY(h5_verify_report(verifier, h5_superblock_check_end(root->file, err), err));
    SLAB_TRY(h5_paths_load(root->session, root->file, &verifier->paths, err));
    slab_status status = verify_objects(verifier, err);
    slab_release(verifier->paths);
    return status;
}

/* Everything in such a file is in its one main dataset. */
static slab_status verify_records(h5_verifier *verifier, slab_error *err)
{
    slab_node dataset;
    SLAB_TRY(slab_node_dataset(verifier->root, &dataset, err));
    verifier->counts->objects++;
    slab_status status = h5_verify_data(verifier, &dataset, err);
    if (status == SLAB_OK && dataset.object->notice)
        status = slab_fail(err, SLAB_CORRUPT, "%s", dataset.object->notice);
    slab_node_release(&dataset);
    return status;
}

slab_status slab_verify(const slab_node *root, const slab_verify_observer *observer,
                        slab_verify_counts *out, slab_error *err)
{
    *out = (slab_verify_counts){};
    if (!slab_node_is_root(root))
        return slab_fail(err, SLAB_INVALID, "this is a %s; name a whole file",
                         slab_kind_name(root->object->kind));
    h5_verifier verifier = {.root = root, .observer = observer, .counts = out};
    slab_status status = root->file->format == &slab_hdf5_format
                             ? verify_hdf5(&verifier, err)
                             : h5_verify_report(&verifier, verify_records(&verifier, err), err);
    slab_arena_clear(&verifier.arena);
    return slab_session_conclude(root->session, status, err);
}
