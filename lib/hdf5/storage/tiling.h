/* Steps through the chunks that hold elements of a box, in C order, and through no others. */
#ifndef SLAB_HDF5_STORAGE_TILING_H
#define SLAB_HDF5_STORAGE_TILING_H

#include "base/checked.h"
#include "model/selection.h"

typedef struct {
    const slab_box *box;
    const uint64_t *chunks;
    bool done;
    /* The chunk at hand, per axis. */
    uint64_t position[SLAB_MAX_RANK]; /* in the grid */
    uint64_t before[SLAB_MAX_RANK];   /* indexes of the box in earlier chunks */
    slab_box inside;                  /* its part of the box, counted from its corner */
} h5_tiling;

static inline void h5_tiling_enter(h5_tiling *tiling, unsigned axis, uint64_t before)
{
    const slab_slice *slice = &tiling->box->axes[axis];
    uint64_t length = tiling->chunks[axis], index = slice->start + before * slice->step;
    uint64_t start = index % length;
    uint64_t room = slice->step == 1 ? length - start : (length - start - 1) / slice->step + 1;
    tiling->position[axis] = index / length;
    tiling->before[axis] = before;
    tiling->inside.axes[axis] =
        (slab_slice){start, slice->step, slab_min(room, slice->count - before)};
}

static inline void h5_tiling_start(h5_tiling *tiling, const slab_box *box, const uint64_t *chunks)
{
    tiling->box = box;
    tiling->chunks = chunks;
    tiling->done = false;
    tiling->inside.rank = box->rank;
    for (unsigned i = 0; i < box->rank; i++)
        h5_tiling_enter(tiling, i, 0);
}

static inline void h5_tiling_advance(h5_tiling *tiling)
{
    for (unsigned i = tiling->box->rank; i-- > 0;) {
        uint64_t before = tiling->before[i] + tiling->inside.axes[i].count;
        bool wraps = before == tiling->box->axes[i].count;
        if (!wraps || tiling->before[i])
            h5_tiling_enter(tiling, i, wraps ? 0 : before);
        if (!wraps)
            return;
    }
    tiling->done = true;
}

#endif
