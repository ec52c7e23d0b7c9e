/* Reading the text of query parameters. Errors name the parameter and what it accepts. */
#ifndef SLAB_PARAMETER_H
#define SLAB_PARAMETER_H

#include "slab/error.h"

#include <stddef.h>

/* The position of `text` among NULL-terminated `choices`. NULL text leaves `out` alone. */
slab_status slab_parse_choice(const char *name, const char *text, const char *const *choices,
                              unsigned *out, slab_error *err);
/* The value of the decimal digits at `text`, saturating at UINT64_MAX; 0 if there are none. Returns
 * their end. */
const char *slab_read_digits(const char *text, uint64_t *out);
/* Decimal digits. NULL text leaves `out` alone. */
slab_status slab_parse_count(const char *name, const char *text, uint64_t least, uint64_t most,
                             uint64_t *out, slab_error *err);
/* "lo:hi": finite, and lo <= hi. */
slab_status slab_parse_range(const char *text, double *low, double *high, slab_error *err);

/* The one of NULL-terminated `choices` that takes the fewest edits to reach from `text`. */
const char *slab_nearest(const char *text, const char *const *choices);

#endif
