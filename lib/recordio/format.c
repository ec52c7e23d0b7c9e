/* A RecordIO file as a group of datasets with one row per record. */
#include "recordio/column.h"

#include <stdlib.h>

/* Listings are cached by their group's id, and whether a file shows images depends on its index,
 * so the root has one id for each listing. */
enum { PLAIN_ROOT = SLAB_COLUMN_COUNT, IMAGE_ROOT };

static const char *const column_names[SLAB_COLUMN_COUNT] = {
    [SLAB_RECORDS] = "records", [SLAB_SIZES] = "sizes", [SLAB_KEYS] = "keys",
    [SLAB_LABELS] = "labels",   [SLAB_IDS] = "ids",     [SLAB_IMAGES] = "images",
};

static const slab_type bytes_type = {.kind = SLAB_OPAQUE};
static const slab_type text_type = {.kind = SLAB_STRING, .stored.utf8 = true};

typedef struct {
    slab_record_object base;
    slab_type label_list;
    uint64_t maxshape[2];
} record_object;

static void destroy_object(void *value)
{
    slab_release(((slab_record_object *)value)->table);
    free(value);
}

static record_object *new_object(slab_record_table *table, slab_kind kind, uint64_t id)
{
    record_object *made = malloc(sizeof *made);
    if (!made)
        return NULL;
    *made = (record_object){.base.object = {.kind = kind,
                                            .id = id,
                                            .notice = table->notice[0] ? table->notice : NULL,
                                            .index_version = table->index_version},
                            .base.table = slab_retain(table)};
    slab_ref_init(&made->base.object.ref, sizeof *made, destroy_object);
    return made;
}

static slab_status load_root(slab_session *session, slab_file *file, const slab_object **out,
                             slab_error *err)
{
    slab_record_table *table;
    SLAB_TRY(slab_record_table_get(session, file, &table, err));
    record_object *root =
        new_object(table, SLAB_GROUP, table->has_images ? IMAGE_ROOT : PLAIN_ROOT);
    slab_release(table);
    if (!root)
        return slab_no_memory(err);
    *out = &root->base.object;
    return SLAB_OK;
}

static const slab_type *column_type(const slab_record_table *table, uint64_t column)
{
    if (column == SLAB_RECORDS || column == SLAB_IMAGES)
        return &bytes_type;
    if (column == SLAB_LABELS)
        return slab_number_type(SLAB_F32);
    if (column == SLAB_KEYS && table->index.keys == SLAB_TEXT_KEYS)
        return &text_type;
    bool is_signed = column == SLAB_KEYS && table->index.keys == SLAB_SIGNED_KEYS;
    return slab_number_type(is_signed ? SLAB_I64 : SLAB_U64);
}

static slab_status load_column(const slab_node *group, uint64_t id, const slab_object **out,
                               slab_error *err)
{
    slab_record_table *table = slab_node_table(group);
    uint64_t width = 1;
    if (id == SLAB_LABELS)
        SLAB_TRY(slab_label_width(group, &width, err));
    record_object *made = new_object(table, SLAB_DATASET, id);
    if (!made)
        return slab_no_memory(err);

    slab_object *dataset = &made->base.object;
    dataset->type = column_type(table, id);
    dataset->layout = "records";
    dataset->cut_short = table->damaged;
    dataset->shape.dims[dataset->shape.rank++] = table->rows;
    dataset->maxshape = made->maxshape;
    made->maxshape[0] = SLAB_UNLIMITED;
    if (width == SLAB_UNLIMITED) {
        made->label_list = (slab_type){.kind = SLAB_SEQUENCE, .base = dataset->type};
        dataset->type = &made->label_list;
    } else if (width > 1) {
        dataset->shape.dims[dataset->shape.rank++] = made->maxshape[1] = width;
    }
    *out = dataset;
    return SLAB_OK;
}

static slab_status list_columns(const slab_node *group, const char *only, slab_link_sink *sink,
                                slab_error *err)
{
    unsigned count = group->object->id == IMAGE_ROOT ? SLAB_COLUMN_COUNT : SLAB_LABELS;
    for (unsigned id = 0; id < count; id++) {
        slab_link link = {.name = column_names[id], .kind = SLAB_HARD_LINK, .id = id};
        if (!only || strcmp(only, link.name) == 0)
            SLAB_TRY(slab_link_add(sink, &link, err));
    }
    return SLAB_OK;
}

/* Rows that the index puts past the end of the file come last. Refusing them now gives a client
 * the error, where a reply that has begun could only break off. */
static slab_status refuse_absent_rows(const slab_node *dataset, const slab_selection *selection,
                                      const slab_read_options *options, slab_error *err)
{
    slab_record_table *table = slab_node_table(dataset);
    if (table->rows == 0 || slab_row_offset(table, table->rows - 1) < table->file_size)
        return SLAB_OK;
    slab_window window = {.source = &dataset->file->source};
    slab_status status = SLAB_OK;
    for (size_t i = 0; status == SLAB_OK && i < selection->row_count; i++) {
        const slab_slice *rows = selection->rows ? &selection->rows[i] : &selection->box.axes[0];
        uint64_t last = rows->start + (rows->count - 1) * rows->step;
        slab_frame frame;
        if (rows->count && slab_row_offset(table, last) >= table->file_size)
            status = slab_row_frame(table, &window, last, options->join, &frame, err);
    }
    slab_window_clear(&window);
    return status;
}

static slab_status prepare(const slab_node *dataset, const slab_selection *selection,
                           const slab_read_options *options, slab_error *err)
{
    if (options->fill_missing)
        return slab_fail(err, SLAB_INVALID, "missing= is for HDF5 files; leave it out");
    return refuse_absent_rows(dataset, selection, options, err);
}

static slab_status find_part(const slab_node *dataset, uint64_t index, uint64_t parts,
                             uint64_t *first, uint64_t *end, slab_error *err)
{
    const slab_record_table *table = slab_node_table(dataset);
    uint64_t boundary = slab_part_boundary(table->file_size, index + 1, parts);
    if (table->damaged && boundary > table->offsets[table->rows])
        return slab_fail(err, SLAB_CORRUPT, "%s", table->notice);
    *first = slab_rows_before(table, slab_part_boundary(table->file_size, index, parts));
    *end = index + 1 == parts ? table->rows : slab_rows_before(table, boundary);
    return SLAB_OK;
}

static slab_status find_key(const slab_node *dataset, const char *key, uint64_t *row,
                            slab_error *err)
{
    slab_record_table *table = slab_node_table(dataset);
    if (table->offsets) {
        if (slab_key_number(SLAB_UNSIGNED_KEYS, key, strlen(key), row) && *row < table->rows)
            return SLAB_OK;
        if (table->damaged)
            return slab_fail(err, SLAB_CORRUPT, "key '%s': %s", key, table->notice);
        return slab_fail(err, SLAB_NOT_FOUND,
                         "no record has the key '%s'; without an index, keys are row numbers", key);
    }
    const slab_index_entry *entry;
    SLAB_TRY(slab_index_find(&table->index, key, &entry, err));
    if (!entry)
        return slab_fail(err, SLAB_NOT_FOUND, "no record has the key '%s'; `keys` lists them", key);
    *row = slab_rows_before(table, entry->offset);
    if (*row == table->rows)
        return slab_fail(err, SLAB_CORRUPT, "key '%s': %s", key, table->notice);
    return SLAB_OK;
}

const slab_format slab_recordio_format = {
    .name = "recordio",
    .default_dataset = "records",
    .probe = slab_frame_probe,
    .open = slab_record_file_open,
    .root = load_root,
    .load = load_column,
    .links = list_columns,
    .prepare = prepare,
    .read = slab_column_read,
    .extent = slab_column_extent,
    .place = slab_column_place,
    .part = find_part,
    .key = find_key,
    .intact = slab_record_file_intact,
    .media_type = slab_column_media_type,
};
