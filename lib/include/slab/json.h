/* Strictly valid JSON, written straight into a chain. */
#ifndef SLAB_JSON_H
#define SLAB_JSON_H

#include "slab/chain.h"
#include "slab/type.h"

typedef enum {
    SLAB_JSON_PLAIN = 0,
    SLAB_JSON_QUOTE_INT64 = 1 << 0,
    SLAB_JSON_H5GROVE = 1 << 1, /* compounds as arrays, infinities as null, and so on */
    SLAB_JSON_ASCII = 1 << 2,   /* escape everything else, as a header needs */
} slab_json_style;

/* The style that a request's `int64`, which may be NULL, and its dialect ask for. */
slab_status slab_json_parse_style(const char *int64, bool h5grove, unsigned *out, slab_error *err);

/* A quoted string. A byte that is not part of valid UTF-8 becomes the code point of its value. */
void slab_json_bytes(slab_chain *out, const void *bytes, size_t size, unsigned style);
void slab_json_string(slab_chain *out, const char *text); /* null for NULL */
/* The content of `text` as a string. Clears it, and passes on its failure. */
void slab_json_gathered(slab_chain *out, slab_chain *text);
/* Writes `"name":`, after a comma unless `*first`, which it clears. */
void slab_json_key(slab_chain *out, const char *name, bool *first);
void slab_json_uint(slab_chain *out, uint64_t value);
void slab_json_double(slab_chain *out, double value);
/* An array, with null for SLAB_UNLIMITED. */
void slab_json_dims(slab_chain *out, const uint64_t *dims, size_t count);

/* Values in bin form, nested by shape. A NULL shape is a scalar. A shape that would nest over
 * 100,000 empty arrays, such as (10^12, 0), gives just one. */
void slab_json_values(slab_chain *out, const slab_type *type, const slab_shape *shape,
                      const uint8_t *bytes, unsigned style);

/* NumPy's name for the bin form: "<f4" quoted, or a `descr` list for a compound. ASCII. */
void slab_json_dtype(slab_chain *out, const slab_type *type);
/* An enum's names and their values, as an object. */
void slab_json_labels(slab_chain *out, const slab_type *type, unsigned style);
/* The stored type in full, as an object. */
void slab_json_type(slab_chain *out, const slab_type *type);

#endif
