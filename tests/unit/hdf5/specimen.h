/* A fixture in memory, which a test may damage before it opens it. */
#ifndef SLAB_TESTS_HDF5_SPECIMEN_H
#define SLAB_TESTS_HDF5_SPECIMEN_H

#include "support.h"

#include "hdf5/header.h"

typedef struct {
    uint8_t *bytes;
    size_t size;
    slab_catalog *catalog;
    slab_session *session;
    slab_node root, node;
    slab_chain text;
} specimen;

/* The one specimen, loaded from tests/fixtures/hdf5 and opened. */
specimen *specimen_load(const char *name);
/* Opens the bytes as they now are, with nothing cached. */
slab_status specimen_reopen(specimen *s, slab_error *err);
/* A group teardown. */
int specimen_unload(void **state);

/* Results last until the next call of the same function. */
slab_status specimen_lookup(specimen *s, const char *path, slab_error *err); /* sets `node` */
const slab_node *specimen_node(specimen *s, const char *path);
const char *specimen_values(specimen *s, const char *path); /* as JSON */
/* As JSON, or "error: " and the message. */
const char *specimen_attribute(specimen *s, const char *path, const char *name);
/* Lists a group, and discards the listing. `count` may be NULL. */
slab_status specimen_list(specimen *s, const char *path, size_t *count, slab_error *err);

/* Where the text first occurs from `start` on; 0 if it does not. */
size_t specimen_search(const specimen *s, size_t start, const char *text);
/* Where the body of an object's first message of that type lies. */
size_t specimen_message(specimen *s, const char *path, h5_message_type type);
uint64_t specimen_get(const specimen *s, size_t at, size_t width);
void specimen_set(specimen *s, size_t at, size_t width, uint64_t value);
/* The same inside the block that begins at `start`, whose final checksum is then repaired. */
void specimen_forge(specimen *s, size_t start, size_t at, size_t width, uint64_t value);

#endif
