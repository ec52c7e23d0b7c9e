/* Opening an object however damaged, and its document and chunk list. */
#include "hdf5/inspect/inspection.h"

#include "hdf5/storage/external.h"
#include "hdf5/storage/virtual/mapping.h"
#include "slab/parameter.h"

#include <stdlib.h>

static slab_status read_subject(slab_inspection *inspection, slab_error *err)
{
    slab_node *node = &inspection->node;
    slab_status status = h5_header_load(node->file, inspection->address, &inspection->header, err);
    if (status != SLAB_OK && !slab_is_transient(status))
        status = h5_header_salvage(node->file, inspection->address, &inspection->header, err);
    SLAB_TRY(status);
    const slab_object *object;
    SLAB_TRY(slab_hdf5_format.load(node, inspection->address, &object, err));
    slab_release(node->object);
    node->object = object;
    inspection->readable = true;
    return SLAB_OK;
}

slab_status h5_inspection_open(const slab_node *group, uint64_t address, slab_inspection **out,
                               slab_error *err)
{
    if (group->file->format != &slab_hdf5_format)
        return slab_fail(err, SLAB_INVALID, "only HDF5 files and their objects can be inspected");
    slab_inspection *inspection = calloc(1, sizeof *inspection);
    if (!inspection)
        return slab_no_memory(err);
    inspection->node = slab_node_copy(group);
    inspection->address = address;
    slab_status status = h5_note_damage(read_subject(inspection, err), &inspection->damage, err);
    if (status == SLAB_OK)
        status = h5_trees_find(inspection, err);
    if (status == SLAB_OK)
        *out = inspection;
    else
        slab_inspect_close(inspection);
    return status;
}

/* Finds where the last link of a path leads, without reading what is there. */
static bool find_hard_link(slab_session *session, const char *path, slab_node *group,
                           uint64_t *address)
{
    const char *slash = strrchr(path, '/');
    char *parent = slash ? strndup(path, (size_t)(slash - path)) : NULL;
    const slab_listing *listing = NULL;
    slab_error ignored; /* the caller has the error of the whole path */
    bool found = parent && slab_lookup(session, parent, group, &ignored) == SLAB_OK &&
                 group->object->kind == SLAB_GROUP &&
                 slab_node_find(group, slash + 1, &listing, &ignored) == SLAB_OK &&
                 listing->links[0].kind == SLAB_HARD_LINK;
    if (found)
        *address = listing->links[0].id;
    slab_release(listing);
    free(parent);
    return found;
}

slab_status slab_inspect_open(slab_session *session, const char *path, slab_inspection **out,
                              slab_error *err)
{
    slab_node node = {};
    uint64_t address = 0;
    slab_status status = slab_lookup(session, path, &node, err);
    if (status == SLAB_OK)
        address = node.object->id;
    if (status == SLAB_OK ||
        (!slab_is_transient(status) && find_hard_link(session, path, &node, &address)))
        status = h5_inspection_open(&node, address, out, err);
    slab_node_release(&node);
    return status;
}

void slab_inspect_close(slab_inspection *inspection)
{
    if (!inspection)
        return;
    slab_arena_clear(&inspection->arena);
    free(inspection->trees);
    slab_release(inspection->header);
    slab_node_release(&inspection->node);
    free(inspection);
}

const slab_node *slab_inspect_subject(const slab_inspection *inspection)
{
    return &inspection->node;
}

static json_t *describe_superblock(slab_inspection *inspection)
{
    const slab_file *file = inspection->node.file;
    const h5_superblock *superblock = h5_superblock_of(file);
    json_t *about = json_object();
    h5_put_number(inspection, about, "address", superblock->base);
    h5_put_number(inspection, about, "version", superblock->version);
    h5_put_number(inspection, about, "offset_size", superblock->offset_size);
    h5_put_number(inspection, about, "length_size", superblock->length_size);
    h5_put_number(inspection, about, "extension", superblock->extension);
    h5_put_number(inspection, about, "end", superblock->end);
    h5_put_number(inspection, about, "file_size", file->source.size);
    h5_put(inspection, about, "swmr_writer", json_boolean(file->source.growing));
    if (inspection->node.object->notice)
        h5_put_text(inspection, about, "error", inspection->node.object->notice);
    return about;
}

static json_t *describe_chunk_index(slab_inspection *inspection)
{
    static const char *const kinds[] = {
        [H5_INDEX_BTREE1] = "version 1 B-tree", [H5_INDEX_SINGLE] = "single chunk",
        [H5_INDEX_IMPLICIT] = "implicit",       [H5_INDEX_FIXED_ARRAY] = "fixed array",
        [H5_INDEX_BTREE2] = "version 2 B-tree", [H5_INDEX_EXTENSIBLE_ARRAY] = "extensible array",
    };
    uint64_t address;
    json_t *about = json_object();
    h5_put_text(inspection, about, "kind",
                kinds[h5_dataset_index(inspection->node.object, &address)]);
    h5_put_number(inspection, about, "address", address);
    return about;
}

static void describe_raw_files(slab_inspection *inspection, const h5_raw_files *files, json_t *into)
{
    for (const h5_raw_segment *s = files->segments; s < files->segments + files->count; s++) {
        json_t *source = h5_append_object(inspection, into);
        h5_put_file(inspection, source, s->name);
        h5_put_number(inspection, source, "address", s->offset);
        h5_put_number(inspection, source, "size",
                      s->end == H5_UNDEFINED ? H5_UNDEFINED : s->end - s->start);
    }
}

static void describe_mappings(slab_inspection *inspection, const h5_mappings *mappings,
                              json_t *into)
{
    for (const h5_mapping *m = mappings->items; m < mappings->items + mappings->count; m++) {
        json_t *source = h5_append_object(inspection, into);
        h5_put_file(inspection, source,
                    strcmp(m->file, ".") == 0 ? basename(inspection->node.file->path) : m->file);
        h5_put_text(inspection, source, "dataset", m->dataset);
    }
}

static void describe_storage(slab_inspection *inspection, json_t *into)
{
    const h5_dataset *dataset = h5_dataset_of(&inspection->node);
    if (dataset->object.chunks)
        h5_put(inspection, into, "chunk_index", describe_chunk_index(inspection));
    if (dataset->raw_files)
        describe_raw_files(inspection, dataset->raw_files,
                           h5_put_array(inspection, into, "sources"));
    if (dataset->mappings && dataset->mappings->count)
        describe_mappings(inspection, dataset->mappings, h5_put_array(inspection, into, "sources"));
}

static slab_status describe_object(slab_inspection *inspection, json_t *into, slab_error *err)
{
    const slab_object *object = inspection->node.object;
    const h5_header *header = inspection->header;
    h5_put_number(inspection, into, "address", inspection->address);
    h5_put_text(inspection, into, "kind",
                inspection->readable ? slab_kind_name(object->kind) : NULL);
    h5_put_number(inspection, into, "version", header->version ? header->version : H5_UNDEFINED);
    if (inspection->address == h5_superblock_of(inspection->node.file)->root)
        h5_put(inspection, into, "superblock", describe_superblock(inspection));
    if (object->kind == SLAB_DATASET)
        describe_storage(inspection, into);

    json_t *messages = h5_put_array(inspection, into, "messages");
    for (size_t i = 0; i < header->count; i++) {
        SLAB_TRY(slab_session_check(inspection->node.session, err));
        SLAB_TRY(h5_describe_message(inspection, &header->messages[i],
                                     h5_append_object(inspection, messages), err));
    }
    json_t *trees = h5_put_array(inspection, into, "btrees");
    for (size_t i = 0; i < inspection->tree_count; i++)
        h5_describe_tree(inspection, &inspection->trees[i], h5_append_object(inspection, trees));
    return SLAB_OK;
}

slab_status slab_inspect_object(slab_inspection *inspection, json_t **out, slab_error *err)
{
    *out = json_object();
    SLAB_TRY(describe_object(inspection, *out, err));
    if (inspection->damage.kind != SLAB_OK) {
        h5_put_text(inspection, *out, "error", inspection->damage.message);
        *err = inspection->damage;
    }
    return inspection->out_of_memory ? slab_no_memory(err) : inspection->damage.kind;
}

typedef struct {
    const slab_object *dataset;
    slab_chunk_entry_fn visit;
    void *context;
} chunk_walk;

static slab_status visit_chunk(void *context, const uint64_t *position, const h5_chunk *chunk,
                               bool *stop, slab_error *err)
{
    const chunk_walk *walk = context;
    slab_chunk_entry entry = h5_chunk_entry(walk->dataset, position, chunk);
    return walk->visit(walk->context, &entry, stop, err);
}

static slab_status parse_position(const slab_object *dataset, const char *text, uint64_t *out,
                                  slab_error *err)
{
    for (unsigned axis = 0; axis < dataset->shape.rank; axis++) {
        uint64_t offset;
        const char *after = slab_read_digits(text, &offset);
        char end = axis + 1 < dataset->shape.rank ? ',' : '\0';
        if (after == text || *after != end || offset > INT64_MAX || offset % dataset->chunks[axis])
            return slab_fail(err, SLAB_INVALID,
                             "from= takes the offset of a chunk, with commas between its axes");
        out[axis] = offset / dataset->chunks[axis];
        text = after + 1;
    }
    return SLAB_OK;
}

slab_status slab_inspect_chunks(slab_inspection *inspection, const char *from,
                                slab_chunk_entry_fn visit, void *context, slab_error *err)
{
    const slab_object *dataset = inspection->node.object;
    if (!inspection->readable) {
        *err = inspection->damage;
        return err->kind;
    }
    if (!dataset->chunks)
        return slab_fail(err, SLAB_INVALID, "this %s is not stored in chunks",
                         slab_kind_name(dataset->kind));
    uint64_t position[SLAB_MAX_RANK];
    if (from)
        SLAB_TRY(parse_position(dataset, from, position, err));
    return h5_chunks_walk(&inspection->node, from ? position : NULL, visit_chunk,
                          &(chunk_walk){dataset, visit, context}, err);
}
