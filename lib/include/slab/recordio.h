/* Reading and writing RecordIO files, byte for byte as dmlc and MXNet do. A reader or writer
 * belongs to one thread at a time. Descriptors and memory are borrowed. */
#ifndef SLAB_RECORDIO_H
#define SLAB_RECORDIO_H

#include "slab/error.h"

#include <stddef.h>

#define SLAB_RECORD_LIMIT ((uint64_t)1 << 29) /* a payload is shorter than this */

typedef struct slab_record_writer slab_record_writer;

/* Writes at the descriptor's position, through a buffer. NULL without memory. */
slab_record_writer *slab_record_writer_new(int fd);
/* Does not flush. Accepts NULL. */
void slab_record_writer_free(slab_record_writer *writer);
/* SLAB_LIMIT refuses one payload; after any other failure the file is incomplete. */
slab_status slab_record_write(slab_record_writer *writer, const void *bytes, size_t size,
                              slab_error *err);
slab_status slab_record_writer_flush(slab_record_writer *writer, slab_error *err);
/* Where the next record will start, counted from the writer's first byte. */
uint64_t slab_record_writer_tell(const slab_record_writer *writer);
/* How often a payload has been split at a magic word. */
uint64_t slab_record_writer_splits(const slab_record_writer *writer);

typedef struct slab_record_reader slab_record_reader;

typedef struct {
    const uint8_t *bytes; /* valid until the reader's next call */
    size_t size;
} slab_record;

/* Over a regular file, as long as it is now. */
slab_status slab_record_reader_open(int fd, slab_record_reader **out, slab_error *err);
slab_status slab_record_reader_over(const void *bytes, size_t size, slab_record_reader **out,
                                    slab_error *err);
void slab_record_reader_free(slab_record_reader *reader); /* accepts NULL */
/* Says whether the magic word goes between the parts of a split record. By default it does,
 * unless the parts have lengths that dmlc's writer cannot produce. */
void slab_record_reader_set_join(slab_record_reader *reader, bool with_magic);

/* The chunk reader: confines the reader to part `index` of `parts`, and moves to its start. The
 * parts are dmlc's, and together hold every record once. Finding the start walks the headers
 * before it, because a search for the magic word could stop inside a payload. */
slab_status slab_record_reader_part(slab_record_reader *reader, uint64_t index, uint64_t parts,
                                    slab_error *err);
bool slab_record_reader_done(const slab_record_reader *reader);
/* The next record; with a NULL `out`, steps over it unread. SLAB_NOT_FOUND once done. A failure
 * leaves the position alone. */
slab_status slab_record_read(slab_record_reader *reader, slab_record *out, slab_error *err);
/* Whether the last read failed only because the file ends inside the record. */
bool slab_record_reader_truncated(const slab_record_reader *reader);
/* To an offset that a `tell` or an index gave. */
void slab_record_reader_seek(slab_record_reader *reader, uint64_t offset);
uint64_t slab_record_reader_tell(const slab_record_reader *reader);

/* What MXNet puts before an image. */
typedef struct {
    uint32_t label_count; /* of floats that follow the header and replace `label` */
    float label;
    uint64_t id, second_id;
} slab_image_header;

/* The media type of a raster image that starts with these bytes, or NULL. Static. */
#define SLAB_IMAGE_SIGNATURE_SIZE 12
const char *slab_image_media_type(const void *bytes, size_t size);

/* "train.idx" for "train.rec". False if it does not fit. */
bool slab_record_index_path(const char *path, char *out, size_t capacity);

#endif
