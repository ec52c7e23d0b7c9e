/* The blocks and pages that fixed and extensible arrays are made of. Each is cached by itself. */
#ifndef SLAB_HDF5_STORAGE_INDEX_ARRAY_H
#define SLAB_HDF5_STORAGE_INDEX_ARRAY_H

#include "hdf5/storage/index/kinds.h"

/* A signature, a version and the kind of entry begin every block. */
#define H5_ARRAY_PREFIX_SIZE (H5_SIGNATURE_SIZE + 2)

/* Makes a block the index's leaf, in place of the last. `size` counts neither the prefix nor the
 * checksum, and `out` covers just those bytes for as long as it stays the leaf. A block below the
 * header begins with the header's address, which is checked and passed over. */
slab_status h5_array_block(h5_index *index, const char *what, const char *signature,
                           uint64_t address, uint64_t size, slab_cursor *out, slab_error *err);

/* A data block whose entries follow it in pages, each with a checksum of its own. */
typedef struct {
    const char *what;
    uint64_t address;      /* of the first page */
    h5_entries entries;    /* of all the pages, without `bytes` */
    uint64_t page_entries; /* in any page but the last */
    const uint8_t *bitmap; /* of the pages that were written, high bit first */
    uint64_t first_bit;
} h5_pages;

/* Sets `index->entries` to the page that holds entry `number`. */
slab_status h5_array_page(h5_index *index, const h5_pages *pages, uint64_t number, slab_error *err);

#endif
