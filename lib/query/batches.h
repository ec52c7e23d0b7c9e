/* Reads a selection in C order, a batch at a time.
 *
 * C order runs across chunks: the elements that share chunks form a *band*. A band that exceeds
 * the allowance is read whole into memory borrowed from the cache, and handed out in portions, so
 * that its chunks are decoded once. One that exceeds even that takes several passes. */
#ifndef SLAB_QUERY_BATCHES_H
#define SLAB_QUERY_BATCHES_H

#include "model/batch.h"
#include "model/format.h"

typedef struct {
    size_t box;
    uint64_t element;
} slab_position;

typedef struct {
    const slab_node *dataset;
    const slab_selection *selection;
    slab_read_options options;
    const slab_type *type;
    slab_grain grain;
    bool surveyed;      /* the grain is known */
    slab_position next; /* to read */
    uint64_t unread;
    uint64_t weight;   /* bytes in an element: a running guess where it varies */
    slab_batch staged; /* read, and not yet handed out */
    slab_position staged_at;
    uint64_t loan;
    bool impatient; /* never waits for memory, since its owner holds some already */
} slab_batches;

/* Borrows its arguments. */
slab_batches slab_batches_of(const slab_node *dataset, const slab_selection *selection,
                             const slab_read_options *options);
/* Narrows them to `count` elements from `first` on, before any is read. */
void slab_batches_narrow(slab_batches *batches, uint64_t first, uint64_t count);
/* Replaces what is left by fixed-size elements that are ready, and empties `ready`. */
void slab_batches_replace(slab_batches *batches, const slab_type *type, slab_batch *ready);

/* Fills an empty batch with about `allowance` bytes. It stays empty if the memory for a band is
 * lent to others. */
slab_status slab_batches_next(slab_batches *batches, uint64_t allowance, slab_batch *out,
                              slab_error *err);
uint64_t slab_batches_left(const slab_batches *batches);
/* Forgets a borrowed band, whose rest is then read again. False if there is none. */
bool slab_batches_unstage(slab_batches *batches);
void slab_batches_clear(slab_batches *batches);

#endif
