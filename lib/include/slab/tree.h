/* The one tree: folders, files and the objects inside files, below a root that nothing escapes. */
#ifndef SLAB_TREE_H
#define SLAB_TREE_H

#include "slab/chain.h"
#include "slab/pool.h"
#include "slab/type.h"

typedef struct {
    uint64_t nodes;       /* in one metadata reply */
    uint64_t depth;       /* of nested children */
    uint64_t row_items;   /* in a `rows` list */
    uint64_t bins;        /* in a histogram */
    uint64_t cells;       /* in a binned result or an image */
    uint64_t chunk_bytes; /* of one decoded chunk or element */
} slab_limits;

typedef struct {
    uint64_t cache_bytes;
    unsigned open_files; /* kept open between requests */
    slab_pool *pool;     /* borrowed; NULL does all work on the calling thread */
    bool follow_symlinks;
    bool unconfined; /* for a user's own command line: dot names and absolute links work */
    const char *const *hidden; /* NULL-terminated paths that count as outside, or NULL; borrowed */
    slab_limits limits;
} slab_options;

slab_options slab_default_options(void);

/* The root, its open files and the cache. Shared by all threads. */
typedef struct slab_catalog slab_catalog;

typedef struct {
    uint64_t cache_hits, cache_misses, cache_bytes, open_files;
} slab_statistics;

/* `options` may be NULL. */
slab_status slab_catalog_open(const char *root, const slab_options *options, slab_catalog **out,
                              slab_error *err);
/* After its sessions. Accepts NULL. */
void slab_catalog_close(slab_catalog *catalog);
/* Closes files that were deleted or replaced, so that their disk space is freed. Call it now and
 * then. */
void slab_catalog_sweep(slab_catalog *catalog);
slab_statistics slab_catalog_statistics(slab_catalog *catalog);

/* One request's view: each file at the version first seen. Its threads may share it. */
typedef struct slab_session slab_session;

slab_session *slab_session_new(slab_catalog *catalog); /* NULL without memory */
/* After its nodes and streams. Accepts NULL. */
void slab_session_free(slab_session *session);
const slab_options *slab_session_options(const slab_session *session);
/* From any thread. */
void slab_session_cancel(slab_session *session);
/* In slab_now's terms; 0 for none. */
void slab_session_set_deadline(slab_session *session, uint64_t deadline);
/* When the request was made, in slab_now's terms. A file that has only just changed is opened
 * afresh for each session, unless another has opened it since this time. */
void slab_session_set_start(slab_session *session, uint64_t start);
/* Fails once cancelled, late or out of effort. Long loops call it. */
slab_status slab_session_check(slab_session *session, slab_error *err);
/* Call it with the outcome of reading, before trusting that. Gives `status` back, or SLAB_BUSY if a
 * file has been rewritten meanwhile, which also explains any damage that was seen. */
slab_status slab_session_conclude(slab_session *session, slab_status status, slab_error *err);
/* Whether a new session might see anything else in those files: growth counts. */
bool slab_session_outdated(slab_session *session);
/* A hash over the versions of every file seen so far, absent ones included. False if one changed
 * in the last two seconds, and so may change again unnoticed, or if its format is not yet sure of
 * it. */
bool slab_session_digest(slab_session *session, uint64_t *digest);

typedef enum { SLAB_DIRECTORY, SLAB_GROUP, SLAB_DATASET, SLAB_DATATYPE } slab_kind;

const char *slab_kind_name(slab_kind kind);

typedef struct {
    uint32_t id;
    const char *name;
    size_t parameter_count;
    const uint32_t *parameters;
} slab_filter;

/* What a node is. Immutable and cached; each format extends it. */
typedef struct {
    slab_ref ref;
    slab_kind kind;
    uint64_t id;           /* unique in its file: the address, in HDF5 */
    const slab_type *type; /* datasets and datatypes; the rest is for datasets */
    slab_shape shape;
    const uint64_t *maxshape;
    const char *layout;     /* compact, contiguous, chunked, virtual, external, records */
    const uint64_t *chunks; /* NULL unless chunked */
    size_t filter_count;
    const slab_filter *filters;
    const uint8_t *fill; /* one element in bin form, or NULL */
    const char *notice;  /* a flaw that leaves the rest readable, or NULL */
    bool cut_short; /* that flaw hides any further rows, so the true length of axis 0 is unknown */
    uint64_t index_version; /* of a second file that decides what its rows are, or 0 */
} slab_object;

typedef struct slab_file slab_file;

/* Holds its file and object. All zeros is an empty node. */
typedef struct {
    slab_session *session;
    slab_file *file;
    const slab_object *object;
} slab_node;

/* `path` is relative to the root, such as "runs/a.h5/scan/counts". Links are followed. */
slab_status slab_lookup(slab_session *session, const char *path, slab_node *out, slab_error *err);
/* From a group, or from its file's root if `path` starts with a slash. */
slab_status slab_node_lookup(const slab_node *group, const char *path, slab_node *out,
                             slab_error *err);
slab_node slab_node_copy(const slab_node *node);
void slab_node_release(slab_node *node);

const char *slab_node_format(const slab_node *node);    /* "hdf5", "recordio"; NULL for a folder */
const char *slab_node_file_path(const slab_node *node); /* relative to the root */
uint64_t slab_node_version(const slab_node *node);      /* of its file; equal across replicas */
bool slab_node_is_root(const slab_node *node);          /* of its file */
bool slab_node_same(const slab_node *a, const slab_node *b);
/* The dataset that a data request on `node` means: itself, or a RecordIO file's records. */
slab_status slab_node_dataset(const slab_node *node, slab_node *out, slab_error *err);

typedef enum {
    SLAB_HARD_LINK,
    SLAB_SOFT_LINK,
    SLAB_EXTERNAL_LINK,
    SLAB_UNKNOWN_LINK
} slab_link_kind;

typedef struct {
    const char *name;
    slab_link_kind kind;
    uint64_t id;        /* hard */
    const char *target; /* soft and external */
    const char *file;   /* external, as stored: it may name a place above the root */
} slab_link;

typedef struct {
    slab_ref ref;
    size_t count;
    slab_link *links; /* in natural order */
} slab_listing;

/* Release the listing with slab_release. A folder's lists every entry that is not hidden;
 * slab_folder_entry tells which of them are served. */
slab_status slab_node_links(const slab_node *group, const slab_listing **out, slab_error *err);
/* A listing of the one link of that name, not followed. */
slab_status slab_node_find(const slab_node *group, const char *name, const slab_listing **out,
                           slab_error *err);
slab_status slab_node_follow(const slab_node *group, const slab_link *link, slab_node *out,
                             slab_error *err);
/* Writes the name that may be shown for an external link's file: its path from the root, or else
 * its last component. */
void slab_link_file(const slab_node *group, const slab_link *link, slab_chain *out);
/* Without parsing it. `format` becomes NULL for a folder; SLAB_NOT_FOUND if it is not served. */
slab_status slab_folder_entry(const slab_node *folder, const char *name, const char **format,
                              slab_error *err);
/* Orders scan_2 before scan_10. Zero only for equal names. */
int slab_natural_compare(const char *a, const char *b);

typedef struct {
    const char *name;
    const char *error; /* why it cannot be read, or NULL */
    slab_status error_kind;
    const slab_type *type; /* NULL only with an error */
    unsigned rank;
    bool null;
    const uint64_t *dims;
    const uint8_t *bytes; /* in bin form */
    size_t size;
} slab_attribute;

typedef struct {
    slab_ref ref;
    size_t count;
    const slab_attribute *items; /* sorted by strcmp */
    bool foreign; /* a value may depend on another file, so they hold for one session only */
} slab_attributes;

/* Release them with slab_release. */
slab_status slab_node_attributes(const slab_node *node, const slab_attributes **out,
                                 slab_error *err);
const slab_attribute *slab_attributes_find(const slab_attributes *attributes, const char *name);
slab_shape slab_attribute_shape(const slab_attribute *attribute);

typedef struct {
    const char *name; /* NULL where unknown */
    const char *path; /* of the scale in the dataset's file; NULL for a netCDF placeholder */
} slab_dimension;

typedef struct {
    slab_ref ref;
    slab_dimension axes[SLAB_MAX_RANK];
} slab_dimensions;

/* Release them with slab_release. */
slab_status slab_node_dimensions(const slab_node *dataset, const slab_dimensions **out,
                                 slab_error *err);

/* Bytes that lie in a file just as they are to be sent. */
typedef struct {
    slab_file *file; /* held: give it up with slab_release. NULL for no extent */
    uint64_t offset, size;
} slab_extent;

/* The chunk at a position in the chunk grid, still filtered. No extent if it is unallocated. Bit
 * i of `skipped` is set if filter i was not applied to it. */
slab_status slab_node_stored_chunk(const slab_node *dataset, const uint64_t *position,
                                   slab_extent *out, uint32_t *skipped, slab_error *err);

/* Whether it seems to be in the page cache of a local disk, by a few samples. */
bool slab_extent_is_resident(const slab_extent *extent);

int slab_file_descriptor(const slab_file *file);
/* False if it was written in the last two seconds, other than by a writer that only appends. */
bool slab_file_is_quiet(const slab_file *file);
/* Whether the bytes that were there when it was opened have been touched since. */
bool slab_file_rewritten(const slab_file *file);
/* Whether its path now shows any other version: grown, rewritten, replaced or gone. */
bool slab_file_outdated(const slab_file *file);

#endif
