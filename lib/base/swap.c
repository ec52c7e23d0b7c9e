#include "base/swap.h"

#include "base/simd.h"

#include <string.h>

#define DEFINE_SWAP(bits)                                                                          \
    SLAB_VECTORISED static void swap_##bits(const uint8_t *from, size_t count, uint8_t *to)        \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            uint##bits##_t value;                                                                  \
            memcpy(&value, from + i * sizeof value, sizeof value);                                 \
            value = __builtin_bswap##bits(value);                                                  \
            memcpy(to + i * sizeof value, &value, sizeof value);                                   \
        }                                                                                          \
    }

DEFINE_SWAP(16)
DEFINE_SWAP(32)
DEFINE_SWAP(64)

static void swap_any(const uint8_t *from, size_t count, size_t size, uint8_t *to)
{
    for (; count--; from += size, to += size) {
        for (size_t i = 0; 2 * i < size; i++) {
            uint8_t low = from[i];
            to[i] = from[size - 1 - i];
            to[size - 1 - i] = low;
        }
    }
}

void slab_swap(const uint8_t *from, size_t count, size_t size, uint8_t *to)
{
    if (size == 2)
        swap_16(from, count, to);
    else if (size == 4)
        swap_32(from, count, to);
    else if (size == 8)
        swap_64(from, count, to);
    else
        swap_any(from, count, size, to);
}
