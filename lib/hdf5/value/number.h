/* Integers and floats of any width, order and bit layout. */
#ifndef SLAB_HDF5_VALUE_NUMBER_H
#define SLAB_HDF5_VALUE_NUMBER_H

#include "slab/type.h"

#define H5_MOST_EXPONENT_BITS 32

/* The smallest standard number that holds every value, or else float64. */
slab_number h5_integer_number(const slab_stored_type *stored);
slab_number h5_float_number(const slab_stored_type *stored);

/* Whether the stored form is that of `type->number`, byte order aside. */
bool h5_number_is_standard(const slab_type *type);
/* Whether it is the upper half of a little-endian float32. */
bool h5_number_is_bfloat16(const slab_type *type);

/* Adjacent stored numbers to `type->number`. Where that is too narrow, they round to the nearest,
 * ties to even. */
void h5_convert_numbers(const slab_type *type, const uint8_t *from, size_t count, uint8_t *to);

/* The bits of the float nearest to `significand` times 2 to the `exponent`. */
uint64_t h5_nearest_float(slab_number number, bool negative, uint64_t significand,
                          int64_t exponent);

#endif
