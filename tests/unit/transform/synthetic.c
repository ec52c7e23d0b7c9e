#include "synthetic.h"

#include "base/checked.h"

static synthetic *owner(const slab_node *node)
{
    return node->file->state;
}

static uint64_t stored_rows(const synthetic *data)
{
    return data->object.shape.dims[0] - data->vacant_rows;
}

static void note_visits(synthetic *data, const slab_box *box, unsigned axis, uint64_t chunk)
{
    if (axis == box->rank) {
        data->chunk_visits[chunk]++;
        return;
    }
    const slab_slice *slice = &box->axes[axis];
    uint64_t width = data->object.chunks[axis], last = UINT64_MAX;
    chunk *= slab_divide_up(data->object.shape.dims[axis], width);
    for (uint64_t i = 0; i < slice->count; i++) {
        uint64_t position = (slice->start + i * slice->step) / width;
        if (position != last)
            note_visits(data, box, axis + 1, chunk + position);
        last = position;
    }
}

static void copy_out(const synthetic *data, const slab_box *box, unsigned axis, uint64_t element,
                     bool stored, slab_chain *into)
{
    size_t size = data->object.type->size;
    if (axis == box->rank) {
        slab_chain_write(into, stored ? data->bytes + element * size : data->object.fill, size);
        return;
    }
    for (uint64_t i = 0; i < box->axes[axis].count; i++) {
        uint64_t index = box->axes[axis].start + i * box->axes[axis].step;
        copy_out(data, box, axis + 1, element * data->object.shape.dims[axis] + index,
                 axis ? stored : index < stored_rows(data), into);
    }
}

static slab_status read_box(const slab_node *dataset, const slab_box *box,
                            const slab_read_options *, slab_chain *into, slab_error *err)
{
    synthetic *data = owner(dataset);
    if (++data->reads == data->failing_read)
        return slab_fail(err, SLAB_IO, "the disk failed");
    data->elements_read += slab_box_count(box);
    if (data->chunk_visits)
        note_visits(data, box, 0, 0);
    copy_out(data, box, 0, 0, true, into);
    return slab_chain_status(into, err);
}

static slab_status vacant(const slab_node *dataset, const slab_box *box, bool *out, slab_error *)
{
    *out = box->axes[0].start >= stored_rows(owner(dataset));
    return SLAB_OK;
}

static slab_status root(slab_session *, slab_file *, const slab_object **out, slab_error *err)
{
    slab_object *group = slab_shared_new(sizeof *group);
    if (!group)
        return slab_no_memory(err);
    group->kind = SLAB_GROUP;
    *out = group;
    return SLAB_OK;
}

static slab_status attributes(const slab_node *node, const slab_attributes **out, slab_error *err)
{
    slab_attributes *list = slab_shared_new(sizeof *list);
    if (!list)
        return slab_no_memory(err);
    bool of_root = node->object->kind == SLAB_GROUP;
    list->items = of_root ? owner(node)->root_attributes : owner(node)->attributes;
    while (list->count < (of_root ? 1 : MOST_ATTRIBUTES) && list->items[list->count].name)
        list->count++;
    *out = list;
    return SLAB_OK;
}

static void keep(void *)
{
}

void synthetic_open(synthetic *data, unsigned threads)
{
    static const slab_format format = {.name = "synthetic",
                                       .root = root,
                                       .read = read_box,
                                       .attributes = attributes,
                                       .vacant = vacant};
    slab_error err;
    data->pool = NULL;
    if (threads > 1)
        assert_ok(slab_pool_new(threads, 0, &data->pool, &err));
    slab_options options = slab_default_options();
    options.pool = data->pool;
    assert_ok(slab_catalog_open(FIXTURES, &options, &data->catalog, &err));
    data->cache = slab_cache_new(options.cache_bytes);
    assert_non_null(data->cache);
    data->file = (slab_file){.path = "synthetic", .format = &format, .state = data};
    data->file.scope = slab_scope_new(data->cache);
    data->object.kind = SLAB_DATASET;
    data->object.id = 1;
    slab_ref_init(&data->file.ref, 0, keep);
    slab_ref_init(&data->object.ref, 0, keep);
}

void synthetic_close(synthetic *data)
{
    slab_chain_clear(&data->reply);
    slab_scope_free(data->file.scope);
    slab_cache_free(data->cache);
    slab_catalog_close(data->catalog);
    slab_pool_free(data->pool);
}

slab_status synthetic_read(synthetic *data, const slab_query *query, slab_error *err)
{
    slab_node node = {slab_session_new(data->catalog), &data->file, &data->object};
    assert_non_null(node.session);
    data->file.options = slab_session_options(node.session);
    slab_chain_clear(&data->reply);
    slab_status status = slab_read(&node, query, &data->reply, err);
    slab_session_free(node.session);
    return status;
}

const char *synthetic_text(synthetic *data, const slab_query *query)
{
    slab_error err;
    assert_ok(synthetic_read(data, query, &err));
    return test_text(&data->reply);
}

#define EACH_NUMBER(DO)                                                                            \
    DO(SLAB_I8, int8_t);                                                                           \
    DO(SLAB_U8, uint8_t);                                                                          \
    DO(SLAB_I16, int16_t);                                                                         \
    DO(SLAB_U16, uint16_t);                                                                        \
    DO(SLAB_I32, int32_t);                                                                         \
    DO(SLAB_U32, uint32_t);                                                                        \
    DO(SLAB_I64, int64_t);                                                                         \
    DO(SLAB_U64, uint64_t);                                                                        \
    DO(SLAB_F32, float);                                                                           \
    DO(SLAB_F64, double)

#define STORE(name, type)                                                                          \
    if (number == (name))                                                                          \
    memcpy(to, &(type){(type)value}, sizeof(type))

#define LOAD(name, type)                                                                           \
    if (number == (name))                                                                          \
    value = *(type *)memcpy(&(type){}, from, sizeof(type))

void number_store(slab_number number, long double value, uint8_t *to)
{
    EACH_NUMBER(STORE);
}

long double number_load(slab_number number, const uint8_t *from)
{
    long double value = 0;
    EACH_NUMBER(LOAD);
    return value;
}
