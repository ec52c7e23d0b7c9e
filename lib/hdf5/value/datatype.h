/* The datatype message, and the conversion of stored elements to bin form. */
#ifndef SLAB_HDF5_VALUE_DATATYPE_H
#define SLAB_HDF5_VALUE_DATATYPE_H

#include "base/cursor.h"
#include "model/format.h"

/* Immutable. What it points to lives in the arena that it was parsed into. */
typedef struct {
    const slab_type *type; /* `stored.size` is never 0; `size` is 0 where the bin form varies */
    bool plain;            /* stored elements are in bin form already: share them, or sendfile */
    const struct h5_plan *plan;
} h5_datatype;

/* Reads a datatype message that is not a pointer to a shared one, and copies what it keeps.
 * `offset_size` is the width of the file's addresses. */
slab_status h5_datatype_parse(slab_cursor *message, unsigned offset_size, slab_arena *arena,
                              h5_datatype *out, slab_error *err);

/* Converts adjacent elements of a type whose bin form has a fixed size. `to` takes
 * `count * type->size` bytes and does not overlap `from`. Neither need be aligned. */
void h5_convert_fixed(const h5_datatype *datatype, const uint8_t *from, size_t count, uint8_t *to);

/* Appends adjacent elements of any type in bin form, following them into the global heap and
 * resolving references. Give it a whole batch at once. `most_bytes` is that of slab_read_options.
 * After a failure `into` may hold a part. */
slab_status h5_convert(slab_session *session, slab_file *file, const h5_datatype *datatype,
                       const uint8_t *from, size_t count, uint64_t most_bytes, slab_chain *into,
                       slab_error *err);

#endif
