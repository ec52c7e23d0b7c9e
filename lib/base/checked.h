/* Size arithmetic that cannot wrap unnoticed. */
#ifndef SLAB_BASE_CHECKED_H
#define SLAB_BASE_CHECKED_H

#include <stdckdint.h>
#include <stdint.h>

#define SLAB_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* False on overflow. */
[[nodiscard]] static inline bool slab_add(uint64_t a, uint64_t b, uint64_t *sum)
{
    return !ckd_add(sum, a, b);
}

[[nodiscard]] static inline bool slab_multiply(uint64_t a, uint64_t b, uint64_t *product)
{
    return !ckd_mul(product, a, b);
}

/* UINT64_MAX on overflow, which then fails any comparison with a limit. */
static inline uint64_t slab_saturated_sum(uint64_t a, uint64_t b)
{
    uint64_t sum;
    return slab_add(a, b, &sum) ? sum : UINT64_MAX;
}

static inline uint64_t slab_saturated_product(uint64_t a, uint64_t b)
{
    uint64_t product;
    return slab_multiply(a, b, &product) ? product : UINT64_MAX;
}

static inline uint64_t slab_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t slab_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t slab_divide_up(uint64_t a, uint64_t b)
{
    return a / b + (a % b != 0);
}

/* floor(a * b / c) with no overflow in between; a <= c. */
static inline uint64_t slab_fraction(uint64_t a, uint64_t b, uint64_t c)
{
    __extension__ typedef unsigned __int128 wide;
    return (uint64_t)((wide)a * b / c);
}

#endif
