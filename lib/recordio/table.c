#include "recordio/table.h"

#include "base/checked.h"
#include "recordio/image.h"
#include "slab/effort.h"
#include "slab/hash.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define REBUILD_ADVICE "; `slabd index --force` writes a new index"

enum { IMAGE_SEARCH_ROWS = 16, GLIMPSES = 8, GLIMPSE_BYTES = 256, GROWTH_WAIT_MILLISECONDS = 20 };

/* A file's `state`. */
typedef struct {
    slab_ref ref;
    uint64_t glimpse;       /* of the file when it was opened */
    pthread_mutex_t making; /* held to make or audit a table, so that requests share the work */
    pthread_mutex_t lock;   /* guards the two pointers */
    slab_record_table *table;
    slab_record_table *earlier; /* an unfinished scan, or that of an earlier version */
} record_file;

static void destroy_table(void *value)
{
    slab_record_table *table = value;
    free(table->offsets);
    free(table->abutting);
    slab_index_clear(&table->index);
    free(table);
}

static void destroy_file(void *value)
{
    record_file *state = value;
    slab_release(state->table);
    slab_release(state->earlier);
    pthread_mutex_destroy(&state->making);
    pthread_mutex_destroy(&state->lock);
    free(state);
}

/* The scan that a new one might go on from, retained; or NULL. */
static slab_record_table *latest_scan(record_file *state)
{
    pthread_mutex_lock(&state->lock);
    bool scanned = state->table && state->table->offsets;
    slab_record_table *scan = slab_retain(scanned ? state->table : state->earlier);
    pthread_mutex_unlock(&state->lock);
    return scan;
}

/* A hash of a few bytes from the start, the end and between. */
static slab_status take_glimpse(const slab_source *source, uint64_t *out, slab_error *err)
{
    uint8_t bytes[GLIMPSES][GLIMPSE_BYTES] = {};
    size_t size = slab_min(GLIMPSE_BYTES, source->size);
    for (unsigned i = 0; i < GLIMPSES; i++)
        SLAB_TRY(slab_source_read(source, slab_fraction(i, source->size - size, GLIMPSES - 1),
                                  bytes[i], size, "record", err));
    *out = slab_hash(bytes, sizeof bytes, 0);
    return SLAB_OK;
}

slab_status slab_record_file_open(slab_file *file, const slab_file *previous, slab_error *err)
{
    uint64_t glimpse;
    SLAB_TRY(take_glimpse(&file->source, &glimpse, err));
    record_file *state = malloc(sizeof *state);
    if (!state)
        return slab_no_memory(err);
    *state = (record_file){.glimpse = glimpse,
                           .making = PTHREAD_MUTEX_INITIALIZER,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .earlier = previous ? latest_scan(previous->state) : NULL};
    slab_ref_init(&state->ref, sizeof *state, destroy_file);
    file->state = state;
    file->source.growing = true;
    return SLAB_OK;
}

bool slab_record_file_intact(const slab_file *file, uint64_t size)
{
    /* An append moves the time stamp a moment before the size. */
    struct stat now;
    for (unsigned i = 0; size == file->source.size && i < GROWTH_WAIT_MILLISECONDS; i++)
        if (usleep(1000) == 0 && fstat(file->source.fd, &now) == 0)
            size = (uint64_t)now.st_size;
    uint64_t glimpse;
    slab_error err;
    return size > file->source.size && take_glimpse(&file->source, &glimpse, &err) == SLAB_OK &&
           glimpse == ((const record_file *)file->state)->glimpse;
}

uint64_t slab_rows_before(const slab_record_table *table, uint64_t offset)
{
    uint64_t low = 0, high = table->rows;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (slab_row_offset(table, middle) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static slab_status blame_index(const slab_record_table *table, uint64_t row, slab_error *err)
{
    slab_error cause = *err;
    return slab_fail(err, SLAB_CORRUPT, "%s: line %" PRIu32 " points at no record (%s)%s",
                     table->index_name, table->index.entries[row].line, cause.message,
                     REBUILD_ADVICE);
}

slab_status slab_row_frame(slab_record_table *table, slab_window *window, uint64_t row,
                           slab_join join, slab_frame *out, slab_error *err)
{
    slab_status status = slab_frame_find(window, slab_row_offset(table, row), join, out, err);
    if (slab_is_transient(status))
        return status;
    if (!table->offsets) {
        if (status == SLAB_OK && out->offset % 4 != 0)
            status = slab_corrupt(err, out->offset, "records start at multiples of 4");
        return status == SLAB_OK ? SLAB_OK : blame_index(table, row, err);
    }
    if (status == SLAB_OK && out->end == table->offsets[row + 1])
        return SLAB_OK;
    table->discredited = true;
    return slab_fail(err, SLAB_BUSY, "the file was rewritten while it was being read; try again");
}

/* Leaves out the rows that a truncation took. Other lines that point past the end stay as rows,
 * which fail when they are read. */
static slab_status check_index_end(slab_record_table *table, slab_window *window, slab_error *err)
{
    uint64_t inside = slab_rows_before(table, table->file_size);
    slab_frame last = {};
    slab_status status =
        inside ? slab_row_frame(table, window, inside - 1, SLAB_JOIN_AUTO, &last, err) : SLAB_OK;
    if (last.truncated) {
        snprintf(table->notice, sizeof table->notice,
                 "the file is truncated: the record at offset %" PRIu64
                 " is incomplete, and the index's last %" PRIu64 " of %" PRIu64 " are left out",
                 last.offset, table->rows - inside + 1, table->rows);
        table->rows = inside - 1;
    } else if (inside < table->rows) {
        snprintf(table->notice, sizeof table->notice,
                 "line %" PRIu32 " of the index points past the end of the file, which may be "
                 "truncated" REBUILD_ADVICE,
                 table->index.entries[inside].line);
    }
    return slab_is_transient(status) ? status : SLAB_OK;
}

static slab_status read_index(slab_session *session, const slab_file *index, slab_window *window,
                              slab_record_table *table, slab_error *err)
{
    table->index_serial = index->serial;
    table->index_version = index->version;
    snprintf(table->index_name, sizeof table->index_name, "%s", basename(index->path));
    slab_status status = slab_index_read(session, &index->source, window, &table->index, err);
    if (status == SLAB_CORRUPT) {
        slab_error cause = *err;
        return slab_fail(err, status, "%s: %s" REBUILD_ADVICE, table->index_name, cause.message);
    }
    SLAB_TRY(status);
    table->rows = table->index.records;
    if (table->rows == 0)
        snprintf(table->notice, sizeof table->notice, "the index is empty, and is ignored");
    else if (table->index.cut_line)
        snprintf(table->notice, sizeof table->notice,
                 "line %" PRIu64 " of the index is half written, and is left out until it ends",
                 table->index.cut_line);
    table->abutting = calloc(table->rows / 64 + 1, sizeof *table->abutting);
    return table->abutting ? check_index_end(table, window, err) : slab_no_memory(err);
}

static slab_status look_for_images(slab_record_table *table, slab_window *window, slab_error *err)
{
    uint64_t rows = slab_min(table->rows, IMAGE_SEARCH_ROWS);
    for (uint64_t row = 0; row < rows && !table->has_images; row++) {
        slab_frame frame;
        slab_image_record record = {};
        slab_status status = slab_row_frame(table, window, row, SLAB_JOIN_AUTO, &frame, err);
        if (status == SLAB_OK)
            status = slab_image_record_read(window, &frame, &record, err);
        if (slab_is_transient(status))
            return status;
        table->has_images = record.media_type != NULL;
    }
    return SLAB_OK;
}

static slab_status fill_table(slab_session *session, slab_file *file, const slab_file *index,
                              slab_record_table *table, slab_error *err)
{
    slab_window window = {.source = &file->source};
    slab_status status = index ? read_index(session, index, &window, table, err) : SLAB_OK;
    if (status == SLAB_OK && table->index.count == 0) {
        slab_record_table *earlier = latest_scan(file->state);
        status = slab_record_table_scan(session, &window, earlier, table, err);
        slab_release(earlier);
    }
    if (status == SLAB_OK)
        status = look_for_images(table, &window, err);
    slab_window_clear(&window);
    return status;
}

static void keep(record_file *state, slab_record_table *table, slab_record_table *earlier)
{
    pthread_mutex_lock(&state->lock);
    slab_record_table *old_table = state->table, *old_earlier = state->earlier;
    state->table = slab_retain(table);
    state->earlier = slab_retain(earlier);
    pthread_mutex_unlock(&state->lock);
    slab_release(old_table);
    slab_release(old_earlier);
}

/* An interrupted scan is kept, so that a file too large for one request's time still opens. */
static slab_status make_table(slab_session *session, slab_file *file, const slab_file *index,
                              slab_record_table **out, slab_error *err)
{
    slab_record_table *table = calloc(1, sizeof *table);
    if (!table)
        return slab_no_memory(err);
    slab_ref_init(&table->ref, sizeof *table, destroy_table);
    table->file_size = file->source.size;
    table->file_version = file->version;
    slab_status status = fill_table(session, file, index, table, err);
    if (status == SLAB_OK) {
        keep(file->state, table, NULL);
        *out = table;
        return SLAB_OK;
    }
    if (table->offsets)
        keep(file->state, NULL, table);
    slab_release(table);
    return status;
}

static slab_record_table *ready_table(record_file *state, const slab_file *index)
{
    pthread_mutex_lock(&state->lock);
    slab_record_table *table = state->table;
    bool ready = table && !table->discredited && table->index_serial == (index ? index->serial : 0);
    table = ready ? slab_retain(table) : NULL;
    pthread_mutex_unlock(&state->lock);
    return table;
}

/* Holding `making`. A table that is discredited, as it is made or by its audit, gives way to a full
 * scan. */
static slab_status prepare_table(slab_session *session, slab_file *file, const slab_file *index,
                                 slab_record_table **out, slab_error *err)
{
    slab_record_table *table = ready_table(file->state, index);
    slab_status status = table ? SLAB_OK : make_table(session, file, index, &table, err);
    if (status == SLAB_OK && slab_audit_is_due(table))
        status = slab_audit_take_turn(session, &file->source, table, err);
    if (status == SLAB_OK && !table->discredited) {
        *out = table;
        return SLAB_OK;
    }
    slab_release(table);
    bool discredited = status == SLAB_OK || status == SLAB_BUSY;
    return discredited ? make_table(session, file, index, out, err) : status;
}

static slab_status find_table(slab_session *session, slab_file *file, const slab_file *index,
                              slab_record_table **out, slab_error *err)
{
    record_file *state = file->state;
    slab_record_table *table = ready_table(state, index);
    if (table && !slab_audit_is_due(table)) {
        *out = table;
        return SLAB_OK;
    }
    slab_release(table);
    if (pthread_mutex_trylock(&state->making) != 0) {
        SLAB_TRY(slab_effort_wait(err));
        pthread_mutex_lock(&state->making);
    }
    slab_status status = prepare_table(session, file, index, out, err);
    pthread_mutex_unlock(&state->making);
    return status;
}

slab_status slab_record_table_get(slab_session *session, slab_file *file, slab_record_table **out,
                                  slab_error *err)
{
    char name[NAME_MAX + 1];
    slab_file *index = NULL;
    if (slab_record_index_path(basename(file->path), name, sizeof name)) {
        slab_status status = slab_open_beside(session, file, name, &index, err);
        if (status != SLAB_OK && status != SLAB_NOT_FOUND)
            return status;
    }
    slab_status status = find_table(session, file, index, out, err);
    if (status == SLAB_OK && (*out)->audit.laps)
        slab_session_doubt(session);
    slab_release(index);
    return status;
}
