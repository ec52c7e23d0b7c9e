#include "hdf5/dense.h"

#include "hdf5/shared.h"

enum { TRACKS_ORDER = 0x01, INDEXES_ORDER = 0x02 };

#define ATTRIBUTE_ID_SIZE 8

slab_status h5_dense_parse(const slab_file *file, const h5_message *info, h5_dense *out,
                           slab_error *err)
{
    bool links = info->type == H5_LINK_INFO_MESSAGE;
    const char *what = links ? "link info message" : "attribute info message";
    slab_cursor c = info->body;
    SLAB_TRY(h5_version(&c, what, 0, 0, NULL, err));
    uint64_t flags = slab_cursor_uint(&c, 1);
    if (flags & TRACKS_ORDER)
        slab_cursor_take(&c, links ? 8 : 2); /* the highest so far */
    out->name_type = links ? H5_LINK_NAME_RECORDS : H5_ATTRIBUTE_NAME_RECORDS;
    out->order_type = links ? H5_LINK_ORDER_RECORDS : H5_ATTRIBUTE_ORDER_RECORDS;
    out->heap = h5_address(file, &c);
    out->name_index = h5_address(file, &c);
    out->order_index = flags & INDEXES_ORDER ? h5_address(file, &c) : H5_UNDEFINED;
    return slab_cursor_status(&c, what, err);
}

slab_status h5_dense_record_parse(h5_btree2_type type, slab_cursor record, h5_dense_record *out,
                                  slab_error *err)
{
    *out = (h5_dense_record){};
    if (type == H5_LINK_NAME_RECORDS || type == H5_LINK_ORDER_RECORDS) {
        if (type == H5_LINK_NAME_RECORDS)
            out->hash = (uint32_t)slab_cursor_uint(&record, 4);
        else
            out->order = slab_cursor_uint(&record, 8);
        out->id = slab_cursor_child(&record, slab_cursor_left(&record));
    } else {
        out->id = slab_cursor_child(&record, ATTRIBUTE_ID_SIZE);
        out->flags = (unsigned)slab_cursor_uint(&record, 1);
        out->order = slab_cursor_uint(&record, 4);
        if (type == H5_ATTRIBUTE_NAME_RECORDS)
            out->hash = (uint32_t)slab_cursor_uint(&record, 4);
    }
    return slab_cursor_status(&record, "B-tree record", err);
}

slab_status h5_dense_read(h5_fractal_reader *reader, h5_message_type type,
                          const h5_dense_record *record, slab_arena *arena, slab_cursor *out,
                          slab_error *err)
{
    if (record->flags & H5_MESSAGE_SHARED)
        return h5_shared_read(reader->file, type, record->id, arena, out, err);
    return h5_fractal_read(reader, record->id, arena, out, err);
}

typedef struct {
    const h5_message_walk *walk;
    h5_btree2_type type;
    uint32_t hash; /* of the name that is sought */
    h5_fractal_reader reader;
} index_walk;

static int locate_hash(void *context, slab_cursor bytes)
{
    const index_walk *index = context;
    h5_dense_record record;
    slab_error ignored; /* the visit will report it */
    if (h5_dense_record_parse(index->type, bytes, &record, &ignored) != SLAB_OK)
        return 0;
    return (record.hash > index->hash) - (record.hash < index->hash);
}

static slab_status visit_record(void *context, slab_cursor bytes, slab_error *err)
{
    index_walk *index = context;
    const h5_message_walk *walk = index->walk;
    h5_dense_record record;
    SLAB_TRY(h5_dense_record_parse(index->type, bytes, &record, err));
    h5_message message = {.type = walk->type};
    slab_arena scratch = {};
    slab_status status =
        h5_dense_read(&index->reader, walk->type, &record, &scratch, &message.body, err);
    if (status == SLAB_OK)
        status = walk->visit(walk->context, &message, &scratch, err);
    slab_arena_clear(&scratch);
    return status;
}

static slab_status walk_index(const h5_dense *dense, const h5_message_walk *walk, slab_error *err)
{
    index_walk index = {
        .walk = walk,
        .type = dense->name_type,
        .hash = walk->name ? h5_checksum(walk->name, strlen(walk->name)) : 0,
    };
    h5_walk records = {.locate = walk->name ? locate_hash : NULL,
                       .visit = visit_record,
                       .context = &index,
                       .session = walk->session};
    SLAB_TRY(h5_fractal_open(walk->file, dense->heap, &index.reader, err));
    slab_status status =
        h5_btree2_walk_at(walk->file, dense->name_index, index.type, &records, err);
    h5_fractal_close(&index.reader);
    return status;
}

static slab_status walk_header(const h5_header *header, const h5_message_walk *walk,
                               slab_error *err)
{
    for (size_t i = 0; i < header->count; i++) {
        if (header->messages[i].type != walk->type)
            continue;
        SLAB_TRY(slab_session_check(walk->session, err));
        slab_arena scratch = {};
        slab_status status = walk->visit(walk->context, &header->messages[i], &scratch, err);
        slab_arena_clear(&scratch);
        SLAB_TRY(status);
    }
    return SLAB_OK;
}

slab_status h5_messages_walk(const h5_header *header, const h5_message_walk *walk, slab_error *err)
{
    const h5_message *info = h5_header_find(
        header, walk->type == H5_LINK_MESSAGE ? H5_LINK_INFO_MESSAGE : H5_ATTRIBUTE_INFO_MESSAGE);
    h5_dense dense = {.heap = H5_UNDEFINED};
    if (info)
        SLAB_TRY(h5_dense_parse(walk->file, info, &dense, err));
    return dense.heap == H5_UNDEFINED ? walk_header(header, walk, err)
                                      : walk_index(&dense, walk, err);
}
