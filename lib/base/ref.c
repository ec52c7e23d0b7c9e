#include "slab/ref.h"

void *slab_retain(const void *value)
{
    slab_ref *ref = (slab_ref *)value;
    if (ref)
        atomic_fetch_add_explicit(&ref->count, 1, memory_order_relaxed);
    return ref;
}

void slab_release(const void *value)
{
    slab_ref *ref = (slab_ref *)value;
    if (ref && atomic_fetch_sub_explicit(&ref->count, 1, memory_order_acq_rel) == 1)
        ref->destroy(ref);
}
