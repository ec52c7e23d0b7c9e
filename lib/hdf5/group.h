/* The links of a group: old ones in a symbol table, new ones in link messages. */
#ifndef SLAB_HDF5_GROUP_H
#define SLAB_HDF5_GROUP_H

#include "hdf5/btree.h"
#include "hdf5/header.h"
#include "hdf5/local_heap.h"

typedef struct {
    slab_session *session;
    const slab_file *file;
    const char *only; /* a name to find through the group's index; NULL for every link */
    /* The link's strings last only for the call. */
    slab_status (*visit)(void *context, const slab_link *link, slab_error *err);
    void *context;
} h5_link_walk;

/* In the order in which the file keeps them. */
slab_status h5_group_walk(const h5_header *group, const h5_link_walk *walk, slab_error *err);

/* The link message (specification IV.A.2.g). Its strings are copied into the arena. */
slab_status h5_link_parse(const slab_file *file, slab_cursor body, slab_arena *arena,
                          slab_link *out, slab_error *err);

/* An old group (specification III.B, III.C and IV.A.2.r). */
typedef struct {
    h5_btree1 tree; /* its keys are names in the heap, and its leaves point to symbol table nodes */
    uint64_t heap;
} h5_symbol_table;

slab_status h5_symbol_table_parse(const slab_file *file, slab_cursor body, h5_symbol_table *out,
                                  slab_error *err);
slab_status h5_symbol_table_walk(const h5_symbol_table *table, const h5_link_walk *walk,
                                 slab_error *err);
/* The links of one symbol table node. */
slab_status h5_symbol_node_walk(const h5_local_heap *heap, uint64_t address,
                                const h5_link_walk *walk, slab_error *err);

#endif
