/* NumPy's names for the bin form of a type. */
#ifndef SLAB_ENCODE_DTYPE_H
#define SLAB_ENCODE_DTYPE_H

#include "slab/chain.h"
#include "slab/type.h"

/* NumPy merges an array of arrays into one: writes its axes, each followed by a comma. */
void slab_put_array_axes(slab_chain *out, const slab_type *type);
/* The `descr` of a type other than an array, as a Python literal in UTF-8. */
void slab_put_python_descr(slab_chain *out, const slab_type *type);

#endif
