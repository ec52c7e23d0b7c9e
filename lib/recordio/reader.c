#include "recordio/frame.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

struct slab_record_reader {
    slab_source source;
    slab_window window;
    slab_join join;
    uint64_t position;
    uint64_t limit; /* records that start here or later belong to another part */
    bool truncated;
    slab_block *payload;
};

static slab_status new_reader(slab_source source, slab_record_reader **out, slab_error *err)
{
    slab_record_reader *reader = malloc(sizeof *reader);
    if (!reader)
        return slab_no_memory(err);
    *reader = (slab_record_reader){
        .source = source, .window.source = &reader->source, .limit = source.size};
    *out = reader;
    return SLAB_OK;
}

slab_status slab_record_reader_open(int fd, slab_record_reader **out, slab_error *err)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return slab_fail_errno(err, errno, "cannot read records");
    if (!S_ISREG(status.st_mode))
        return slab_fail(err, SLAB_INVALID, "not a regular file");
    return new_reader((slab_source){.fd = fd, .size = (uint64_t)status.st_size}, out, err);
}

slab_status slab_record_reader_over(const void *bytes, size_t size, slab_record_reader **out,
                                    slab_error *err)
{
    return new_reader((slab_source){.fd = -1, .memory = bytes, .size = size}, out, err);
}

void slab_record_reader_free(slab_record_reader *reader)
{
    if (!reader)
        return;
    slab_window_clear(&reader->window);
    slab_release(reader->payload);
    free(reader);
}

void slab_record_reader_set_join(slab_record_reader *reader, bool with_magic)
{
    reader->join = with_magic ? SLAB_JOIN_DMLC : SLAB_JOIN_PLAIN;
}

slab_status slab_record_reader_part(slab_record_reader *reader, uint64_t index, uint64_t parts,
                                    slab_error *err)
{
    if (index >= parts)
        return slab_fail(err, SLAB_INVALID,
                         "there is no part %" PRIu64 " of %" PRIu64 "; the first is part 0", index,
                         parts);
    reader->position = 0;
    reader->limit = slab_part_boundary(reader->source.size, index, parts);
    while (!slab_record_reader_done(reader)) {
        slab_status status = slab_record_read(reader, NULL, err);
        if (reader->truncated) /* for the part in which it starts to report */
            reader->position = reader->source.size;
        else if (status != SLAB_OK)
            return status;
    }
    reader->truncated = false;
    reader->limit = slab_part_boundary(reader->source.size, index + 1, parts);
    return SLAB_OK;
}

bool slab_record_reader_done(const slab_record_reader *reader)
{
    return reader->position >= reader->limit;
}

static slab_status read_payload(slab_record_reader *reader, const slab_frame *frame,
                                slab_record *out, slab_error *err)
{
    if (reader->source.memory && !frame->split) {
        const uint8_t *bytes = reader->source.memory + frame->offset + SLAB_PART_HEADER_SIZE;
        *out = (slab_record){bytes, frame->size};
        return SLAB_OK;
    }
    if (!reader->payload || reader->payload->capacity < frame->size) {
        slab_release(reader->payload);
        reader->payload = slab_block_new(frame->size);
        if (!reader->payload)
            return slab_no_memory(err);
    }
    *out = (slab_record){reader->payload->bytes, frame->size};
    return slab_frame_copy(&reader->window, frame, 0, reader->payload->bytes, frame->size, err);
}

slab_status slab_record_read(slab_record_reader *reader, slab_record *out, slab_error *err)
{
    reader->truncated = false;
    if (slab_record_reader_done(reader))
        return slab_fail(err, SLAB_NOT_FOUND, "there are no more records");
    slab_frame frame;
    slab_status status =
        slab_frame_find(&reader->window, reader->position, reader->join, &frame, err);
    reader->truncated = frame.truncated;
    if (status == SLAB_OK && out)
        status = read_payload(reader, &frame, out, err);
    if (status == SLAB_OK)
        reader->position = frame.end;
    return status;
}

bool slab_record_reader_truncated(const slab_record_reader *reader)
{
    return reader->truncated;
}

void slab_record_reader_seek(slab_record_reader *reader, uint64_t offset)
{
    reader->position = offset;
}

uint64_t slab_record_reader_tell(const slab_record_reader *reader)
{
    return reader->position;
}
