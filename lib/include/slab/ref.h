/* Reference counting for immutable values that threads and the cache share. */
#ifndef SLAB_REF_H
#define SLAB_REF_H

#include <stdatomic.h>
#include <stddef.h>

/* The first member of every shared value. */
typedef struct {
    atomic_size_t count;
    size_t weight; /* bytes that the value keeps alive, as charged to a cache */
    void (*destroy)(void *value);
} slab_ref;

static inline void slab_ref_init(slab_ref *ref, size_t weight, void (*destroy)(void *value))
{
    atomic_init(&ref->count, 1);
    ref->weight = weight;
    ref->destroy = destroy;
}

/* `value` begins with a slab_ref. Both accept NULL. */
void *slab_retain(const void *value);
void slab_release(const void *value);

#endif
