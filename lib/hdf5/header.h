/* Object headers, versions 1 and 2, and the messages in them (specification IV.A). */
#ifndef SLAB_HDF5_HEADER_H
#define SLAB_HDF5_HEADER_H

#include "hdf5/file.h"

typedef enum {
    H5_NIL_MESSAGE,
    H5_DATASPACE_MESSAGE,
    H5_LINK_INFO_MESSAGE,
    H5_DATATYPE_MESSAGE,
    H5_OLD_FILL_MESSAGE,
    H5_FILL_MESSAGE,
    H5_LINK_MESSAGE,
    H5_EXTERNAL_FILES_MESSAGE,
    H5_LAYOUT_MESSAGE,
    H5_BOGUS_MESSAGE,
    H5_GROUP_INFO_MESSAGE,
    H5_PIPELINE_MESSAGE,
    H5_ATTRIBUTE_MESSAGE,
    H5_COMMENT_MESSAGE,
    H5_OLD_TIME_MESSAGE,
    H5_SHARED_TABLE_MESSAGE,
    H5_CONTINUATION_MESSAGE,
    H5_SYMBOL_TABLE_MESSAGE,
    H5_TIME_MESSAGE,
    H5_BTREE_K_MESSAGE,
    H5_DRIVER_INFO_MESSAGE,
    H5_ATTRIBUTE_INFO_MESSAGE,
    H5_REFERENCE_COUNT_MESSAGE,
    H5_FILE_SPACE_MESSAGE,
    H5_CACHE_IMAGE_MESSAGE,
    H5_MESSAGE_TYPES
} h5_message_type;

/* A message flag: the body only says where the real one is kept. */
#define H5_MESSAGE_SHARED 0x02

typedef struct {
    unsigned type, flags;
    slab_cursor body;
} h5_message;

typedef struct h5_header {
    slab_ref ref;
    uint64_t address;
    unsigned version;
    size_t count;
    const h5_message *messages; /* of every continuation, in the order read */
} h5_header;

/* Cached. Release it with slab_release. */
slab_status h5_header_load(const slab_file *file, uint64_t address, const h5_header **out,
                           slab_error *err);
/* The same, uncached. After a failure `out` holds the messages before the fault, or is NULL. */
slab_status h5_header_salvage(const slab_file *file, uint64_t address, const h5_header **out,
                              slab_error *err);
/* The first message of that type, or NULL. */
const h5_message *h5_header_find(const h5_header *header, h5_message_type type);
/* The body of the first message of that type, as h5_message_body gives it. `out->bytes` is NULL if
 * there is none. */
slab_status h5_header_body(const slab_file *file, const h5_header *header, h5_message_type type,
                           slab_arena *arena, slab_cursor *out, slab_error *err);
/* The real body. A shared one, from a committed type or the file's table, is copied into the
 * arena; any other stays borrowed from the header. */
slab_status h5_message_body(const slab_file *file, const h5_message *message, slab_arena *arena,
                            slab_cursor *out, slab_error *err);
/* Fails unless the messages describe a group, a dataset or a committed type. */
slab_status h5_header_kind(const h5_header *header, slab_kind *out, slab_error *err);
/* "data layout"; "unknown" for a type that the specification lacks. */
const char *h5_message_name(unsigned type);

#endif
