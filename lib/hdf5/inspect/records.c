/* The records of every type of B-tree. Those that stand for a link or an attribute are followed
 * into their heap. */
#include "hdf5/inspect/inspection.h"

#include "hdf5/attribute.h"
#include "hdf5/dense.h"
#include "hdf5/group.h"
#include "hdf5/shared.h"

#include <stdio.h>

typedef struct {
    slab_inspection *inspection;
    const slab_file *file;
    const h5_tree *tree;
    json_t *records;
    uint64_t symbol_node; /* the one being read */
    h5_fractal_reader heap;
    slab_error heap_damage; /* after which records are no longer followed into the heap */
    slab_arena scratch;
} decoder;

slab_chunk_entry h5_chunk_entry(const slab_object *dataset, const uint64_t *position,
                                const h5_chunk *chunk)
{
    slab_chunk_entry entry = {.rank = dataset->shape.rank,
                              .address = chunk->address,
                              .size = chunk->size,
                              .filter_mask = chunk->skipped};
    for (unsigned axis = 0; axis < entry.rank; axis++)
        entry.offset[axis] = slab_saturated_product(position[axis], dataset->chunks[axis]);
    return entry;
}

static void put_chunk(slab_inspection *inspection, json_t *record, const slab_chunk_entry *chunk)
{
    h5_put_numbers(inspection, record, "offset", chunk->offset, chunk->rank);
    h5_put_number(inspection, record, "address", chunk->address);
    h5_put_number(inspection, record, "size", chunk->size);
    h5_put_number(inspection, record, "filter_mask", chunk->filter_mask);
}

json_t *slab_inspect_chunk_document(const slab_chunk_entry *chunk)
{
    slab_inspection builder = {};
    json_t *document = json_object();
    put_chunk(&builder, document, chunk);
    if (!builder.out_of_memory)
        return document;
    json_decref(document);
    return NULL;
}

/* Without `whole`, it is a key that only bounds a child. */
static void add_chunk(decoder *d, const uint64_t *position, const h5_chunk *chunk, bool whole)
{
    slab_chunk_entry entry = h5_chunk_entry(d->inspection->node.object, position, chunk);
    json_t *record = h5_append_object(d->inspection, d->records);
    if (whole)
        put_chunk(d->inspection, record, &entry);
    else
        h5_put_numbers(d->inspection, record, "offset", entry.offset, entry.rank);
}

static slab_status add_symbol(void *context, const slab_link *link, slab_error *err)
{
    decoder *d = context;
    json_t *record = h5_append_object(d->inspection, d->records);
    h5_put_link(d->inspection, record, link);
    h5_put_number(d->inspection, record, "symbol_node", d->symbol_node);
    return record ? SLAB_OK : slab_no_memory(err);
}

/* A leaf's records are the links in its symbol table nodes; an internal node's are its keys. */
static slab_status add_names(decoder *d, const h5_btree1_node *node, slab_error *err)
{
    h5_local_heap heap;
    SLAB_TRY(h5_local_heap_open(d->file, d->tree->heap, &heap, err));
    h5_link_walk walk = {.file = d->file, .visit = add_symbol, .context = d};
    for (size_t i = 0; i < node->count; i++) {
        if (json_array_size(d->records) > d->file->options->limits.nodes)
            return slab_fail(err, SLAB_LIMIT, "the node has more links than the limit on nodes");
        if (node->level == 0) {
            d->symbol_node = h5_btree1_child(d->file, node, i);
            SLAB_TRY(h5_symbol_node_walk(&heap, d->symbol_node, &walk, err));
            continue;
        }
        slab_cursor key = h5_btree1_record(node, i);
        const char *name;
        SLAB_TRY(h5_local_heap_text(&heap, h5_length(d->file, &key), &d->scratch, &name, err));
        h5_put_text(d->inspection, h5_append_object(d->inspection, d->records), "after", name);
    }
    return SLAB_OK;
}

slab_status h5_describe_old_records(slab_inspection *inspection, const h5_tree *tree,
                                    const h5_btree1_node *node, json_t *into, slab_error *err)
{
    decoder d = {
        .inspection = inspection, .file = inspection->node.file, .tree = tree, .records = into};
    if (tree->old.type == H5_GROUP_NODES) {
        slab_status status = add_names(&d, node, err);
        slab_arena_clear(&d.scratch);
        return status;
    }
    for (size_t i = 0; i < node->count; i++) {
        uint64_t position[SLAB_MAX_RANK];
        h5_chunk chunk;
        h5_chunk_key_decode(inspection->node.object, h5_btree1_record(node, i).bytes, position,
                            &chunk);
        chunk.address = h5_btree1_child(d.file, node, i);
        add_chunk(&d, position, &chunk, node->level == 0);
    }
    return SLAB_OK;
}

static void put_heap_id(decoder *d, json_t *record, slab_cursor id)
{
    char hex[2 * 16 + 1] = "";
    for (size_t i = 0; i < slab_min(id.size, sizeof hex / 2); i++)
        snprintf(hex + 2 * i, 3, "%02x", id.bytes[i]);
    h5_put_text(d->inspection, record, "heap_id", hex);
}

static slab_status put_target(decoder *d, const h5_dense_record *entry, bool is_link,
                              json_t *record, slab_error *err)
{
    if (!d->heap.heap)
        SLAB_TRY(h5_fractal_open(d->file, d->tree->heap, &d->heap, err));
    slab_cursor body;
    SLAB_TRY(h5_dense_read(&d->heap, is_link ? H5_LINK_MESSAGE : H5_ATTRIBUTE_MESSAGE, entry,
                           &d->scratch, &body, err));
    if (is_link) {
        slab_link link;
        SLAB_TRY(h5_link_parse(d->file, body, &d->scratch, &link, err));
        h5_put_link(d->inspection, record, &link);
    } else {
        h5_attribute_parts parts;
        SLAB_TRY(h5_attribute_split(body, &parts, err));
        h5_put_text(d->inspection, record, "name", parts.name);
    }
    return SLAB_OK;
}

static slab_status add_dense(decoder *d, slab_cursor bytes, slab_error *err)
{
    h5_btree2_type type = d->tree->type;
    h5_dense_record entry;
    SLAB_TRY(h5_dense_record_parse(type, bytes, &entry, err));
    json_t *record = h5_append_object(d->inspection, d->records);
    if (type == H5_LINK_NAME_RECORDS || type == H5_ATTRIBUTE_NAME_RECORDS)
        h5_put_number(d->inspection, record, "hash", entry.hash);
    if (type != H5_LINK_NAME_RECORDS)
        h5_put_number(d->inspection, record, "creation_order", entry.order);
    bool is_link = type == H5_LINK_NAME_RECORDS || type == H5_LINK_ORDER_RECORDS;
    if (!is_link)
        h5_put_number(d->inspection, record, "flags", entry.flags);
    put_heap_id(d, record, entry.id);
    if (d->heap_damage.kind != SLAB_OK)
        return SLAB_OK;
    return h5_note_damage(put_target(d, &entry, is_link, record, err), &d->heap_damage, err);
}

static slab_status add_huge(decoder *d, slab_cursor bytes, slab_error *err)
{
    h5_btree2_type type = d->tree->type;
    h5_fractal_place place = h5_huge_place(d->file, type, &bytes);
    json_t *record = h5_append_object(d->inspection, d->records);
    if (type == H5_HUGE_RECORDS || type == H5_FILTERED_HUGE_RECORDS)
        h5_put_number(d->inspection, record, "id", h5_length(d->file, &bytes));
    h5_put_number(d->inspection, record, "address", place.address);
    h5_put_number(d->inspection, record, "size", place.stored_size);
    if (type == H5_FILTERED_HUGE_RECORDS || type == H5_FILTERED_DIRECT_HUGE_RECORDS) {
        h5_put_number(d->inspection, record, "filter_mask", place.skipped);
        h5_put_number(d->inspection, record, "unfiltered_size", place.size);
    }
    return slab_cursor_status(&bytes, "B-tree record", err);
}

/* A message that only one object has so far stays in that object's header. */
static slab_status add_shared(decoder *d, slab_cursor bytes, slab_error *err)
{
    slab_inspection *inspection = d->inspection;
    json_t *record = h5_append_object(inspection, d->records);
    bool in_heap = slab_cursor_uint(&bytes, 1) == 0;
    h5_put_number(inspection, record, "hash", slab_cursor_uint(&bytes, 4));
    if (in_heap) {
        h5_put_number(inspection, record, "references", slab_cursor_uint(&bytes, 4));
        put_heap_id(d, record, slab_cursor_child(&bytes, H5_SHARED_ID_SIZE));
    } else {
        slab_cursor_take(&bytes, 1);
        h5_put_text(inspection, record, "message",
                    h5_message_name((unsigned)slab_cursor_uint(&bytes, 1)));
        h5_put_number(inspection, record, "index", slab_cursor_uint(&bytes, 2));
        h5_put_number(inspection, record, "address", h5_address(d->file, &bytes));
    }
    return slab_cursor_status(&bytes, "B-tree record", err);
}

static slab_status add_record(decoder *d, slab_cursor bytes, slab_error *err)
{
    h5_btree2_type type = d->tree->type;
    if (type <= H5_FILTERED_DIRECT_HUGE_RECORDS)
        return add_huge(d, bytes, err);
    if (type == H5_SHARED_MESSAGE_RECORDS)
        return add_shared(d, bytes, err);
    if (type < H5_CHUNK_RECORDS)
        return add_dense(d, bytes, err);
    uint64_t position[SLAB_MAX_RANK];
    h5_chunk chunk;
    h5_chunk_record_decode(&d->inspection->node, bytes.bytes, bytes.size, position, &chunk);
    add_chunk(d, position, &chunk, true);
    return SLAB_OK;
}

slab_status h5_describe_new_records(slab_inspection *inspection, const h5_tree *tree,
                                    const h5_btree2_node *node, json_t *into, slab_error *err)
{
    decoder d = {
        .inspection = inspection, .file = inspection->node.file, .tree = tree, .records = into};
    slab_status status = SLAB_OK;
    for (size_t i = 0; i < node->count && status == SLAB_OK; i++) {
        status = add_record(&d, h5_btree2_record(node, i), err);
        slab_arena_clear(&d.scratch);
    }
    if (d.heap.heap)
        h5_fractal_close(&d.heap);
    if (status != SLAB_OK || d.heap_damage.kind == SLAB_OK)
        return status;
    *err = d.heap_damage;
    return err->kind;
}
