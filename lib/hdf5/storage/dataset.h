/* The parsed form of a dataset, which the modules of this folder share. */
#ifndef SLAB_HDF5_STORAGE_DATASET_H
#define SLAB_HDF5_STORAGE_DATASET_H

#include "hdf5/filter/pipeline.h"
#include "hdf5/storage/storage.h"
#include "hdf5/value/datatype.h"

/* The first four are numbered as the layout message numbers them. */
typedef enum { H5_COMPACT, H5_CONTIGUOUS, H5_CHUNKED, H5_VIRTUAL, H5_EXTERNAL } h5_layout_kind;

typedef struct {
    h5_layout_kind kind;
    uint64_t origin; /* of the message, for errors */
    /* Of the elements, the chunk index, or the heap collection that holds the mappings.
     * H5_UNDEFINED if nothing is stored. */
    uint64_t address;
    /* Of compact or contiguous data, or of a single chunk, as stored. H5_UNDEFINED if the message
     * does not say. */
    uint64_t size;
    const uint8_t *compact;
    uint32_t heap_index;

    unsigned rank; /* of the chunks */
    const uint64_t *chunks;
    h5_index_kind index;
    bool plain_edges; /* chunks that reach past the shape are not filtered */
    uint32_t skipped; /* the filter mask of a single chunk */
} h5_layout;

typedef struct {
    slab_object object;
    h5_datatype datatype;
    h5_pipeline pipeline;
    h5_layout layout;
    const uint8_t *blank; /* what an unwritten element reads as, in stored form; NULL for zeros */

    uint64_t chunk_bytes; /* of one decoded chunk */
    const struct h5_raw_files *raw_files;
    const struct h5_mappings *mappings;
    /* Only in an object that h5_dataset_refresh made. Per mapping: if it is numbered, how many of
     * its sources exist; if it grows, how many indexes its source has along the unlimited axis, or
     * H5_UNDEFINED if that is absent. */
    const uint64_t *lengths;
} h5_dataset;

static inline const h5_dataset *h5_dataset_of(const slab_node *node)
{
    return (const h5_dataset *)node->object;
}

static inline size_t h5_stored_size(const h5_dataset *dataset)
{
    return dataset->datatype.type->stored.size;
}

const char *h5_layout_name(h5_layout_kind kind);
slab_status h5_layout_parse(const slab_file *file, slab_cursor body, slab_arena *arena,
                            h5_layout *out, slab_error *err);

#endif
