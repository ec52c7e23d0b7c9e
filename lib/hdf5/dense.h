/* Dense storage: links or attributes that have moved out of their object header into a fractal
 * heap, with version 2 B-trees as indexes (specification IV.A.2.c and v). */
#ifndef SLAB_HDF5_DENSE_H
#define SLAB_HDF5_DENSE_H

#include "hdf5/fractal_heap.h"
#include "hdf5/header.h"

/* A link info or attribute info message. Any address may be H5_UNDEFINED. */
typedef struct {
    uint64_t heap, name_index, order_index;
    h5_btree2_type name_type, order_type;
} h5_dense;

/* A record of one of the indexes. */
typedef struct {
    slab_cursor id;
    unsigned flags; /* of the message */
    uint32_t hash;  /* of its name */
    uint64_t order;
} h5_dense_record;

slab_status h5_dense_parse(const slab_file *file, const h5_message *info, h5_dense *out,
                           slab_error *err);
slab_status h5_dense_record_parse(h5_btree2_type type, slab_cursor record, h5_dense_record *out,
                                  slab_error *err);
/* The body of the message that a record stands for, copied into the arena. */
slab_status h5_dense_read(h5_fractal_reader *reader, h5_message_type type,
                          const h5_dense_record *record, slab_arena *arena, slab_cursor *out,
                          slab_error *err);

/* A walk over the link or attribute messages of an object, wherever they are kept. */
typedef struct {
    slab_session *session;
    const slab_file *file;
    h5_message_type type;
    const char *name; /* if not NULL, messages of other names may be left out */
    /* The message lasts only for the call, as does what is put in `scratch`. */
    slab_status (*visit)(void *context, const h5_message *message, slab_arena *scratch,
                         slab_error *err);
    void *context;
} h5_message_walk;

slab_status h5_messages_walk(const h5_header *header, const h5_message_walk *walk, slab_error *err);

#endif
