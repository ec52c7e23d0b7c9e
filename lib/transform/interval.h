/* Exact tests on stored numbers. `where` and the missing-value rule both come down to asking
 * whether a number lies in an interval, which is answered in the number's own type. */
#ifndef SLAB_TRANSFORM_INTERVAL_H
#define SLAB_TRANSFORM_INTERVAL_H

#include "slab/type.h"

#include <float.h>

/* Elements that a kernel takes at once: few enough for the stack and the first-level cache. */
#define SLAB_STRIP 1024

/* Names a type for reading numbers in bin form, which are not aligned. */
#define SLAB_UNALIGNED __attribute__((aligned(1), may_alias))

/* Each is one instruction, and gives `b` if either is NaN. */
#define SLAB_LESSER(a, b) ((a) < (b) ? (a) : (b))
#define SLAB_GREATER(a, b) ((a) > (b) ? (a) : (b))

/* Holds every stored number without rounding. */
typedef long double slab_exact;
static_assert(LDBL_MANT_DIG >= 64, "long double must hold 64-bit integers");

typedef struct {
    slab_number number;
    bool negated;         /* numbers outside it pass, NaN among them */
    uint64_t first, span; /* integers: first up to first + span, modulo the type's width */
    double low, high;     /* floats */
} slab_interval;

slab_exact slab_exact_read(slab_number number, const uint8_t *bytes);
/* What a float type makes of `value`. Values beyond its range, and integer types, leave it. */
slab_exact slab_exact_round(slab_number number, slab_exact value);

/* The numbers of that type from `low` to `high`, both included. None if either is NaN. */
slab_interval slab_interval_of(slab_number number, slab_exact low, slab_exact high, bool negated);
/* Sets the flag of each number that does not pass, and leaves the others. count <= SLAB_STRIP. */
void slab_interval_reject(const slab_interval *interval, const uint8_t *numbers, size_t count,
                          uint8_t *flags);

#endif
