/* What walks over B-trees of the two versions have in common. */
#ifndef SLAB_HDF5_WALK_H
#define SLAB_HDF5_WALK_H

#include "hdf5/btree.h"

typedef struct {
    const slab_file *file;
    const h5_walk *walk;
    uint64_t entered; /* bytes of nodes */
} h5_walker;

/* A last record may be short. */
static inline slab_cursor h5_record_at(slab_cursor records, size_t index, size_t record_size)
{
    slab_cursor_take(&records, index * record_size);
    return slab_cursor_child(&records, slab_min(record_size, slab_cursor_left(&records)));
}

static inline bool h5_walker_done(const h5_walker *walker)
{
    return walker->walk->done && *walker->walk->done;
}

static inline int h5_walker_locate(const h5_walker *walker, slab_cursor record)
{
    return walker->walk->locate ? walker->walk->locate(walker->walk->context, record) : 0;
}

/* Levels fall on the way down, so a walk ends. But nodes that share children could make it take
 * for ever; in a true tree the nodes together are smaller than the file. */
static inline slab_status h5_walker_enter(h5_walker *walker, slab_cursor records, slab_error *err)
{
    const slab_source *source = &walker->file->source;
    walker->entered += H5_SIGNATURE_SIZE + records.size;
    if (walker->entered >
        (source->growing ? h5_allowance(walker->file) + source->size : source->size))
        return slab_corrupt(err, records.origin, "B-tree reaches the same nodes over and over");
    return walker->walk->session ? slab_session_check(walker->walk->session, err) : SLAB_OK;
}

/* The first of `count` records that does not lie before the range. */
static inline size_t h5_walker_first(const h5_walker *walker, slab_cursor records, size_t count,
                                     size_t record_size)
{
    size_t low = 0, high = walker->walk->locate ? count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (h5_walker_locate(walker, h5_record_at(records, middle, record_size)) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
