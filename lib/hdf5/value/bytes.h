/* Little-endian integers at any address. */
#ifndef SLAB_HDF5_VALUE_BYTES_H
#define SLAB_HDF5_VALUE_BYTES_H

#include <stdint.h>
#include <string.h>

/* For a function that is to be compiled afresh around each caller's constant sizes. */
#define H5_SPECIALISED static inline __attribute__((always_inline))

/* Of at most 8 bytes. The usual sizes are spelled out so that they cost a move and not a call. */
static inline uint64_t h5_load(const uint8_t *from, size_t size)
{
    uint64_t value = 0;
    if (size == 8)
        memcpy(&value, from, 8);
    else if (size == 4)
        memcpy(&value, from, 4);
    else if (size == 2)
        memcpy(&value, from, 2);
    else
        while (size--)
            value = value << 8 | from[size];
    return value;
}

static inline void h5_store(uint8_t *to, uint64_t value, size_t size)
{
    if (size == 8)
        memcpy(to, &value, 8);
    else if (size == 4)
        memcpy(to, &value, 4);
    else if (size == 2)
        memcpy(to, &value, 2);
    else
        for (size_t i = 0; i < size; i++)
            to[i] = (uint8_t)(value >> 8 * i);
}

/* The same place in each of `count` elements, before and after a conversion. */
typedef struct {
    const uint8_t *from;
    uint8_t *to;
    size_t from_stride, to_stride, count;
} h5_column;

#endif
