/* The insides of HDF5 files, as the reader's own parsers see them. docs/inspect.md describes the
 * documents. Addresses are offsets from the start of the file. */
#ifndef SLAB_INSPECT_H
#define SLAB_INSPECT_H

#include "slab/tree.h"

#include <jansson.h>

typedef struct slab_inspection slab_inspection;

/* Like slab_lookup, but the object itself may be damaged. Close it before its session. */
slab_status slab_inspect_open(slab_session *session, const char *path, slab_inspection **out,
                              slab_error *err);
void slab_inspect_close(slab_inspection *inspection); /* accepts NULL */
/* The object, or the group that holds it if it cannot be read. Borrowed. */
const slab_node *slab_inspect_subject(const slab_inspection *inspection);

/* Both give a document even when they fail, unless it is NULL: what could be read, with an `error`
 * where the reading stopped. The caller gives it up with json_decref. */

/* {address, messages, btrees} */
slab_status slab_inspect_object(slab_inspection *inspection, json_t **out, slab_error *err);
/* {kind, records, children}. SLAB_NOT_FOUND unless the node is in one of the object's trees. */
slab_status slab_inspect_node(slab_inspection *inspection, uint64_t address, json_t **out,
                              slab_error *err);

/* `level` is 0 for the root. The document is borrowed, and may be retained. */
typedef slab_status (*slab_tree_node_fn)(void *context, unsigned level, json_t *node,
                                         slab_error *err);
/* Visits every node of entry number `tree` of `btrees`, each before its children. It goes on past
 * a damaged node, and fails with the first damage at the end. */
slab_status slab_inspect_tree(slab_inspection *inspection, size_t tree, slab_tree_node_fn visit,
                              void *context, slab_error *err);

typedef struct {
    unsigned rank;
    uint64_t offset[SLAB_MAX_RANK]; /* of its first element */
    uint64_t address, size;
    uint32_t filter_mask;
} slab_chunk_entry;

/* {offset, address, size, filter_mask}; NULL without memory. */
json_t *slab_inspect_chunk_document(const slab_chunk_entry *chunk);

/* Sets `*stop` to end the walk. */
typedef slab_status (*slab_chunk_entry_fn)(void *context, const slab_chunk_entry *chunk, bool *stop,
                                           slab_error *err);
/* Visits the stored chunks in the order of their index, from the first, or from the one whose
 * offset is `from`: its numbers, separated by commas. */
slab_status slab_inspect_chunks(slab_inspection *inspection, const char *from,
                                slab_chunk_entry_fn visit, void *context, slab_error *err);

/* Called on the thread that called slab_verify. */
typedef struct {
    /* Something is damaged, or cannot be checked. `path` is within the file. */
    void (*problem)(void *context, const char *path, const slab_error *problem);
    /* Roughly how many of the file's bytes have been read. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *context;
} slab_verify_observer;

typedef struct {
    uint64_t objects, damaged, unchecked; /* the last two count problems */
} slab_verify_counts;

/* Reads everything in a file of any format, and checks every checksum. Problems with the file go
 * to the observer; it fails only if it cannot go on. */
slab_status slab_verify(const slab_node *root, const slab_verify_observer *observer,
                        slab_verify_counts *out, slab_error *err);

#endif
