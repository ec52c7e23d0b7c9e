/* A fast 64-bit hash, equal on every machine. Not cryptographic. */
#ifndef SLAB_HASH_H
#define SLAB_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t slab_hash(const void *bytes, size_t size, uint64_t seed);

#endif
