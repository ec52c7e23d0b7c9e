/* Types and values made by hand, and a stand-in for the stream that drives an encoder. */
#ifndef SLAB_TESTS_ENCODE_HARNESS_H
#define SLAB_TESTS_ENCODE_HARNESS_H

#include "support.h"

#include "base/checked.h"
#include "encode/encoder.h"

#define NUMBER(name) slab_number_type(SLAB_##name)
#define SHAPE(...)                                                                                 \
    ((slab_shape){.rank = SLAB_COUNT_OF(((uint64_t[]){__VA_ARGS__})), .dims = {__VA_ARGS__}})

extern const slab_type variable_string, boolean;

slab_type compound_of(const slab_member *members, size_t count);
slab_type array_of(const slab_type *base, unsigned rank, const uint64_t *dims);
/* Appends a variable-size value in bin form. */
void put_counted(slab_chain *values, const void *bytes, size_t size);

typedef struct {
    slab_query query;
    slab_stream_info info; /* give type, shape and filtered; the encoder sets the rest */
    const void *values;
    uint64_t kept;  /* elements, if `info.filtered` */
    uint64_t batch; /* the most elements in one; 0 for all */
    slab_pool *pool;
    slab_chain out;
} trial;

/* Clears `out` and encodes into it. */
slab_status run_trial(trial *run, slab_error *err);
/* Checks that the text is the same whatever the size of the batches. Clears `out`. */
void expect_text(trial *run, const char *expected);

#endif
