#include "recordio/frame.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { FLUSH_SIZE = 512 << 10 };

struct slab_record_writer {
    int fd;
    slab_chain buffer;
    uint64_t flushed, splits;
};

slab_record_writer *slab_record_writer_new(int fd)
{
    slab_record_writer *writer = calloc(1, sizeof *writer);
    if (writer)
        writer->fd = fd;
    return writer;
}

void slab_record_writer_free(slab_record_writer *writer)
{
    if (writer)
        slab_chain_clear(&writer->buffer);
    free(writer);
}

static slab_status write_span(int fd, slab_span span, slab_error *err)
{
    for (size_t done = 0; done < span.size;) {
        ssize_t written = write(fd, span.bytes + done, span.size - done);
        if (written < 0 && errno != EINTR)
            return slab_fail_errno(err, errno, "cannot write records");
        done += written < 0 ? 0 : (size_t)written;
    }
    return SLAB_OK;
}

slab_status slab_record_writer_flush(slab_record_writer *writer, slab_error *err)
{
    slab_status status = slab_chain_status(&writer->buffer, err);
    for (size_t i = 0; status == SLAB_OK && i < writer->buffer.count; i++)
        status = write_span(writer->fd, writer->buffer.spans[i], err);
    writer->flushed += writer->buffer.length;
    slab_chain_clear(&writer->buffer);
    return status;
}

slab_status slab_record_write(slab_record_writer *writer, const void *bytes, size_t size,
                              slab_error *err)
{
    /* One large block, so that a flush is few system calls. A failure sticks to the chain. */
    if (writer->buffer.length == 0)
        slab_chain_reserve(&writer->buffer, 2 * FLUSH_SIZE);
    SLAB_TRY(slab_frame_write(&writer->buffer, NULL, bytes, size, &writer->splits, err));
    return writer->buffer.length >= FLUSH_SIZE ? slab_record_writer_flush(writer, err) : SLAB_OK;
}

uint64_t slab_record_writer_tell(const slab_record_writer *writer)
{
    return writer->flushed + writer->buffer.length;
}

uint64_t slab_record_writer_splits(const slab_record_writer *writer)
{
    return writer->splits;
}
