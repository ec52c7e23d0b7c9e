/* Where the rows of one version of a file lie, from its index or else from a scan.
 *
 * A table stays with its open file and not in the cache: it is small beside the file, and making
 * it again may mean reading all of that. */
#ifndef SLAB_RECORDIO_TABLE_H
#define SLAB_RECORDIO_TABLE_H

#include "recordio/frame.h"
#include "recordio/index.h"

#include <limits.h>

/* How far the offsets that were taken on trust have been checked. */
typedef struct {
    _Atomic uint64_t next, end; /* the rows that are left of this lap */
    atomic_uint laps; /* still to finish: two if this one began before the file last changed */
    _Atomic uint64_t paid_until; /* when the budget of time was, or will be, at zero */
} slab_audit;

/* Counted. Immutable once it is shared, but for its atomic members, which only remember. */
typedef struct {
    slab_ref ref;
    uint64_t rows;
    uint64_t file_size, file_version;
    uint64_t index_serial, index_version; /* of the index file, or 0 if there is none */
    char notice[256];                     /* may be empty */
    bool has_images;
    _Atomic uint64_t label_width; /* 0 until it is known */

    /* From a scan. */
    uint64_t *offsets; /* one more than `rows` */
    size_t capacity;
    bool has_plain_splits;
    bool damaged; /* the scan stopped at a bad header, behind which no record can be found */
    uint64_t fingerprint;    /* of a sample of the records */
    atomic_bool discredited; /* a record was not where the scan saw it */
    slab_audit audit;

    /* From an index, if `offsets` is NULL. */
    slab_index index;
    char index_name[NAME_MAX + 1];
    _Atomic uint64_t *abutting; /* a bit for each row that is known to end where the next starts */
} slab_record_table;

/* As slab_format's `open` and `intact`. */
slab_status slab_record_file_open(slab_file *file, const slab_file *previous, slab_error *err);
bool slab_record_file_intact(const slab_file *file, uint64_t size);

/* Release it. */
slab_status slab_record_table_get(slab_session *session, slab_file *file, slab_record_table **out,
                                  slab_error *err);

/* Fills an empty table, going on from an `earlier` scan of the same inode if that still holds.
 * After a failure, the table can itself serve as `earlier`. */
slab_status slab_record_table_scan(slab_session *session, slab_window *window,
                                   slab_record_table *earlier, slab_record_table *table,
                                   slab_error *err);

/* For a table that starts as a copy of `earlier`. */
void slab_audit_inherit(slab_record_table *table, const slab_record_table *earlier);
bool slab_audit_is_due(const slab_record_table *table);
/* Goes on for as long as the budget allows, and may discredit the table. Calls must not overlap. */
slab_status slab_audit_take_turn(slab_session *session, const slab_source *source,
                                 slab_record_table *table, slab_error *err);

/* Row `rows` stands for a bound on the end of the last record. */
static inline uint64_t slab_row_offset(const slab_record_table *table, uint64_t row)
{
    if (table->offsets)
        return table->offsets[row];
    return row < table->index.records ? table->index.entries[row].offset : table->file_size;
}

/* How many rows start before `offset`. */
uint64_t slab_rows_before(const slab_record_table *table, uint64_t offset);
/* Finds a row's record, and checks it against the table. */
slab_status slab_row_frame(slab_record_table *table, slab_window *window, uint64_t row,
                           slab_join join, slab_frame *out, slab_error *err);

/* Long walks over rows call this for each. */
static inline slab_status slab_row_check(slab_session *session, uint64_t step, slab_error *err)
{
    return step % 256 == 255 ? slab_session_check(session, err) : SLAB_OK;
}

#endif
