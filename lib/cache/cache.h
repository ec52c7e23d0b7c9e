/* Immutable, counted values under one budget, shared between threads. Eviction only drops the
 * cache's reference. A value used twice is protected, so a scan does not flush the hot set. */
#ifndef SLAB_CACHE_CACHE_H
#define SLAB_CACHE_CACHE_H

#include "slab/error.h"
#include "slab/ref.h"

typedef struct slab_cache slab_cache;
/* The entries of one version of one file. A value must not hold the owner of its own scope. */
typedef struct slab_scope slab_scope;

/* Makes a value that begins with a slab_ref, with no lock held. */
typedef slab_status (*slab_load_fn)(void *context, void **out, slab_error *err);

typedef struct {
    /* The identity. Values of different kinds differ by their loaders. */
    slab_load_fn load;
    uint64_t number;
    const void *name; /* optional bytes, copied */
    size_t name_size;

    /* Concurrent callers wait for a single load. Only for costly loads that a file cannot make
     * depend on each other in a circle. */
    bool once;
    /* The weight to expect, if it can be large and the load asks the cache for nothing else that
     * is. Large values load one at a time, and one that exceeds the budget is kept on top of it. */
    uint64_t size;
} slab_key;

slab_cache *slab_cache_new(uint64_t budget); /* NULL without memory */
void slab_cache_free(slab_cache *cache);     /* after its scopes */
void slab_cache_counts(slab_cache *cache, uint64_t *hits, uint64_t *misses, uint64_t *weight);

slab_scope *slab_scope_new(slab_cache *cache); /* NULL without memory */
void slab_scope_free(slab_scope *scope);       /* drops its entries */

/* Drops the values that `unwanted` picks. It is called under a lock, so it must be quick. */
void slab_scope_prune(slab_scope *scope, bool (*unwanted)(const void *value));

/* Lends the cache's budget, and a little on top, to work that needs much memory for a while.
 * Grants up to `wanted` bytes, or 0 if fewer than `least` are free. More than is lendable goes to
 * one borrower at a time. */
uint64_t slab_scope_borrow(slab_scope *scope, uint64_t wanted, uint64_t least);
void slab_scope_repay(slab_scope *scope, uint64_t granted);
uint64_t slab_scope_lendable(const slab_scope *scope);

/* `out` is the address of a pointer to the value, which the caller releases. Failures are not
 * cached. */
slab_status slab_cache_get(slab_scope *scope, const slab_key *key, void *context, void *out,
                           slab_error *err);
/* The value if it is there, retained; else NULL. */
void *slab_cache_peek(slab_scope *scope, const slab_key *key);
/* Stores a value, retaining it, in place of any other. It may fail to, silently. */
void slab_cache_put(slab_scope *scope, const slab_key *key, const void *value);

#endif
