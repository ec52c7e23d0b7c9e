/* One lookup over the six chunk indexes (specification, appendix C): a position in the chunk grid
 * goes in; address, size and filter mask come out. */
#ifndef SLAB_HDF5_STORAGE_INDEX_INDEX_H
#define SLAB_HDF5_STORAGE_INDEX_INDEX_H

#include "hdf5/storage/dataset.h"

/* Adjacent entries of a fixed or extensible array: those from number `first` up to `end`. */
typedef struct {
    uint64_t first, end;
    const uint8_t *bytes; /* NULL if none of them was ever written */
    size_t size;          /* of one */
} h5_entries;

/* Keeps the leaf or page that it used last, so that the lookup of a neighbour touches neither the
 * cache nor the upper levels. Not thread-safe. */
typedef struct {
    const slab_file *file;
    const h5_dataset *dataset;
    const void *leaf;   /* counted; its type is the index's own affair */
    h5_entries entries; /* in `leaf` */
} h5_index;

/* Whether the dataset's shape is one that its kind of index can describe. */
slab_status h5_index_check(const h5_dataset *dataset, slab_error *err);

static inline h5_index h5_index_open(const slab_node *node)
{
    return (h5_index){.file = node->file, .dataset = h5_dataset_of(node)};
}

static inline void h5_index_close(h5_index *index)
{
    slab_release(index->leaf);
}

/* Whether the chunk at that position holds any element of the present shape. */
bool h5_position_is_inside(const slab_object *dataset, const uint64_t *position);

/* `position` lies inside the shape. The mask that comes out has no bits beyond the pipeline's, and
 * covers edge chunks that the layout leaves unfiltered. */
slab_status h5_index_find(h5_index *index, const uint64_t *position, h5_chunk *out,
                          slab_error *err);

/* The axis along which a walk's positions never go back. */
unsigned h5_index_front_axis(const h5_dataset *dataset);

/* The mask of a chunk to which no filter was applied. */
static inline uint32_t h5_all_filters(const h5_dataset *dataset)
{
    return (uint32_t)((UINT64_C(1) << dataset->pipeline.count) - 1);
}

#endif
