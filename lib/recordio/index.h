/* The text file beside a RecordIO file: on each line a key, a tab, and a record's offset. */
#ifndef SLAB_RECORDIO_INDEX_H
#define SLAB_RECORDIO_INDEX_H

#include "model/format.h"
#include "recordio/window.h"

typedef enum { SLAB_UNSIGNED_KEYS, SLAB_SIGNED_KEYS, SLAB_TEXT_KEYS } slab_key_kind;

/* Packed, since there is one for each of millions of records. */
typedef struct __attribute__((packed, aligned(4))) {
    uint64_t offset;
    union {
        uint64_t number;
        const char *text;
    } key;
    uint32_t line;
} slab_index_entry;

/* All zeros is an empty index. */
typedef struct {
    /* First `records` entries with rising offsets; then those that name one of them again. */
    slab_index_entry *entries;
    size_t count, records;
    slab_key_kind keys; /* numbers only if every key is a 64-bit integer in its usual spelling */
    uint64_t cut_line;  /* a half-written last line, which is left out; or 0 */
    slab_arena text;
    _Atomic(uint32_t *)
        slots;          /* a hash table over the keys, once there have been several searches */
    atomic_uint passes; /* searches made without it */
} slab_index;

/* Looks at the records only to judge a last line that has no end. Clear `out` whatever the result.
 */
slab_status slab_index_read(slab_session *session, const slab_source *source, slab_window *records,
                            slab_index *out, slab_error *err);
void slab_index_clear(slab_index *index);
/* Whether `offset`, which ends the file, lacks digits. The entries are the lines before, unsorted.
 */
slab_status slab_index_offset_is_cut(const slab_index *index, slab_window *records, uint64_t offset,
                                     bool *out, slab_error *err);

/* The last line with this key, or NULL. Calls may overlap. */
slab_status slab_index_find(slab_index *index, const char *key, const slab_index_entry **out,
                            slab_error *err);
/* Whether the text is how a key of that kind is printed. */
bool slab_key_number(slab_key_kind kind, const char *text, size_t size, uint64_t *out);

#endif
