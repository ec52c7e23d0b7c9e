/* RecordIO's framing. A file is a run of parts, with no header of its own:
 *
 *     uint32 magic | uint32 flag << 29 | length | `length` bytes | zeros up to a multiple of 4
 *
 * A record is one whole part, or a first part, any middle ones and a last. dmlc's writer splits a
 * payload at each aligned magic word and drops that word. SageMaker's writers leave such words in,
 * and split anywhere or not at all, so records are found by walking lengths, never by searching. */
#ifndef SLAB_RECORDIO_FRAME_H
#define SLAB_RECORDIO_FRAME_H

#include "model/format.h"
#include "recordio/window.h"
#include "slab/recordio.h"

#define SLAB_PART_HEADER_SIZE 8

/* Where one record lies. */
typedef struct {
    uint64_t offset, end; /* from its first header to the end of its last padding */
    uint64_t size;        /* of the payload, once joined */
    bool split;
    bool plain;     /* its parts are joined with nothing between them */
    bool truncated; /* set on failure, if the file ends inside a record that starts well */
} slab_frame;

/* Whether the source starts with a record: SLAB_OK or SLAB_NOT_FOUND. */
slab_status slab_frame_probe(const slab_source *source, slab_error *err);
/* Reads the headers of the record at `offset`. */
slab_status slab_frame_find(slab_window *window, uint64_t offset, slab_join join, slab_frame *out,
                            slab_error *err);
/* `size` bytes of the joined payload from `skip` on, all of which must exist. */
slab_status slab_frame_copy(slab_window *window, const slab_frame *frame, uint64_t skip, void *to,
                            size_t size, slab_error *err);

/* Appends a record, and adds to `splits`. With an `owner`, long runs are shared, not copied. */
slab_status slab_frame_write(slab_chain *out, const void *owner, const uint8_t *bytes, size_t size,
                             uint64_t *splits, slab_error *err);
slab_status slab_frame_check_size(uint64_t size, slab_error *err);

/* Where dmlc's chunk reader starts to look for the records of part `index` (<= `parts`). */
uint64_t slab_part_boundary(uint64_t file_size, uint64_t index, uint64_t parts);

#endif
