/* Chunks in the cache: filtered ones decoded, and small unfiltered ones in pages of the file. */
#ifndef SLAB_HDF5_STORAGE_CHUNK_H
#define SLAB_HDF5_STORAGE_CHUNK_H

#include "hdf5/storage/dataset.h"

/* Whether the dataset's last step in decoding only puts the bytes of each element together. With
 * bit 0 of `skipped` set, a chunk is then decoded to planes: every first byte, every second... */
bool h5_chunk_has_planes(const h5_dataset *dataset);

/* SLAB_UNSUPPORTED or SLAB_LIMIT if the chunk cannot be decoded. */
slab_status h5_chunk_check(const slab_node *node, const h5_chunk *chunk, slab_error *err);
/* The decoded chunk if it is in the cache, or NULL. Release it. */
const slab_block *h5_chunk_peek(const slab_node *node, const h5_chunk *chunk);
/* Leaves it in the cache, unless it is only `passing`. */
slab_status h5_chunk_decode(const slab_node *node, const h5_chunk *chunk, bool passing,
                            const slab_block **out, slab_error *err);

/* Whether unfiltered chunks are so small that a system call each would be most of their cost. */
bool h5_chunks_are_paged(const slab_node *node);

/* All zeros is no page. Release `block` when done. */
typedef struct {
    const slab_block *block;
    uint64_t address;
} h5_page;

/* The bytes of an unfiltered chunk, which last until `page` is used again. */
slab_status h5_chunk_in_page(const slab_node *node, const h5_chunk *chunk, h5_page *page,
                             const uint8_t **out, slab_error *err);

#endif
