/*   version 1   version, rank, flags, padding:5, sizes, [maximum sizes]
 *   version 2   version, rank, flags, class, sizes, [maximum sizes] */
#include "hdf5/dataspace.h"

#include <inttypes.h>

#define HAS_MAXIMUM 0x01

enum { SCALAR, SIMPLE, EMPTY };

static slab_status read_sizes(const slab_file *file, slab_cursor *c, bool has_maximum,
                              h5_dataspace *out, slab_error *err)
{
    slab_shape *shape = &out->shape;
    for (unsigned axis = 0; axis < shape->rank; axis++)
        out->maxshape[axis] = shape->dims[axis] = h5_length(file, c);
    for (unsigned axis = 0; has_maximum && axis < shape->rank; axis++)
        out->maxshape[axis] = h5_optional(c, h5_superblock_of(file)->length_size);
    SLAB_TRY(slab_cursor_status(c, "dataspace message", err));

    for (unsigned axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] > slab_min(out->maxshape[axis], INT64_MAX))
            return slab_corrupt(err, c->origin,
                                "dataspace gives axis %u a size of %" PRIu64 ", above its maximum",
                                axis, shape->dims[axis]);
    if (slab_shape_count(shape) > INT64_MAX)
        return slab_corrupt(err, c->origin, "dataspace has 2^63 elements or more");
    return SLAB_OK;
}

slab_status h5_dataspace_parse(const slab_file *file, slab_cursor body, h5_dataspace *out,
                               slab_error *err)
{
    unsigned version;
    SLAB_TRY(h5_version(&body, "dataspace message", 1, 2, &version, err));
    unsigned rank = (unsigned)slab_cursor_uint(&body, 1);
    bool has_maximum = slab_cursor_uint(&body, 1) & HAS_MAXIMUM;
    uint64_t kind = rank ? SIMPLE : SCALAR;
    if (version == 1)
        slab_cursor_take(&body, 5);
    else
        kind = slab_cursor_uint(&body, 1);
    if (rank > SLAB_MAX_RANK || kind > EMPTY || (rank && kind != SIMPLE))
        return slab_corrupt(err, body.origin, "dataspace of class %" PRIu64 " cannot have rank %u",
                            kind, rank);
    *out = (h5_dataspace){.shape = {.rank = rank, .null = kind == EMPTY}};
    return read_sizes(file, &body, has_maximum, out, err);
}
