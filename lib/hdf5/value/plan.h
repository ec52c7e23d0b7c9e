/* A type's conversion to bin form, compiled into a flat list of steps. Nested compounds dissolve,
 * and neighbours that need the same treatment merge, so a plain type is one copy. */
#ifndef SLAB_HDF5_VALUE_PLAN_H
#define SLAB_HDF5_VALUE_PLAN_H

#include "base/arena.h"
#include "slab/type.h"

typedef enum {
    H5_COPY, /* its values are bytes */
    H5_SWAP,
    H5_WIDEN_BFLOAT16,
    H5_LOOK_UP, /* one-byte floats */
    H5_CONVERT_NUMBER,
    H5_PAD_STRING,
    H5_REPEAT, /* the elements of an array, by a plan of their own */
    /* These vary in size. */
    H5_FETCH_STRING,
    H5_FETCH_SEQUENCE,
    H5_RESOLVE_REFERENCE,
} h5_action;

typedef struct h5_plan h5_plan;

/* Turns `count` adjacent values at `offset` in the stored element into the next bytes of its bin
 * form. */
typedef struct {
    h5_action action;
    size_t offset, count;
    size_t stored_size, size; /* of one value; `size` is 0 where it varies */
    const slab_type *type;
    const h5_plan *inner; /* to repeat, or for a sequence's elements */
    const uint8_t *table; /* to look up in: the bin form of each byte */
} h5_step;

struct h5_plan {
    size_t stored_size, size; /* of one element; `size` is 0 where it varies */
    size_t count;
    h5_step steps[];
};

/* NULL without memory. */
const h5_plan *h5_plan_compile(const slab_type *type, slab_arena *arena);
bool h5_plan_is_plain(const h5_plan *plan);

/* For plans and steps of fixed size. Both convert `count` adjacent things: elements, or the step's
 * values. */
void h5_plan_run(const h5_plan *plan, const uint8_t *from, size_t count, uint8_t *to);
void h5_step_run(const h5_step *step, const uint8_t *from, size_t count, uint8_t *to);

#endif
