/* Random selections of a dataset, compared with what indexing an array in memory gives. */
#ifndef SLAB_TESTS_STORAGE_ORACLE_H
#define SLAB_TESTS_STORAGE_ORACLE_H

#include "support.h"

#define STORAGE FIXTURES "/storage"
#define FILL (-7)

/* A catalog with worker threads, and a session in it. */
typedef struct {
    slab_pool *pool;
    slab_catalog *catalog;
    slab_session *session;
    slab_node node;
    slab_chain chain;
} bench;

/* Opens the one bench, in place of the last. `options` may be NULL. */
bench *bench_open(const char *root, const slab_options *options);
/* Opens it on a sparse copy of a file that was cut off before its data, with these bytes at an
 * offset in one dataset. */
bench *bench_fill(const char *file, const char *name, uint64_t offset, const void *bytes,
                  size_t size);
/* A group teardown. */
int bench_close(void **state);

/* These start a new session. Their results last until the next call. */
slab_status bench_lookup(bench *b, const char *file, const char *name, slab_error *err);
const slab_node *bench_node(bench *b, const char *file, const char *name);
slab_status bench_read(bench *b, const char *file, const char *name, slab_query query,
                       slab_error *err);
const char *bench_json(bench *b, const char *file, const char *name, slab_query query);

/* The integers 1, 2, 3... in the dataset's type and shape. The caller frees them. */
uint8_t *counting(const slab_object *dataset);

/* Reads random selections of `b->node`, some of them in small pieces, and then all of it. */
void expect_elements(bench *b, const uint8_t *expected, unsigned selections);
void expect_counting(bench *b, const char *file, const char *name, unsigned selections);

#endif
