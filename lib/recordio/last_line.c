/* An index whose last line has no line end was either saved that way, or is still being written.
 * Then its offset may be only the first digits of the real one, and the records tell which. */
#include "recordio/index.h"

#include "base/checked.h"
#include "recordio/frame.h"

/* The lines before the last, as they bear on its offset. */
typedef struct {
    bool rising;
    bool repeated; /* one of them has the same offset */
    uint64_t highest;
} earlier_lines;

static earlier_lines survey(const slab_index *index, uint64_t offset)
{
    earlier_lines lines = {.rising = true};
    for (size_t i = 0; i < index->count; i++) {
        uint64_t listed = index->entries[i].offset;
        lines.rising &= listed >= lines.highest;
        lines.repeated |= listed == offset;
        lines.highest = slab_max(lines.highest, listed);
    }
    return lines;
}

/* Leaves `out->end` at 0 unless a whole record lies there. */
static slab_status look_at(slab_window *records, uint64_t offset, slab_frame *out, slab_error *err)
{
    slab_status status = slab_frame_find(records, offset, SLAB_JOIN_AUTO, out, err);
    if (status != SLAB_OK || offset % 4 != 0)
        out->end = 0;
    return slab_is_transient(status) ? status : SLAB_OK;
}

static bool has_first_digits(uint64_t number, uint64_t digits)
{
    do
        number /= 10;
    while (number > digits);
    return number == digits;
}

slab_status slab_index_offset_is_cut(const slab_index *index, slab_window *records, uint64_t offset,
                                     bool *out, slab_error *err)
{
    *out = false;
    if (offset == 0)
        return SLAB_OK;
    earlier_lines lines = survey(index, offset);
    slab_frame named, highest;
    SLAB_TRY(look_at(records, offset, &named, err));
    SLAB_TRY(look_at(records, lines.highest, &highest, err));
    uint64_t size = records->source->size, next = highest.end;
    bool lagging = next == 0; /* the records are behind their index, so any offset may follow */
    if (!lagging && offset > size / 10)
        return SLAB_OK;
    if (!named.end && !named.truncated)
        *out = true;
    else if (lines.repeated)
        *out = lagging || next < size || has_first_digits(next, offset);
    else
        *out = lines.rising && next < size && has_first_digits(next, offset);
    return SLAB_OK;
}
