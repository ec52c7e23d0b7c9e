#include "transform/table.h"

#include "base/checked.h"
#include "base/simd.h"

#include <stdio.h>
#include <string.h>

static slab_spot spot_after(const slab_type *type, slab_spot spot)
{
    if (type->size)
        return (slab_spot){spot.anchor, spot.offset + type->size};
    if (type->kind != SLAB_COMPOUND)
        return (slab_spot){spot.anchor + 1, 0};
    for (size_t i = 0; i < type->count; i++)
        spot = spot_after(type->members[i].type, spot);
    return spot;
}

slab_field slab_field_at(const slab_type *type, slab_spot start)
{
    return (slab_field){type, start, spot_after(type, start)};
}

slab_field slab_field_whole(const slab_type *type)
{
    return slab_field_at(type, (slab_spot){});
}

static bool find_inside(const slab_type *type, slab_spot start, const char *name, size_t length,
                        slab_field *out)
{
    bool found = false;
    for (size_t i = 0; type->kind == SLAB_COMPOUND && i < type->count; i++) {
        const slab_member *member = &type->members[i];
        size_t matched = strlen(member->name);
        if (matched <= length && memcmp(member->name, name, matched) == 0) {
            if (matched == length) {
                *out = slab_field_at(member->type, start);
                return true;
            }
            if (!found && name[matched] == '.')
                found =
                    find_inside(member->type, start, name + matched + 1, length - matched - 1, out);
        }
        start = spot_after(member->type, start);
    }
    return found;
}

bool slab_field_find(const slab_type *type, const char *name, size_t length, slab_field *out)
{
    return find_inside(type, (slab_spot){}, name, length, out);
}

/* The innermost compound that a dotted name gets to. */
static const slab_type *last_compound(const slab_type *type, const char *name, size_t length)
{
    slab_field field;
    while (length--)
        if (name[length] == '.' && slab_field_find(type, name, length, &field) &&
            field.type->kind == SLAB_COMPOUND)
            return field.type;
    return type;
}

void slab_field_explain(const slab_type *type, const char *parameter, const char *name,
                        size_t length, slab_error *err)
{
    enum { SHOWN_NAME = 80 };
    length = slab_min(length, SHOWN_NAME);
    const slab_type *compound = last_compound(type, name, length);
    char names[300] = "";
    size_t used = 0;
    for (size_t i = 0; i < compound->count && used < sizeof names; i++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "",
                                 compound->members[i].name);
    slab_error_set(err, SLAB_INVALID, "%s: there is no member '%.*s'; choose from %s%s", parameter,
                   (int)length, name, names, used < sizeof names ? "" : "...");
}

/* Appends the anchors inside a value, and gives its end. */
static const uint8_t *index_value(const slab_type *type, const uint8_t *bytes,
                                  const uint8_t ***anchors)
{
    if (type->size)
        return bytes + type->size;
    if (type->kind != SLAB_COMPOUND)
        return *(*anchors)++ = bytes + slab_value_size(type, bytes);
    for (size_t i = 0; i < type->count; i++)
        bytes = index_value(type->members[i].type, bytes, anchors);
    return bytes;
}

SLAB_VECTORISED static void index_evenly(const uint8_t **anchors, size_t count,
                                         const uint8_t *bytes, size_t size)
{
    for (size_t row = 0; row < count; row++)
        anchors[row] = bytes + row * size;
}

const uint8_t *slab_rows_index(slab_rows *rows, const slab_type *type, const uint8_t *bytes)
{
    const uint8_t **anchors = rows->anchors;
    if (type->size) {
        index_evenly(anchors, rows->count, bytes, type->size);
        return bytes + rows->count * type->size;
    }
    for (size_t row = 0; row < rows->count; row++) {
        *anchors++ = bytes;
        bytes = index_value(type, bytes, &anchors);
    }
    return bytes;
}

void slab_rows_gather(const slab_rows *rows, slab_spot spot, size_t size, uint8_t *to)
{
    const slab_rows own = *rows; /* which the stores below cannot be feared to change */
    for (size_t row = 0; row < own.count; row++)
        slab_copy_value(to + row * size, slab_rows_at(&own, row, spot), size);
}

/* Every row is copied, and the next overwrites it if it is dropped: no branch to mispredict. */
static inline size_t compact(const uint8_t **anchors, size_t count, size_t width,
                             const uint8_t *flags)
{
    size_t kept = 0;
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < width; i++)
            anchors[kept * width + i] = anchors[row * width + i];
        kept += !flags[row];
    }
    return kept;
}

void slab_rows_drop(slab_rows *rows, const uint8_t *flags)
{
    rows->count = rows->width == 1 ? compact(rows->anchors, rows->count, 1, flags)
                                   : compact(rows->anchors, rows->count, rows->width, flags);
}
