/* HDF5 as a slab_format. An object's id is the address of its header. */
#include "hdf5/attribute.h"
#include "hdf5/dimensions.h"
#include "hdf5/group.h"
#include "hdf5/storage/storage.h"
#include "hdf5/value/reference.h"

/* Of a selection that is read ahead, to learn which files its references name. */
enum { MOST_PREVIEWED_ELEMENTS = 1 << 16, MOST_PREVIEWED_BYTES = 16 << 20 };

typedef struct {
    slab_session *session;
    slab_file *file;
    uint64_t address;
} request;

static slab_status read_committed_type(const slab_file *file, const h5_header *header,
                                       slab_object *object, slab_error *err)
{
    slab_arena *arena = slab_shared_arena(object);
    slab_cursor body;
    h5_datatype datatype;
    SLAB_TRY(h5_header_body(file, header, H5_DATATYPE_MESSAGE, arena, &body, err));
    SLAB_TRY(h5_datatype_parse(&body, h5_superblock_of(file)->offset_size, arena, &datatype, err));
    object->type = datatype.type;
    return SLAB_OK;
}

static slab_object *object_new(slab_kind kind, uint64_t address)
{
    slab_object *object = slab_shared_new(sizeof *object);
    if (object) {
        object->kind = kind;
        object->id = address;
    }
    return object;
}

/* The root is a group whatever the state of its header, so that a file in which that is damaged can
 * still be inspected and verified. It carries the warning that its file is cut short. */
static slab_status make_root(const request *wanted, void **out, slab_error *err)
{
    slab_object *object = object_new(SLAB_GROUP, wanted->address);
    if (!object)
        return slab_no_memory(err);
    slab_error flaw;
    if (h5_superblock_check_end(wanted->file, &flaw) == SLAB_OK)
        return h5_deliver(SLAB_OK, object, out);
    object->notice = slab_arena_text(slab_shared_arena(object), flaw.message);
    return h5_deliver(object->notice ? SLAB_OK : slab_no_memory(err), object, out);
}

static slab_status read_object(const request *wanted, const h5_header *header, void **out,
                               slab_error *err)
{
    slab_kind kind;
    SLAB_TRY(h5_header_kind(header, &kind, err));
    if (kind == SLAB_DATASET)
        return h5_dataset_load(wanted->session, wanted->file, header, (const slab_object **)out,
                               err);
    slab_object *object = object_new(kind, header->address);
    if (!object)
        return slab_no_memory(err);
    slab_status status =
        kind == SLAB_DATATYPE ? read_committed_type(wanted->file, header, object, err) : SLAB_OK;
    return h5_deliver(status, object, out);
}

static slab_status load_object(void *context, void **out, slab_error *err)
{
    const request *wanted = context;
    if (wanted->address == h5_superblock_of(wanted->file)->root)
        return make_root(wanted, out, err);
    const h5_header *header;
    SLAB_TRY(h5_header_load(wanted->file, wanted->address, &header, err));
    slab_status status = read_object(wanted, header, out, err);
    slab_release(header);
    return status;
}

static slab_status object_at(request wanted, const slab_object **out, slab_error *err)
{
    slab_key key = {.load = load_object, .number = wanted.address};
    SLAB_TRY(slab_cache_get(wanted.file->scope, &key, &wanted, out, err));
    return h5_dataset_refresh(wanted.session, wanted.file, out, err);
}

static slab_status root(slab_session *session, slab_file *file, const slab_object **out,
                        slab_error *err)
{
    return object_at((request){session, file, h5_superblock_of(file)->root}, out, err);
}

static slab_status load(const slab_node *group, uint64_t id, const slab_object **out,
                        slab_error *err)
{
    return object_at((request){group->session, group->file, id}, out, err);
}

static slab_status add_link(void *sink, const slab_link *link, slab_error *err)
{
    return slab_link_add(sink, link, err);
}

static slab_status links(const slab_node *group, const char *only, slab_link_sink *sink,
                         slab_error *err)
{
    const h5_header *header;
    SLAB_TRY(h5_header_load(group->file, group->object->id, &header, err));
    h5_link_walk walk = {group->session, group->file, only, add_link, sink};
    slab_status status = h5_group_walk(header, &walk, err);
    slab_release(header);
    return status;
}

static slab_status attributes(const slab_node *node, const slab_attributes **out, slab_error *err)
{
    const h5_header *header;
    SLAB_TRY(h5_header_load(node->file, node->object->id, &header, err));
    slab_status status = h5_attributes_read(node->session, node->file, header, out, err);
    slab_release(header);
    return status;
}

/* Opens the files that the selection's references name, which only reading it can tell. */
static slab_status preview(const slab_node *dataset, const slab_selection *selection,
                           slab_read_options options, slab_error *err)
{
    options.most_bytes = MOST_PREVIEWED_BYTES;
    slab_status status = selection->count > MOST_PREVIEWED_ELEMENTS ? SLAB_OVERSIZE : SLAB_OK;
    for (size_t i = 0; status == SLAB_OK && selection->count && i < selection->row_count; i++) {
        slab_box box;
        slab_chain values = {};
        slab_selection_box(selection, i, &box);
        if (slab_box_count(&box))
            status = h5_dataset_read(dataset, &box, &options, &values, err);
        slab_chain_clear(&values);
    }
    if (status != SLAB_OVERSIZE)
        return status;
    slab_session_doubt(dataset->session);
    return SLAB_OK;
}

static slab_status prepare(const slab_node *dataset, const slab_selection *selection,
                           const slab_read_options *options, slab_error *err)
{
    if (options->join != SLAB_JOIN_AUTO)
        return slab_fail(err, SLAB_INVALID, "join= is for RecordIO files; leave it out");
    SLAB_TRY(h5_dataset_prepare(dataset, selection, options, err));
    return h5_type_may_name_files(dataset->object->type)
               ? preview(dataset, selection, *options, err)
               : SLAB_OK;
}

const slab_format slab_hdf5_format = {
    .name = "hdf5",
    .probe = h5_superblock_probe,
    .open = h5_superblock_open,
    .root = root,
    .load = load,
    .links = links,
    .prepare = prepare,
    .read = h5_dataset_read,
    .attributes = attributes,
    .dimensions = h5_dimensions_read,
    .extent = h5_dataset_extent,
    .place = h5_dataset_place,
    .vacant = h5_dataset_vacant,
    .grain = h5_dataset_grain,
    .stored_chunk = h5_dataset_stored_chunk,
};
