/* `where=price>100`: tests that pick rows of a table. */
#ifndef SLAB_TRANSFORM_WHERE_H
#define SLAB_TRANSFORM_WHERE_H

#include "transform/interval.h"
#include "transform/table.h"

typedef struct {
    slab_field field;
    unsigned outcomes;      /* of comparing the member with the value: a bit for each that passes */
    slab_interval interval; /* for a number */
    const char *text;       /* for a string; borrowed from the query */
    size_t length;
} slab_test;

/* `type` is a compound. */
slab_status slab_test_parse(const slab_type *type, const char *text, slab_test *out,
                            slab_error *err);
/* Removes the rows that fail. There are at most SLAB_STRIP. */
void slab_test_filter(const slab_test *test, slab_rows *rows);

#endif
