#include "model/format.h"

enum { LEAST_GUESSED = 1 << 16 }; /* elements; fewer are read in one go anyway */

slab_status slab_grain_of(const slab_node *dataset, const slab_box *box,
                          const slab_read_options *options, slab_grain *out, slab_error *err)
{
    const slab_object *object = dataset->object;
    const slab_format *format = dataset->file->format;
    out->chunked = object->chunks != NULL;
    out->filtered = object->filter_count != 0;
    if (out->chunked)
        memcpy(out->chunks, object->chunks, object->shape.rank * sizeof out->chunks[0]);
    else if (format->grain && slab_box_count(box) >= LEAST_GUESSED)
        return format->grain(dataset, box, options, out, err);
    return SLAB_OK;
}
