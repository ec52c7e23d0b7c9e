/* Finding members in rows of bin form.
 *
 * A member that follows one of variable size has no fixed offset. So each row gets *anchors*: its
 * start, and the end of each variable-size value in it. Every member begins and ends at a fixed
 * distance from one of them. A row of fixed size has the first anchor only. */
#ifndef SLAB_TRANSFORM_TABLE_H
#define SLAB_TRANSFORM_TABLE_H

#include "slab/error.h"
#include "slab/type.h"

typedef struct {
    size_t anchor, offset;
} slab_spot;

/* A member at any depth, or the whole element. */
typedef struct {
    const slab_type *type;
    slab_spot start, end;
} slab_field;

slab_field slab_field_at(const slab_type *type, slab_spot start);
slab_field slab_field_whole(const slab_type *type);
/* By name, with dots between levels; a name that itself holds dots comes first. Leaves `out`
 * alone if there is none. */
bool slab_field_find(const slab_type *type, const char *name, size_t length, slab_field *out);
/* Explains why slab_field_find found nothing, listing what there is. */
void slab_field_explain(const slab_type *type, const char *parameter, const char *name,
                        size_t length, slab_error *err);

typedef struct {
    const uint8_t **anchors; /* `width` for each row */
    size_t width, count;
} slab_rows;

static inline const uint8_t *slab_rows_at(const slab_rows *rows, size_t row, slab_spot spot)
{
    return rows->anchors[row * rows->width + spot.anchor] + spot.offset;
}

/* Sets the anchors of `rows->count` adjacent rows, and gives their end. */
const uint8_t *slab_rows_index(slab_rows *rows, const slab_type *type, const uint8_t *bytes);
/* Copies `size` bytes from that spot in each row, side by side. */
void slab_rows_gather(const slab_rows *rows, slab_spot spot, size_t size, uint8_t *to);
/* Removes the rows whose flag is set. */
void slab_rows_drop(slab_rows *rows, const uint8_t *flags);

/* memcpy, without a call for the sizes of numbers. */
static inline void slab_copy_value(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size == 8)
        __builtin_memcpy(to, from, 8);
    else if (size == 4)
        __builtin_memcpy(to, from, 4);
    else if (size == 2)
        __builtin_memcpy(to, from, 2);
    else if (size == 1)
        *to = *from;
    else
        __builtin_memcpy(to, from, size);
}

#endif
