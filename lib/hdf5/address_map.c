#include "hdf5/address_map.h"

#include "slab/hash.h"

#define LEAST_CAPACITY 8

/* Open addressing. The capacity is a power of two, and at most half is used. */
typedef struct h5_address_slot {
    uint64_t address;
    size_t ordinal; /* the number plus one; 0 in a free slot */
} slot;

static slot *slot_for(const h5_address_map *map, uint64_t address)
{
    size_t mask = map->capacity - 1;
    size_t at = slab_hash(&address, sizeof address, 0) & mask;
    while (map->slots[at].ordinal && map->slots[at].address != address)
        at = (at + 1) & mask;
    return &map->slots[at];
}

size_t h5_address_map_find(const h5_address_map *map, uint64_t address)
{
    size_t ordinal = map->count ? slot_for(map, address)->ordinal : 0;
    return ordinal ? ordinal - 1 : H5_ABSENT;
}

static slab_status grow(h5_address_map *map, slab_arena *arena, slab_error *err)
{
    h5_address_map grown = {.count = map->count,
                            .capacity = map->capacity ? 2 * map->capacity : LEAST_CAPACITY};
    grown.slots = slab_arena_alloc(arena, grown.capacity, sizeof(slot));
    if (!grown.slots)
        return slab_no_memory(err);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].ordinal)
            *slot_for(&grown, map->slots[i].address) = map->slots[i];
    *map = grown;
    return SLAB_OK;
}

slab_status h5_address_map_add(h5_address_map *map, slab_arena *arena, uint64_t address,
                               slab_error *err)
{
    if (2 * map->count >= map->capacity)
        SLAB_TRY(grow(map, arena, err));
    *slot_for(map, address) = (slot){address, ++map->count};
    return SLAB_OK;
}
