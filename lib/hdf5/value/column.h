/* The same place in each of `count` elements, before and after a conversion. */
#ifndef SLAB_HDF5_VALUE_COLUMN_H
#define SLAB_HDF5_VALUE_COLUMN_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *from;
    uint8_t *to;
    size_t from_stride, to_stride, count;
} h5_column;

#endif
