#include "recordio/column.h"

#include "base/checked.h"
#include "recordio/image.h"
#include "slab/effort.h"

#include <inttypes.h>
#include <math.h>

enum {
    /* Every record has its labels counted if there are this few, or they are this small in all.
     * Otherwise counting would take as long as the scan that an index is there to spare. */
    SURVEYED_ROWS = 1 << 16,
    SURVEYED_BYTES = 1 << 30,
    SAMPLED_ROWS = 4096, /* at each end, where writers put records of other kinds, and between */
    /* A read is shared among threads in pieces of at least this many rows or bytes. */
    PIECE_ROWS = 4096,
    PIECE_BYTES = 1 << 20,
    MOST_PIECES = 16,
    ANNOUNCED_ROWS = 1024,
    HEADER_BYTES = 256, /* what the window first reads of a record */
    NANOSECONDS_PER_ROW = 20,
    BYTES_PER_NANOSECOND = 4,
};

/* One thread's way through the rows, and what it found at the last one. */
typedef struct {
    const slab_node *node;
    slab_record_table *table;
    slab_join join;
    slab_window window;
    uint64_t row;
    slab_frame frame;
    slab_image_record image;
} row_walker;

static row_walker start_walk(const slab_node *node, slab_join join)
{
    return (row_walker){.node = node,
                        .table = slab_node_table(node),
                        .join = join,
                        .window.source = &node->file->source};
}

static slab_status visit(row_walker *walker, uint64_t row, slab_column column, slab_error *err)
{
    walker->row = row;
    if (column == SLAB_KEYS)
        return SLAB_OK;
    SLAB_TRY(
        slab_row_frame(walker->table, &walker->window, row, walker->join, &walker->frame, err));
    if (column < SLAB_LABELS)
        return SLAB_OK;
    return slab_image_record_read(&walker->window, &walker->frame, &walker->image, err);
}

/* The row of sample `index`, of 3 * SAMPLED_ROWS. */
static uint64_t sampled_row(uint64_t index, uint64_t rows)
{
    uint64_t step = index / 3;
    if (index % 3 == 2)
        return slab_fraction(step, rows, SAMPLED_ROWS);
    return index % 3 ? rows - 1 - step : step;
}

/* Records that cannot be read, or have no header, have no say. */
static slab_status survey_labels(row_walker *walker, uint64_t *out, slab_error *err)
{
    const slab_record_table *table = walker->table;
    bool all = table->rows <= SURVEYED_ROWS || table->file_size <= SURVEYED_BYTES;
    uint64_t samples = all ? table->rows : 3 * SAMPLED_ROWS, width = 0;
    SLAB_TRY(slab_effort_expect(samples * NANOSECONDS_PER_ROW, err));
    for (uint64_t i = 0; i < samples && width != SLAB_UNLIMITED; i++) {
        SLAB_TRY(slab_row_check(walker->node->session, i, err));
        uint64_t row = all ? i : sampled_row(i, table->rows);
        slab_status status = visit(walker, row, SLAB_LABELS, err);
        if (slab_is_transient(status))
            return status;
        uint64_t count = status == SLAB_OK ? walker->image.label_count : 0;
        if (count && count != width)
            width = width ? SLAB_UNLIMITED : count;
    }
    *out = slab_max(width, 1);
    return SLAB_OK;
}

slab_status slab_label_width(const slab_node *node, uint64_t *out, slab_error *err)
{
    row_walker walker = start_walk(node, SLAB_JOIN_AUTO);
    if ((*out = walker.table->label_width))
        return SLAB_OK;
    slab_status status = survey_labels(&walker, out, err);
    if (status == SLAB_OK)
        walker.table->label_width = *out;
    slab_window_clear(&walker.window);
    return status;
}

static slab_status append_payload(row_walker *walker, uint64_t skip, uint64_t size, slab_chain *out,
                                  slab_error *err)
{
    if (size == 0)
        return SLAB_OK;
    uint8_t *to = slab_chain_reserve(out, size);
    if (!to)
        return slab_no_memory(err);
    SLAB_TRY(slab_frame_copy(&walker->window, &walker->frame, skip, to, size, err));
    slab_chain_commit(out, size);
    return SLAB_OK;
}

static slab_status append_counted(row_walker *walker, uint64_t skip, uint64_t size, slab_chain *out,
                                  slab_error *err)
{
    uint64_t limit = slab_min(walker->node->file->options->limits.chunk_bytes, UINT32_MAX);
    if (size > limit)
        return slab_fail(err, SLAB_LIMIT,
                         "row %" PRIu64 " has %" PRIu64 " bytes, over the limit of %" PRIu64
                         " for one element",
                         walker->row, size, limit);
    slab_chain_write(out, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    return append_payload(walker, skip, size, out, err);
}

static void append_key(const slab_record_table *table, uint64_t row, slab_chain *out)
{
    if (table->offsets || table->index.keys != SLAB_TEXT_KEYS) {
        uint64_t key = table->offsets ? row : table->index.entries[row].key.number;
        slab_chain_write(out, &key, sizeof key);
        return;
    }
    const char *text = table->index.entries[row].key.text;
    uint32_t size = (uint32_t)strlen(text);
    slab_chain_write(out, &size, sizeof size);
    slab_chain_write(out, text, size);
}

static slab_status append_labels(row_walker *walker, const slab_box *box, slab_chain *out,
                                 slab_error *err)
{
    uint64_t width = walker->table->label_width;
    uint64_t at = walker->image.labels_at, count = walker->image.label_count;
    if (width == SLAB_UNLIMITED)
        return append_counted(walker, at, count * sizeof(float), out, err);
    if (count && count != width)
        return slab_fail(err, SLAB_UNSUPPORTED,
                         "row %" PRIu64 " has %" PRIu64 " labels, where a sample of this large "
                         "file showed %" PRIu64 " each; take them from its header in `records`",
                         walker->row, count, width);

    slab_slice wanted = box->rank > 1 ? box->axes[1] : (slab_slice){0, 1, 1};
    if (count == 0) {
        for (uint64_t i = 0; i < wanted.count; i++)
            slab_chain_write(out, &(float){NAN}, sizeof(float));
        return SLAB_OK;
    }
    size_t span = (wanted.count - 1) * wanted.step * sizeof(float) + sizeof(float);
    uint8_t *to = slab_chain_reserve(out, span);
    if (!to)
        return slab_no_memory(err);
    at += wanted.start * sizeof(float);
    SLAB_TRY(slab_frame_copy(&walker->window, &walker->frame, at, to, span, err));
    for (uint64_t i = 1; wanted.step > 1 && i < wanted.count; i++)
        memcpy(to + i * sizeof(float), to + i * wanted.step * sizeof(float), sizeof(float));
    slab_chain_commit(out, wanted.count * sizeof(float));
    return SLAB_OK;
}

static slab_status append_row(row_walker *walker, uint64_t row, const slab_box *box,
                              slab_chain *out, slab_error *err)
{
    slab_column column = (slab_column)walker->node->object->id;
    SLAB_TRY(visit(walker, row, column, err));
    switch (column) {
    case SLAB_RECORDS:
        return append_counted(walker, 0, walker->frame.size, out, err);
    case SLAB_IMAGES:
        return append_counted(walker, walker->image.image_at, walker->image.image_size, out, err);
    case SLAB_LABELS:
        return append_labels(walker, box, out, err);
    case SLAB_KEYS:
        append_key(walker->table, row, out);
        return SLAB_OK;
    default:
        slab_chain_write(out, column == SLAB_IDS ? &walker->image.id : &walker->frame.size,
                         sizeof(uint64_t));
        return SLAB_OK;
    }
}

/* The bytes from the start of one row to the start of another. */
static uint64_t distance(const slab_record_table *table, uint64_t first, uint64_t end)
{
    return slab_min(slab_row_offset(table, end), table->file_size) -
           slab_min(slab_row_offset(table, first), table->file_size);
}

/* What a dataset reads of one record. */
static slab_range range_of_row(const slab_node *dataset, uint64_t row)
{
    const slab_record_table *table = slab_node_table(dataset);
    uint64_t column = dataset->object->id, size = distance(table, row, row + 1);
    if (column != SLAB_RECORDS && column != SLAB_IMAGES)
        size = column == SLAB_KEYS ? 0 : slab_min(size, HEADER_BYTES);
    return (slab_range){slab_row_offset(table, row), size};
}

slab_range slab_column_place(const slab_node *dataset, const slab_box *box)
{
    return range_of_row(dataset, box->axes[0].start);
}

typedef struct {
    const slab_node *dataset;
    const slab_box *box;
    slab_join join;
    size_t piece_count;
    slab_chain pieces[MOST_PIECES];
} column_read;

static slab_range range_of(const void *context, uint64_t index)
{
    const column_read *read = context;
    return range_of_row(read->dataset, read->box->axes[0].start + index * read->box->axes[0].step);
}

static slab_status read_piece(void *context, size_t piece, slab_error *err)
{
    column_read *read = context;
    const slab_slice *rows = &read->box->axes[0];
    row_walker walker = start_walk(read->dataset, read->join);
    slab_chain out = {};
    slab_status status = SLAB_OK;
    uint64_t first = slab_fraction(piece, rows->count, read->piece_count);
    uint64_t end = slab_fraction(piece + 1, rows->count, read->piece_count);
    for (uint64_t i = first; status == SLAB_OK && i < end; i++) {
        if ((i - first) % ANNOUNCED_ROWS == 0)
            slab_source_announce(walker.window.source, i, slab_min(i + ANNOUNCED_ROWS, end),
                                 range_of, read);
        status = slab_row_check(read->dataset->session, i, err);
        if (status == SLAB_OK)
            status = append_row(&walker, rows->start + i * rows->step, read->box, &out, err);
    }
    slab_window_clear(&walker.window);
    read->pieces[piece] = out;
    return status;
}

/* About the most that variable-size values can need, told from the table alone. */
static uint64_t variable_bytes(const slab_node *dataset, const slab_slice *rows)
{
    const slab_record_table *table = slab_node_table(dataset);
    if (dataset->object->type->size)
        return 0;
    bool keys = dataset->object->id == SLAB_KEYS;
    if (rows->step == 1 && !keys)
        return distance(table, rows->start, rows->start + rows->count);
    uint64_t bytes = 0;
    for (uint64_t i = 0, row = rows->start; i < rows->count; i++, row += rows->step)
        bytes += keys ? sizeof(uint32_t) + strlen(table->index.entries[row].key.text)
                      : distance(table, row, row + 1);
    return bytes;
}

slab_status slab_column_read(const slab_node *dataset, const slab_box *box,
                             const slab_read_options *options, slab_chain *into, slab_error *err)
{
    uint64_t rows = box->axes[0].count, bytes = variable_bytes(dataset, &box->axes[0]);
    if (options->most_bytes && bytes > options->most_bytes && rows > 1)
        return slab_fail(err, SLAB_OVERSIZE, "these records are too large for one batch");
    SLAB_TRY(slab_effort_expect(rows * NANOSECONDS_PER_ROW + bytes / BYTES_PER_NANOSECOND, err));

    uint64_t worthwhile = slab_min(rows, slab_max(rows / PIECE_ROWS, bytes / PIECE_BYTES));
    column_read read = {.dataset = dataset,
                        .box = box,
                        .join = options->join,
                        .piece_count = slab_max(1, slab_min(worthwhile, MOST_PIECES))};
    slab_status status =
        slab_parallel(dataset->file->options->pool, read.piece_count, read_piece, &read, err);
    for (size_t i = 0; i < read.piece_count; i++) {
        if (status == SLAB_OK)
            slab_chain_move(into, &read.pieces[i]);
        slab_chain_clear(&read.pieces[i]);
    }
    return status == SLAB_OK ? slab_chain_status(into, err) : status;
}

static slab_status bare_extent(row_walker *walker, uint64_t row, slab_extent *out, slab_error *err)
{
    slab_column column = (slab_column)walker->node->object->id;
    SLAB_TRY(visit(walker, row, column, err));
    uint64_t size = column == SLAB_IMAGES ? walker->image.image_size : walker->frame.size;
    uint64_t offset = walker->frame.offset + SLAB_PART_HEADER_SIZE + walker->image.image_at;
    if (size && !walker->frame.split)
        *out = (slab_extent){slab_retain(walker->node->file), offset, size};
    return SLAB_OK;
}

/* Whether each of these rows is a record that dmlc reads as we do, with the next row right
 * behind it. An index may skip records or be wrong, so each row is looked at once. */
static slab_status rows_abut(row_walker *walker, uint64_t first, uint64_t end, bool *out,
                             slab_error *err)
{
    slab_record_table *table = walker->table;
    *out = !table->has_plain_splits;
    for (uint64_t row = first; !table->offsets && *out && row < end; row++) {
        uint64_t known = table->abutting[row / 64], bit = (uint64_t)1 << row % 64;
        if (known == UINT64_MAX)
            row |= 63;
        if (known & bit)
            continue;
        SLAB_TRY(slab_row_check(walker->node->session, row, err));
        SLAB_TRY(visit(walker, row, SLAB_RECORDS, err));
        *out = !walker->frame.plain && walker->frame.end == slab_row_offset(table, row + 1);
        if (*out)
            table->abutting[row / 64] |= bit;
    }
    return SLAB_OK;
}

static slab_status framed_extent(row_walker *walker, const slab_slice *rows, slab_extent *out,
                                 slab_error *err)
{
    uint64_t last = rows->start + rows->count - 1;
    bool abut;
    SLAB_TRY(rows_abut(walker, rows->start, last, &abut, err));
    if (!abut)
        return SLAB_OK;
    if (walker->table->offsets && rows->count > 1) /* an extended scan took this row on trust */
        SLAB_TRY(visit(walker, rows->start, SLAB_RECORDS, err));
    SLAB_TRY(visit(walker, last, SLAB_RECORDS, err));
    uint64_t offset = slab_row_offset(walker->table, rows->start);
    if (!walker->frame.plain)
        *out = (slab_extent){slab_retain(walker->node->file), offset, walker->frame.end - offset};
    return SLAB_OK;
}

slab_status slab_column_extent(const slab_node *dataset, const slab_box *box, slab_extent_form form,
                               const slab_read_options *options, slab_extent *out, slab_error *err)
{
    const slab_slice *rows = &box->axes[0];
    uint64_t column = dataset->object->id;
    row_walker walker = start_walk(dataset, SLAB_JOIN_AUTO);
    slab_status status = SLAB_OK;
    if (form == SLAB_AS_BARE && (column == SLAB_RECORDS || column == SLAB_IMAGES))
        status = bare_extent(&walker, rows->start, out, err);
    else if (form == SLAB_AS_RECORDIO && column == SLAB_RECORDS &&
             (rows->step == 1 || rows->count == 1) && options->join != SLAB_JOIN_PLAIN)
        status = framed_extent(&walker, rows, out, err);
    slab_window_clear(&walker.window);
    return status;
}

slab_status slab_column_media_type(const slab_node *dataset, uint64_t row, const char **out,
                                   slab_error *err)
{
    if (dataset->object->id != SLAB_IMAGES)
        return SLAB_OK;
    row_walker walker = start_walk(dataset, SLAB_JOIN_AUTO);
    slab_status status = visit(&walker, row, SLAB_IMAGES, err);
    if (status == SLAB_OK && walker.image.media_type)
        *out = walker.image.media_type;
    slab_window_clear(&walker.window);
    return status;
}
