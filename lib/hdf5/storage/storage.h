/* Datasets: what one is, from its object header, and its elements, from wherever they are stored.
 */
#ifndef SLAB_HDF5_STORAGE_STORAGE_H
#define SLAB_HDF5_STORAGE_STORAGE_H

#include "hdf5/header.h"

/* The dataset that an object header with a layout message describes. It depends on this file
 * alone and holds neither file nor header, so the caller caches it. */
slab_status h5_dataset_load(slab_session *session, slab_file *file, const h5_header *header,
                            const slab_object **out, slab_error *err);
/* Call on every object that comes out of the cache, of any kind. A virtual dataset whose shape
 * follows its sources is released and replaced by one that is right for this session, which must
 * not be cached. After a failure `*object` is released and NULL. */
slab_status h5_dataset_refresh(slab_session *session, slab_file *file, const slab_object **object,
                               slab_error *err);

/* The operations of slab_format. */
slab_status h5_dataset_prepare(const slab_node *node, const slab_selection *selection,
                               const slab_read_options *options, slab_error *err);
slab_status h5_dataset_read(const slab_node *node, const slab_box *box,
                            const slab_read_options *options, slab_chain *into, slab_error *err);
slab_status h5_dataset_extent(const slab_node *node, const slab_box *box, slab_extent_form form,
                              const slab_read_options *options, slab_extent *out, slab_error *err);
slab_range h5_dataset_place(const slab_node *node, const slab_box *box);
slab_status h5_dataset_vacant(const slab_node *node, const slab_box *box, bool *out,
                              slab_error *err);
slab_status h5_dataset_grain(const slab_node *node, const slab_box *box,
                             const slab_read_options *options, slab_grain *out, slab_error *err);
slab_status h5_dataset_stored_chunk(const slab_node *node, const uint64_t *position,
                                    slab_extent *out, uint32_t *skipped, slab_error *err);

/* Numbered as the layout message numbers them. */
typedef enum {
    H5_INDEX_BTREE1,
    H5_INDEX_SINGLE,
    H5_INDEX_IMPLICIT,
    H5_INDEX_FIXED_ARRAY,
    H5_INDEX_EXTENSIBLE_ARRAY,
    H5_INDEX_BTREE2,
} h5_index_kind;

typedef struct {
    uint64_t address; /* H5_UNDEFINED if the chunk is not allocated */
    uint64_t size;    /* as stored */
    uint32_t skipped; /* bit i: filter i was not applied */
} h5_chunk;

/* Of a chunked dataset. `address` is H5_UNDEFINED until a chunk is written. */
h5_index_kind h5_dataset_index(const slab_object *dataset, uint64_t *address);

/* The size of a key in the version 1 B-tree of a chunked dataset. */
size_t h5_chunk_key_size(const slab_object *dataset);

/* Decode a key of a version 1 B-tree, which has no address, and a record of a version 2 B-tree.
 * `position` gets the chunk's place in the grid: its offset divided by `chunks`. */
void h5_chunk_key_decode(const slab_object *dataset, const uint8_t *key, uint64_t *position,
                         h5_chunk *out);
void h5_chunk_record_decode(const slab_node *dataset, const uint8_t *record, size_t size,
                            uint64_t *position, h5_chunk *out);

/* Sets `*stop` to end the walk. */
typedef slab_status (*h5_chunk_visit_fn)(void *context, const uint64_t *position,
                                         const h5_chunk *chunk, bool *stop, slab_error *err);
/* Visits the allocated chunks of a chunked dataset in its index's order, beginning at
 * the position `from`, or with the first if that is NULL. */
slab_status h5_chunks_walk(const slab_node *dataset, const uint64_t *from, h5_chunk_visit_fn visit,
                           void *context, slab_error *err);

#endif
