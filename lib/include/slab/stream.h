/* The pipeline: selection, batches, transforms, encoder. A stream is pulled a piece at a time. */
#ifndef SLAB_STREAM_H
#define SLAB_STREAM_H

#include "slab/tree.h"

#define SLAB_MAX_TESTS 32
#define SLAB_PIECE_BYTES (4 << 20) /* a good allowance where memory is no concern */
#define SLAB_UNKNOWN_LENGTH UINT64_MAX

/* The parameters of docs/api.md, as typed; NULL where absent. They must outlive the stream. */
typedef struct {
    const char *rows, *key, *select, *part;
    const char *fields, *where[SLAB_MAX_TESTS], *missing, *join;
    const char *format, *dtype, *decode, *int64, *escape;
    const char *colormap, *range, *scale, *flip;
    const char *reduce, *bins, *to, *every;

    /* For other protocols. */
    bool flatten;           /* one axis, unless the selection is a scalar */
    bool h5grove;           /* h5grove's dialect of JSON, CSV and statistics */
    const uint64_t *pad_to; /* fixed-size bin: pad the selection with fill to this shape */
} slab_query;

typedef struct {
    const slab_type *type; /* of the reply's elements; NULL for a statistics document */
    slab_shape shape;      /* of the reply; an upper bound if `filtered` */
    bool filtered;
    const char *media_type;
    bool text;       /* worth compressing */
    uint64_t length; /* or SLAB_UNKNOWN_LENGTH */
    bool seekable;   /* slab_stream_range works */
    bool has_rows;   /* a plain range or part: rows first_row up to end_row */
    uint64_t first_row, end_row;
    bool has_range; /* a picture's value range; known once the first piece is out */
    double low, high;
} slab_stream_info;

typedef struct slab_stream slab_stream;

/* Checks the query and finds every file that the reply depends on. Reads no data. */
slab_status slab_stream_open(const slab_node *dataset, const slab_query *query, slab_stream **out,
                             slab_error *err);
/* A stream of bytes that are ready in a file. */
slab_status slab_stream_open_extent(slab_session *session, const slab_extent *extent,
                                    slab_stream **out, slab_error *err);
void slab_stream_close(slab_stream *stream); /* accepts NULL */
const slab_stream_info *slab_stream_about(const slab_stream *stream);

/* Restricts a seekable stream to part of its bytes, before the first piece. */
void slab_stream_range(slab_stream *stream, uint64_t offset, uint64_t size);
/* Where the whole reply lies in a file, or NULL. Borrowed. */
const slab_extent *slab_stream_extent(const slab_stream *stream);

/* Appends the next piece, which takes about `allowance` bytes or one element, whichever is more. It
 * may be empty. After a failure the stream can only be closed. */
slab_status slab_stream_next(slab_stream *stream, size_t allowance, slab_chain *into,
                             slab_error *err);
/* The same for a thread with nothing else to do, which may sleep until there is memory. */
slab_status slab_stream_pull(slab_stream *stream, slab_chain *into, slab_error *err);
/* Whether the last piece was empty because other streams hold the memory: ask again later. */
bool slab_stream_starved(const slab_stream *stream);
/* Gives back the memory that it can do without, at the cost of decoding some chunks again. False if
 * there is none. Pieces that it has given may still share that memory. */
bool slab_stream_shed(slab_stream *stream);
/* Whether it holds a whole result in memory that it cannot shed, and that others may wait for. */
bool slab_stream_hoards(const slab_stream *stream);
bool slab_stream_done(const slab_stream *stream);

/* The whole reply at once. */
slab_status slab_read(const slab_node *dataset, const slab_query *query, slab_chain *into,
                      slab_error *err);

#endif
