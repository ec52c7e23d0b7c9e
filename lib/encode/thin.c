#include "encode/thin.h"

#include "base/bytes.h"
#include "base/checked.h"

enum {
    BLOCK = SLAB_NUMBER_BLOCK,
    MOST_RARE = BLOCK / 2 - 1,
    GLANCE = 16,      /* numbers that are looked at first, since most blocks have no common one */
    FEWEST_PAIRS = 4, /* of equal neighbours among those */
    LANES = 8,        /* a multiple of this many floats prints faster than a few fewer */
};
static_assert(BLOCK == 64, "`rare` has a bit for each number");

/* The common value is taken to be the last in the glance that stands twice in a row. */
SLAB_INLINE bool thin(const uint8_t *from, size_t size, slab_thinned *out)
{
    uint32_t pairs = 0, last = 0;
    for (uint32_t i = 0; i < GLANCE; i++) {
        uint32_t same = slab_load(from + i * size, size) == slab_load(from + (i + 1) * size, size);
        pairs += same;
        last = i * same > last ? i * same : last;
    }
    if (pairs < FEWEST_PAIRS)
        return false;
    uint64_t common = slab_load(from + last * size, size), rare = 0;
    for (uint64_t i = 0; i < BLOCK; i++)
        rare |= (uint64_t)(slab_load(from + i * size, size) != common) << i;
    size_t count = 1 + (size_t)__builtin_popcountll(rare);
    if (count > 1 + MOST_RARE)
        return false;
    out->rare = rare;
    out->count = slab_divide_up(count, LANES) * LANES;
    for (size_t i = 0; i <= MOST_RARE; i++)
        slab_store(out->values + i * size, common, size);
    for (size_t i = 1; rare; i++, rare &= rare - 1)
        memcpy(out->values + i * size, from + (size_t)__builtin_ctzll(rare) * size, size);
    return true;
}

SLAB_VECTORISED static bool thin_floats(const uint8_t *from, size_t size,
                                        slab_thinned *restrict out)
{
    return size == 8 ? thin(from, 8, out) : thin(from, 4, out);
}

bool slab_thin(slab_number number, const uint8_t *from, size_t count, slab_thinned *out)
{
    size_t size = slab_number_size(number);
    if (memcmp(from, from + size, (count - 1) * size) != 0)
        return count == BLOCK && (number == SLAB_F32 || number == SLAB_F64) &&
               thin_floats(from, size, out);
    out->rare = 0;
    out->count = 1;
    memcpy(out->values, from, size);
    return true;
}
