/* What the parts of the inspector share. */
#ifndef SLAB_HDF5_INSPECT_INSPECTION_H
#define SLAB_HDF5_INSPECT_INSPECTION_H

#include "hdf5/btree.h"
#include "hdf5/header.h"
#include "hdf5/storage/storage.h"
#include "slab/inspect.h"

/* A B-tree of either version that belongs to the object. */
typedef struct {
    const char *role;
    unsigned version;
    uint64_t address;
    uint64_t heap; /* that its records point into, or H5_UNDEFINED */
    h5_btree1 old;
    h5_btree2_type type;

    const char *error;       /* why it cannot be entered, or NULL */
    const h5_btree2 *header; /* in version 2 */
    h5_btree2_pointer root;  /* in version 1, only its address and depth */
} h5_tree;

struct slab_inspection {
    slab_node node;
    uint64_t address;
    bool readable;           /* `node` is the object itself */
    const h5_header *header; /* as much as could be read */
    h5_tree *trees;
    size_t tree_count, tree_capacity;
    slab_error damage;  /* the first that was met on opening */
    bool out_of_memory; /* while building a document */
    slab_arena arena;
};

/* The object at an address in the file of `group`. */
slab_status h5_inspection_open(const slab_node *group, uint64_t address, slab_inspection **out,
                               slab_error *err);
/* Fills `trees`. Damage is noted, and fails nothing. */
slab_status h5_trees_find(slab_inspection *inspection, slab_error *err);

/* Visitors that add one to a uint64_t. */
slab_status h5_count_record(void *count, slab_cursor record, slab_error *err);
slab_status h5_count_link(void *count, const slab_link *link, slab_error *err);

slab_chunk_entry h5_chunk_entry(const slab_object *dataset, const uint64_t *position,
                                const h5_chunk *chunk);

void h5_describe_tree(slab_inspection *inspection, const h5_tree *tree, json_t *into);
slab_status h5_describe_message(slab_inspection *inspection, const h5_message *message,
                                json_t *into, slab_error *err);
/* Append the decoded records of a node to an array. */
slab_status h5_describe_old_records(slab_inspection *inspection, const h5_tree *tree,
                                    const h5_btree1_node *node, json_t *into, slab_error *err);
slab_status h5_describe_new_records(slab_inspection *inspection, const h5_tree *tree,
                                    const h5_btree2_node *node, json_t *into, slab_error *err);

/* Building documents. A failure sets `out_of_memory`, so it is looked for once, at the end. */
void h5_put(slab_inspection *inspection, json_t *object, const char *key, json_t *value);
/* Null for H5_UNDEFINED, and text for what else jansson's signed integers cannot hold. */
void h5_put_number(slab_inspection *inspection, json_t *object, const char *key, uint64_t value);
void h5_put_numbers(slab_inspection *inspection, json_t *object, const char *key,
                    const uint64_t *values, size_t count);
/* Any bytes, by the rule of slab_json_string. */
void h5_put_text(slab_inspection *inspection, json_t *object, const char *key, const char *text);
/* As `file`, and as links show theirs, since the stored name could be of a place above the root. */
void h5_put_file(slab_inspection *inspection, json_t *object, const char *stored_name);
void h5_put_link(slab_inspection *inspection, json_t *object, const slab_link *link);
/* Both give the new, borrowed value; or NULL, which everything here accepts. */
json_t *h5_put_array(slab_inspection *inspection, json_t *object, const char *key);
json_t *h5_append_object(slab_inspection *inspection, json_t *array);

#endif
