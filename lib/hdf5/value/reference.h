/* References to objects, regions and attributes, as JSON text. */
#ifndef SLAB_HDF5_VALUE_REFERENCE_H
#define SLAB_HDF5_VALUE_REFERENCE_H

#include "hdf5/paths.h"
#include "hdf5/value/global_heap.h"

/* What one batch's references share. Set the first two, and zero the rest. */
typedef struct {
    slab_session *session;
    h5_heap_reader *heap;
    const h5_paths *paths; /* loaded by the first reference that is set */
    slab_arena scratch;
} h5_resolver;

/* Writes null for a reference that is unset or leads nowhere, and the target's path for a plain
 * one. Any other is an object: `path`, with `selection` or `attribute`, and with `file` if it leads
 * to another. */
slab_status h5_reference_write(h5_resolver *resolver, const slab_type *type, const uint8_t *stored,
                               slab_chain *out, slab_error *err);
void h5_resolver_clear(h5_resolver *resolver);
/* Whether it holds references of HDF5 1.12, whose text may depend on other files. */
bool h5_type_may_name_files(const slab_type *type);

#endif
