/* What each kind of chunk index provides, and what they share. All are called only once the index
 * has an address, and leave `out` alone for a chunk that is not allocated. */
#ifndef SLAB_HDF5_STORAGE_INDEX_KINDS_H
#define SLAB_HDF5_STORAGE_INDEX_KINDS_H

#include "hdf5/btree.h"
#include "hdf5/storage/index/index.h"

/* B-trees are sorted by position. */
slab_status h5_btree1_find_chunk(h5_index *index, const uint64_t *position, h5_chunk *out,
                                 slab_error *err);
slab_status h5_btree2_find_chunk(h5_index *index, const uint64_t *position, h5_chunk *out,
                                 slab_error *err);

typedef struct {
    const slab_node *node;
    const uint64_t *from; /* never NULL */
    h5_chunk_visit_fn visit;
    void *context;
    bool stop;
} h5_chunk_walk;

slab_status h5_btree1_walk_chunks(h5_chunk_walk *walk, slab_error *err);
slab_status h5_btree2_walk_chunks(h5_chunk_walk *walk, slab_error *err);

/* The records of a B-tree node, each with `rank` 64-bit coordinates somewhere inside it. */
typedef struct {
    const uint8_t *keys; /* the coordinates in the first record */
    size_t count, record_size;
    unsigned rank;
} h5_keys;

/* Negative, zero or positive as the stored coordinates come before, at or after `wanted`. */
int h5_key_compare(const uint8_t *key, const uint64_t *wanted, unsigned rank);
/* How many of the keys come before `wanted`, or are equal to it. */
size_t h5_keys_up_to(const h5_keys *keys, const uint64_t *wanted);
/* Whether `wanted` lies between the first key and the last. */
bool h5_keys_span(const h5_keys *keys, const uint64_t *wanted);

/* The other indexes number the chunks of the largest shape that the dataset may take. */
void h5_computed_chunk(const h5_dataset *dataset, uint64_t number, h5_chunk *out);
/* Each of these sets `index->leaf`, which is empty, and `index->entries` to cover `number`. */
slab_status h5_fixed_array_seek(h5_index *index, uint64_t number, slab_error *err);
slab_status h5_extensible_array_seek(h5_index *index, uint64_t number, slab_error *err);

/* Decodes an array entry, or the start of a version 2 B-tree record: an address and, only if there
 * are filters, a size of any width and a mask. */
void h5_entry_decode(const slab_file *file, const h5_dataset *dataset, const uint8_t *entry,
                     size_t size, h5_chunk *out);
/* Whether such an entry can have this size. `what` lies at `address`, and states it. */
slab_status h5_entry_check(const h5_index *index, uint64_t size, const char *what, uint64_t address,
                           slab_error *err);

#endif
