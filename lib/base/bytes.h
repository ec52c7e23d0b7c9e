/* Little-endian integers of up to 8 bytes, at any address. The usual sizes are spelled out so that
 * they cost a move and not a call, and so that loops over them vectorise. */
#ifndef SLAB_BASE_BYTES_H
#define SLAB_BASE_BYTES_H

#include "base/simd.h"

#include <stdint.h>
#include <string.h>

SLAB_INLINE uint64_t slab_load(const uint8_t *from, size_t size)
{
    uint16_t two;
    uint32_t four;
    uint64_t value = 0;
    switch (size) {
    case 2:
        memcpy(&two, from, 2);
        return two;
    case 4:
        memcpy(&four, from, 4);
        return four;
    case 8:
        memcpy(&value, from, 8);
        return value;
    default:
        while (size--)
            value = value << 8 | from[size];
        return value;
    }
}

SLAB_INLINE void slab_store(uint8_t *to, uint64_t value, size_t size)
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

#endif
