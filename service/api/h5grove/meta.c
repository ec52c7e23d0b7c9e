/* /meta: an entity and, for a group, each of its children. */
#include "api/h5grove/h5grove.h"
#include "slab/json.h"

typedef struct {
    slab_chain *out;
    bool keyed_members;
} writer;

/* Leaves the JSON object open. */
static void begin_entity(slab_chain *out, const char *name, const char *kind)
{
    slab_chain_text(out, "{\"name\":");
    slab_json_string(out, name);
    slab_chain_text(out, ",\"kind\":\"");
    slab_chain_text(out, kind);
    slab_chain_text(out, "\"");
}

/* A link that was not followed, or a hard link to something unreadable. Leaves the object open. */
static void begin_link(slab_chain *out, const slab_link *link)
{
    if (link->kind != SLAB_SOFT_LINK && link->kind != SLAB_EXTERNAL_LINK) {
        begin_entity(out, link->name, "other");
        return;
    }
    begin_entity(out, link->name, link->kind == SLAB_SOFT_LINK ? "soft_link" : "external_link");
    slab_chain_text(out, ",\"target_path\":");
    slab_json_string(out, link->target);
    if (link->kind == SLAB_EXTERNAL_LINK) {
        bool may_leave_root = link->file[0] == '/' || strstr(link->file, "../");
        slab_chain_text(out, ",\"target_file\":");
        slab_json_string(out, may_leave_root ? basename(link->file) : link->file);
    }
}

static void write_dims(slab_chain *out, const char *key, bool null, const uint64_t *dims,
                       unsigned rank)
{
    slab_chain_text(out, key);
    if (null)
        slab_chain_text(out, "null");
    else
        slab_json_dims(out, dims, rank);
}

static void write_type(const writer *to, const slab_type *type)
{
    slab_chain_text(to->out, ",\"type\":");
    h5grove_write_type(to->out, type, to->keyed_members);
}

/* H5Web expects a value for each attribute listed, so those that cannot be read are left out. */
static void write_attributes(const writer *to, const slab_attributes *attributes)
{
    const char *opening = "{\"name\":";
    slab_chain_text(to->out, ",\"attributes\":[");
    for (size_t i = 0; i < attributes->count; i++) {
        const slab_attribute *attribute = &attributes->items[i];
        if (attribute->error)
            continue;
        slab_chain_text(to->out, opening);
        slab_json_string(to->out, attribute->name);
        write_dims(to->out, ",\"shape\":", attribute->null, attribute->dims, attribute->rank);
        write_type(to, attribute->type);
        slab_chain_text(to->out, "}");
        opening = ",{\"name\":";
    }
    slab_chain_text(to->out, "]");
}

static void write_storage(slab_chain *out, const slab_object *dataset)
{
    const slab_shape *shape = &dataset->shape;
    write_dims(out, ",\"shape\":", shape->null, shape->dims, shape->rank);
    write_dims(out, ",\"chunks\":", !dataset->chunks, dataset->chunks, shape->rank);
    slab_chain_text(out, ",\"filters\":");
    for (size_t i = 0; i < dataset->filter_count; i++) {
        slab_chain_text(out, i ? ",{\"id\":" : "[{\"id\":");
        slab_json_uint(out, dataset->filters[i].id);
        slab_chain_text(out, ",\"name\":");
        slab_json_string(out, dataset->filters[i].name ? dataset->filters[i].name : "");
        slab_chain_text(out, "}");
    }
    slab_chain_text(out, dataset->filter_count ? "]" : "null");
}

/* Leaves the JSON object open. Writes nothing if it fails. */
static slab_status begin_object(const writer *to, const char *name, const slab_node *node,
                                slab_error *err)
{
    static const char *const kinds[] = {
        [SLAB_GROUP] = "group", [SLAB_DATASET] = "dataset", [SLAB_DATATYPE] = "datatype"};
    const slab_attributes *attributes;
    SLAB_TRY(slab_node_attributes(node, &attributes, err));
    const slab_object *object = node->object;
    begin_entity(to->out, name, kinds[object->kind]);
    write_attributes(to, attributes);
    slab_release(attributes);
    if (object->kind != SLAB_GROUP)
        write_type(to, object->type);
    if (object->kind == SLAB_DATASET)
        write_storage(to->out, object);
    return SLAB_OK;
}

/* A child that cannot be read spoils nothing else; asking for it by its path gives the reason. */
static slab_status write_child(const writer *to, const slab_node *group, const slab_link *link,
                               slab_error *err)
{
    SLAB_TRY(slab_session_check(group->session, err));
    slab_node child = {};
    slab_status status = slab_node_follow(group, link, &child, err);
    if (status == SLAB_OK)
        status = begin_object(to, link->name, &child, err);
    slab_node_release(&child);
    if (slab_is_transient(status))
        return status;
    if (status != SLAB_OK)
        begin_link(to->out, link);
    slab_chain_text(to->out, "}");
    return SLAB_OK;
}

static slab_status write_children(const writer *to, const slab_node *group, slab_error *err)
{
    h5grove_children children;
    slab_status status = h5grove_children_open(group, &children, err);
    slab_chain_text(to->out, ",\"children\":[");
    for (size_t i = 0; status == SLAB_OK && i < children.count; i++) {
        slab_chain_text(to->out, i ? "," : "");
        status = write_child(to, group, children.links[i], err);
    }
    slab_chain_text(to->out, "]");
    h5grove_children_close(&children);
    return status;
}

slab_status h5grove_meta(const h5grove_call *call, api_reply *reply, slab_error *err)
{
    /* H5Web dropped the trailing slash in version 17, as it began to expect members in an array. */
    const writer to = {.out = &reply->body, .keyed_members = call->request->trailing_slash};
    const h5grove_entity *entity = &call->entity;
    if (entity->link) {
        begin_link(to.out, entity->link);
    } else {
        SLAB_TRY(begin_object(&to, basename(call->path), &entity->node, err));
        if (entity->node.object->kind == SLAB_GROUP)
            SLAB_TRY(write_children(&to, &entity->node, err));
    }
    slab_chain_text(to.out, "}");
    return SLAB_OK;
}
