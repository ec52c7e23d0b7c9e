/* A dataset in memory behind a format of its own, with any type, chunks and attributes, that
 * records how it is read. */
#ifndef SLAB_TESTS_SYNTHETIC_H
#define SLAB_TESTS_SYNTHETIC_H

#include "model/format.h"
#include "support.h"

enum { MOST_ATTRIBUTES = 6 };

typedef struct {
    /* Set by the test. */
    slab_object object;   /* type and shape; optionally chunks, filter_count and fill */
    const uint8_t *bytes; /* elements of fixed size, in C order */
    uint64_t vacant_rows; /* the last so many are not in `bytes`, and read as the fill */
    slab_attribute attributes[MOST_ATTRIBUTES], root_attributes[1]; /* sorted by name */
    atomic_uint *chunk_visits; /* or NULL: for each chunk, how many reads touched it */
    uint64_t failing_read;     /* counted from 1; 0 for none */

    _Atomic uint64_t reads, elements_read;
    slab_pool *pool;
    slab_catalog *catalog;
    slab_cache *cache;
    slab_file file;
    slab_chain reply;
} synthetic;

/* Starts with an empty cache. One thread means no pool. */
void synthetic_open(synthetic *data, unsigned threads);
void synthetic_close(synthetic *data);
/* Into `reply`. */
slab_status synthetic_read(synthetic *data, const slab_query *query, slab_error *err);
/* The reply of a query that must succeed, valid until the next. */
const char *synthetic_text(synthetic *data, const slab_query *query);

/* Without the library's own conversions. Half floats are left out. */
void number_store(slab_number number, long double value, uint8_t *to);
long double number_load(slab_number number, const uint8_t *from);

#endif
