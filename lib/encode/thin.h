/* Zeros, NaN or a fill value often make up most of a block of numbers. Such a value is kept once,
 * so that it is turned into text once. */
#ifndef SLAB_ENCODE_THIN_H
#define SLAB_ENCODE_THIN_H

#include "encode/number.h"

typedef struct {
    uint64_t rare; /* a bit for each number that is not the common one, from the lowest */
    size_t count;
    uint8_t
        values[SLAB_NUMBER_BLOCK * sizeof(uint64_t)]; /* the common one, the rare, and padding */
} slab_thinned;

/* False where it would not pay. `count` is from 1 to SLAB_NUMBER_BLOCK. */
bool slab_thin(slab_number number, const uint8_t *from, size_t count, slab_thinned *out);

#endif
