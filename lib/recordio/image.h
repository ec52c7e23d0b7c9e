/* MXNet's image records: a slab_image_header, any further labels, and an encoded image. Nothing
 * marks a payload as one, so each is judged by whether it fits that layout. */
#ifndef SLAB_RECORDIO_IMAGE_H
#define SLAB_RECORDIO_IMAGE_H

#include "recordio/frame.h"

/* Positions count from the start of the payload. All zeros if there is no room for a header. */
typedef struct {
    uint64_t id;
    uint64_t labels_at, label_count;
    uint64_t image_at, image_size; /* empty unless a known signature follows the labels */
    const char *media_type;
} slab_image_record;

slab_status slab_image_record_read(slab_window *window, const slab_frame *frame,
                                   slab_image_record *out, slab_error *err);

#endif
