/* The one interface that file formats implement, and what the catalog offers them in return. */
#ifndef SLAB_MODEL_FORMAT_H
#define SLAB_MODEL_FORMAT_H

#include "base/arena.h"
#include "base/source.h"
#include "cache/cache.h"
#include "model/selection.h"

typedef struct slab_format slab_format;

/* One version of one file or folder. Counted, and immutable once its format has opened it. */
struct slab_file {
    slab_ref ref;
    const char *path; /* relative to the root */
    slab_source source;
    uint64_t version; /* a hash of its identity, size and times */
    uint64_t serial;  /* unique in this process: for keys of values that depend on two files */
    _Atomic uint64_t root_id; /* noted by the catalog */
    slab_scope *scope;
    const slab_options *options;
    const slab_format *format; /* NULL for a file opened as plain bytes */
    void *state;               /* the format's own counted value, released with the file */
};

typedef enum { SLAB_JOIN_AUTO, SLAB_JOIN_DMLC, SLAB_JOIN_PLAIN } slab_join;

typedef struct {
    bool fill_missing; /* read an absent virtual source as fill */
    bool passing;      /* a scan that wants each chunk once: do not keep what it decodes */
    slab_join join;
    /* If variable-size values would need more than this, and the box has more than one element,
     * fail with SLAB_OVERSIZE before allocating them. 0 for no bound. */
    uint64_t most_bytes;
    unsigned depth; /* of datasets that read other datasets */
} slab_read_options;

typedef enum {
    SLAB_AS_BIN,
    SLAB_AS_BARE,     /* one variable-size value, without its count */
    SLAB_AS_RECORDIO, /* framed records */
} slab_extent_form;

/* The blocks that are decoded as a whole, so that readers can take each in one go. */
typedef struct {
    bool chunked, filtered;
    uint64_t chunks[SLAB_MAX_RANK];
} slab_grain;

/* Collects a group's links, in any order. It copies the strings. */
typedef struct slab_link_sink slab_link_sink;
slab_status slab_link_add(slab_link_sink *sink, const slab_link *link, slab_error *err);

/* Calls may overlap. Everything given through `out` is counted, and the caller releases it.
 * Boxes are never empty. */
struct slab_format {
    const char *name;
    const char *default_dataset; /* what a data request on the file means, or NULL */

    /* By signature. SLAB_NOT_FOUND if the file is of another kind. */
    slab_status (*probe)(const slab_source *source, slab_error *err);
    /* Sets `state` and `source.growing`, reading little. `previous` is an earlier version of the
     * same inode in the same format, or NULL. */
    slab_status (*open)(slab_file *file, const slab_file *previous, slab_error *err);

    /* Called by every request; the format caches objects itself. */
    slab_status (*root)(slab_session *session, slab_file *file, const slab_object **out,
                        slab_error *err);
    /* The object that a hard link of `group` names. */
    slab_status (*load)(const slab_node *group, uint64_t id, const slab_object **out,
                        slab_error *err);
    /* All links, or with `only` the one of that name if it exists, found through the group's
     * index. The caller caches the answer by the group's `id`. */
    slab_status (*links)(const slab_node *group, const char *only, slab_link_sink *sink,
                         slab_error *err);

    /* Refuses what cannot be read, and opens every other file that the selection needs, so that
     * the session's digest covers them. May be NULL. */
    slab_status (*prepare)(const slab_node *dataset, const slab_selection *selection,
                           const slab_read_options *options, slab_error *err);
    /* Appends the box in bin form, on all cores where that pays. It may share cached blocks. */
    slab_status (*read)(const slab_node *dataset, const slab_box *box,
                        const slab_read_options *options, slab_chain *into, slab_error *err);

    /* The rest may be NULL. The caller caches the first two by the object's `id`. */
    slab_status (*attributes)(const slab_node *node, const slab_attributes **out, slab_error *err);
    slab_status (*dimensions)(const slab_node *dataset, const slab_dimensions **out,
                              slab_error *err);
    /* Leaves `out` empty unless the box lies in a file in that very form. */
    slab_status (*extent)(const slab_node *dataset, const slab_box *box, slab_extent_form form,
                          const slab_read_options *options, slab_extent *out, slab_error *err);
    /* A guess at the first bytes that reading the box takes from its file, or an empty range. */
    slab_range (*place)(const slab_node *dataset, const slab_box *box);
    /* Whether nothing is stored in the box, so that every element reads alike. False is safe. */
    slab_status (*vacant)(const slab_node *dataset, const slab_box *box, bool *out,
                          slab_error *err);
    /* A guess, for a dataset whose elements lie in the chunks of others. Or leaves `out` alone. */
    slab_status (*grain)(const slab_node *dataset, const slab_box *box,
                         const slab_read_options *options, slab_grain *out, slab_error *err);
    slab_status (*stored_chunk)(const slab_node *dataset, const uint64_t *position,
                                slab_extent *out, uint32_t *skipped, slab_error *err);
    /* The rows of `part=index/parts`, where they are not equal shares. */
    slab_status (*part)(const slab_node *dataset, uint64_t index, uint64_t parts, uint64_t *first,
                        uint64_t *end, slab_error *err);
    slab_status (*key)(const slab_node *dataset, const char *key, uint64_t *row, slab_error *err);
    /* Whether a growing file, which has changed and is now `size` bytes long, still holds what it
     * held. NULL trusts any that has not shrunk. */
    bool (*intact)(const slab_file *file, uint64_t size);
    /* The static media type of a value that is sent bare. Leaves `out` alone if it has none. */
    slab_status (*media_type)(const slab_node *dataset, uint64_t row, const char **out,
                              slab_error *err);
};

extern const slab_format slab_hdf5_format, slab_recordio_format;

/* Opens, as plain bytes, a file that `referrer` names: relative to the referrer's folder, or
 * absolute, or failing that by its last component beside the referrer. SLAB_NOT_FOUND or
 * SLAB_FORBIDDEN otherwise. Present or not, it enters the session's digest. Release `out`. */
slab_status slab_open_beside(slab_session *session, const slab_file *referrer, const char *name,
                             slab_file **out, slab_error *err);
/* The same, giving the root group of a recognised file. */
slab_status slab_open_root_beside(slab_session *session, const slab_file *referrer,
                                  const char *name, slab_node *out, slab_error *err);
/* Says that a later session may be given something else, though none of its files changes. */
void slab_session_doubt(slab_session *session);
/* The root group of a file in memory, which refers to no other. For tests and fuzzers. */
slab_status slab_open_memory(slab_session *session, const void *bytes, size_t size, slab_node *out,
                             slab_error *err);

/* Its own chunks, or for a large box what its format can tell. */
slab_status slab_grain_of(const slab_node *dataset, const slab_box *box,
                          const slab_read_options *options, slab_grain *out, slab_error *err);

/* Interprets `missing` and `join`. */
slab_status slab_read_options_parse(const slab_query *query, slab_read_options *out,
                                    slab_error *err);

#endif
