/* Finding every record of a file that has no index. */
#include "recordio/table.h"

#include "base/checked.h"
#include "slab/effort.h"
#include "slab/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* A longer file that is quick to scan is scanned afresh. A large one is scanned from its old end if
 * records spread over it show the same bounds and first bytes, and the audit then checks the rest.
 */
enum {
    QUICK_SCAN_ROWS = 4096,
    QUICK_SCAN_BYTES = 16 << 20,
    SAMPLED_RECORDS = 1024,
    SAMPLED_BYTES = 128
};

static bool quick_to_scan(const slab_record_table *table)
{
    return table->rows <= QUICK_SCAN_ROWS || table->offsets[table->rows] <= QUICK_SCAN_BYTES;
}

static slab_status take_fingerprint(slab_record_table *table, slab_window *window, uint64_t *out,
                                    slab_error *err)
{
    uint64_t hash = 0;
    for (uint64_t i = 0; i < SAMPLED_RECORDS; i++) {
        uint64_t row = slab_fraction(i, table->rows - 1, SAMPLED_RECORDS - 1);
        slab_frame frame;
        SLAB_TRY(slab_row_frame(table, window, row, SLAB_JOIN_AUTO, &frame, err));
        uint8_t start[SAMPLED_BYTES];
        size_t size = slab_min(sizeof start, frame.end - frame.offset);
        SLAB_TRY(slab_window_copy(window, frame.offset, start, size, err));
        hash = slab_hash(start, size, hash);
    }
    *out = hash;
    return SLAB_OK;
}

static slab_status still_holds(slab_record_table *earlier, const slab_record_table *table,
                               slab_window *window, bool *out, slab_error *err)
{
    *out = false;
    if (!earlier || !earlier->offsets || earlier->discredited || quick_to_scan(earlier))
        return SLAB_OK;
    bool same_version = earlier->file_version == table->file_version;
    if (!earlier->fingerprint) { /* it was interrupted */
        *out = same_version;
        return SLAB_OK;
    }
    if (!same_version && table->file_size <= earlier->file_size)
        return SLAB_OK;
    uint64_t fingerprint = 0;
    slab_status status = take_fingerprint(earlier, window, &fingerprint, err);
    *out = status == SLAB_OK && fingerprint == earlier->fingerprint;
    return earlier->discredited ? SLAB_OK : status;
}

static slab_status start_from(const slab_record_table *earlier, slab_record_table *table,
                              slab_error *err)
{
    uint64_t rows = earlier ? earlier->rows : 0;
    SLAB_TRY(slab_effort_expect(rows * sizeof *table->offsets, err));
    table->offsets = calloc(rows + 1, sizeof *table->offsets);
    if (!table->offsets)
        return slab_no_memory(err);
    table->rows = rows;
    table->capacity = rows + 1;
    if (earlier) {
        memcpy(table->offsets, earlier->offsets, table->capacity * sizeof *table->offsets);
        table->has_plain_splits = earlier->has_plain_splits;
        slab_audit_inherit(table, earlier);
    }
    return SLAB_OK;
}

static slab_status end_early(slab_record_table *table, const slab_frame *frame, slab_error *err)
{
    if (frame->truncated) {
        snprintf(table->notice, sizeof table->notice,
                 "the file is truncated: the record at offset %" PRIu64
                 " is incomplete, and is left out",
                 frame->offset);
        return SLAB_OK;
    }
    if (err->kind != SLAB_CORRUPT || table->rows == 0)
        return err->kind;
    table->damaged = true;
    snprintf(table->notice, sizeof table->notice,
             "%.120s; only the records before it can be read, with rows=:%" PRIu64, err->message,
             table->rows);
    return SLAB_OK;
}

static slab_status scan_rest(slab_session *session, slab_window *window, slab_record_table *table,
                             slab_error *err)
{
    for (uint64_t offset = table->offsets[table->rows]; offset < table->file_size;) {
        SLAB_TRY(slab_row_check(session, table->rows, err));
        slab_frame frame;
        if (slab_frame_find(window, offset, SLAB_JOIN_AUTO, &frame, err) != SLAB_OK)
            return end_early(table, &frame, err);
        if (table->rows + 1 == table->capacity &&
            !slab_array_reserve(&table->offsets, &table->capacity, table->rows + 1, sizeof offset))
            return slab_no_memory(err);
        table->offsets[++table->rows] = offset = frame.end;
        table->has_plain_splits |= frame.plain;
    }
    return SLAB_OK;
}

slab_status slab_record_table_scan(slab_session *session, slab_window *window,
                                   slab_record_table *earlier, slab_record_table *table,
                                   slab_error *err)
{
    bool holds;
    SLAB_TRY(still_holds(earlier, table, window, &holds, err));
    SLAB_TRY(start_from(holds ? earlier : NULL, table, err));
    SLAB_TRY(scan_rest(session, window, table, err));
    return quick_to_scan(table) ? SLAB_OK
                                : take_fingerprint(table, window, &table->fingerprint, err);
}
