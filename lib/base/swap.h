#ifndef SLAB_BASE_SWAP_H
#define SLAB_BASE_SWAP_H

#include <stddef.h>
#include <stdint.h>

/* Reverses the bytes of each of `count` adjacent values. `to` is `from`, or apart from it. */
void slab_swap(const uint8_t *from, size_t count, size_t size, uint8_t *to);

#endif
