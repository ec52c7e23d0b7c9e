/* A hash table from file addresses to numbers, by which walks remember where they have been. */
#ifndef SLAB_HDF5_ADDRESS_MAP_H
#define SLAB_HDF5_ADDRESS_MAP_H

#include "base/arena.h"
#include "slab/error.h"

/* All zeros is an empty map. Its memory is that of the arena given with each addition. */
typedef struct {
    struct h5_address_slot *slots;
    size_t count, capacity;
} h5_address_map;

#define H5_ABSENT SIZE_MAX

/* The address's number, or H5_ABSENT. */
size_t h5_address_map_find(const h5_address_map *map, uint64_t address);
/* Gives an absent address the next number, counting from 0. */
slab_status h5_address_map_add(h5_address_map *map, slab_arena *arena, uint64_t address,
                               slab_error *err);

#endif
