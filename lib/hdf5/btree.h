/* B-trees of both versions (specification III.A). They know nothing of what their records mean.
 * Headers and nodes are cached: release them with slab_release. */
#ifndef SLAB_HDF5_BTREE_H
#define SLAB_HDF5_BTREE_H

#include "hdf5/file.h"

/* Visits a range of records in order, reading only the nodes that may hold some. A search is a
 * walk over a range of one. In a version 1 tree a record is a key and then its child's address. */
typedef struct {
    /* Negative if the record lies before the range, 0 within it, positive after it. NULL for the
     * whole tree. */
    int (*locate)(void *context, slab_cursor record);
    /* The record's bytes last only for the call. */
    slab_status (*visit)(void *context, slab_cursor record, slab_error *err);
    void *context;
    const bool *done;      /* ends the walk once it is true; or NULL */
    slab_session *session; /* checked at each node; or NULL */
} h5_walk;

typedef enum { H5_GROUP_NODES, H5_CHUNK_NODES } h5_btree1_type;

/* A version 1 tree has no header. */
typedef struct {
    uint64_t root;
    h5_btree1_type type;
    size_t key_size;
} h5_btree1;

#define H5_ANY_LEVEL (-1)

typedef struct {
    slab_ref ref;
    unsigned level; /* 0 for a leaf, whose children are chunks or symbol table nodes */
    size_t count;
    size_t record_size;
    slab_cursor records; /* `count` records, and then one more key */
} h5_btree1_node;

slab_status h5_btree1_walk(const slab_file *file, const h5_btree1 *tree, const h5_walk *walk,
                           slab_error *err);
/* Fails unless the node is at `level`, which is H5_ANY_LEVEL for the root. */
slab_status h5_btree1_node_load(const slab_file *file, const h5_btree1 *tree, uint64_t address,
                                int level, const h5_btree1_node **out, slab_error *err);
/* Record number `count` is the closing key alone. */
slab_cursor h5_btree1_record(const h5_btree1_node *node, size_t index);
uint64_t h5_btree1_child(const slab_file *file, const h5_btree1_node *node, size_t index);

typedef enum {
    H5_TEST_RECORDS,
    H5_HUGE_RECORDS,
    H5_FILTERED_HUGE_RECORDS,
    H5_DIRECT_HUGE_RECORDS,
    H5_FILTERED_DIRECT_HUGE_RECORDS,
    H5_LINK_NAME_RECORDS,
    H5_LINK_ORDER_RECORDS,
    H5_SHARED_MESSAGE_RECORDS,
    H5_ATTRIBUTE_NAME_RECORDS,
    H5_ATTRIBUTE_ORDER_RECORDS,
    H5_CHUNK_RECORDS,
    H5_FILTERED_CHUNK_RECORDS,
} h5_btree2_type;

/* What a parent knows of a node, which the node itself does not store. */
typedef struct {
    uint64_t address;
    uint64_t records;       /* in the node */
    uint64_t total_records; /* in it and below it */
    uint64_t depth;         /* 0 for a leaf */
} h5_btree2_pointer;

/* Every node has a child more than it has records, so no deeper tree could count its records. */
#define H5_BTREE2_MAX_DEPTH 63

typedef struct {
    slab_ref ref;
    uint64_t address;
    h5_btree2_type type;
    size_t node_size, record_size;
    unsigned split_percent, merge_percent;
    h5_btree2_pointer root; /* its address is H5_UNDEFINED in an empty tree */
    struct {
        uint64_t most_records;         /* in one node */
        unsigned total_width;          /* of `total_records` in a pointer to such a node */
    } levels[H5_BTREE2_MAX_DEPTH + 1]; /* up to the root, and at least two */
} h5_btree2;

typedef struct {
    slab_ref ref;
    size_t count;
    size_t record_size;
    slab_cursor records;
    const h5_btree2_pointer *children; /* count + 1 of them; NULL in a leaf */
} h5_btree2_node;

/* Fails unless the tree holds records of that type. */
slab_status h5_btree2_load(const slab_file *file, uint64_t address, h5_btree2_type type,
                           const h5_btree2 **out, slab_error *err);
slab_status h5_btree2_walk(const slab_file *file, const h5_btree2 *tree, const h5_walk *walk,
                           slab_error *err);
/* Both of those in one. */
slab_status h5_btree2_walk_at(const slab_file *file, uint64_t address, h5_btree2_type type,
                              const h5_walk *walk, slab_error *err);
slab_status h5_btree2_node_load(const slab_file *file, const h5_btree2 *tree,
                                const h5_btree2_pointer *pointer, const h5_btree2_node **out,
                                slab_error *err);
slab_cursor h5_btree2_record(const h5_btree2_node *node, size_t index);

#endif
