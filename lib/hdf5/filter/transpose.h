/* Undoes the transpositions that writers apply to help a compressor. Buffers never overlap. */
#ifndef SLAB_HDF5_FILTER_TRANSPOSE_H
#define SLAB_HDF5_FILTER_TRANSPOSE_H

#include <stddef.h>
#include <stdint.h>

/* `from` holds byte 0 of every element, then byte 1, and so on; then, as they are, the last of its
 * `size` bytes that make no whole element. */
void h5_unshuffle(const uint8_t *from, size_t size, size_t element_size, uint8_t *to);

/* `from` holds bit 0 of each of `size` bytes, then bit 1, and so on. `size` is a multiple of 8. */
void h5_unshuffle_bits(const uint8_t *from, size_t size, uint8_t *to);

/* The twins without vector instructions. They begin at element or byte `first`, and so also finish
 * what the vector kernels leave. */
void h5_unshuffle_portable(const uint8_t *from, size_t count, size_t element_size, size_t first,
                           uint8_t *to);
void h5_unshuffle_bits_portable(const uint8_t *from, size_t size, size_t first, uint8_t *to);

#endif
