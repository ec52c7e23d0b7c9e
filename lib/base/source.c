#include "base/source.h"

#include "base/checked.h"
#include "slab/effort.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BYTES_PER_NANOSECOND = 8 }; /* from the page cache */

static slab_status past_the_end(uint64_t offset, uint64_t size, const char *what, slab_error *err)
{
    return slab_corrupt(err, offset,
                        "%s (%" PRIu64 " bytes) runs past the end of the file, which is truncated "
                        "or damaged",
                        what, size);
}

slab_status slab_source_covers(const slab_source *source, uint64_t offset, uint64_t size,
                               const char *what, slab_error *err)
{
    uint64_t end = slab_saturated_sum(offset, size);
    struct stat now;
    if (end <= source->size ||
        (source->growing && fstat(source->fd, &now) == 0 && end <= (uint64_t)now.st_size))
        return SLAB_OK;
    return past_the_end(offset, size, what, err);
}

static slab_status read_covered(const slab_source *source, uint64_t offset, uint8_t *to,
                                size_t size, const char *what, slab_error *err)
{
    if (source->fd < 0) {
        if (size)
            memcpy(to, source->memory + offset, size);
        return SLAB_OK;
    }
    bool may_wait = slab_effort_may_wait();
    for (size_t done = 0; done < size;) {
        struct iovec rest = {.iov_base = to + done, .iov_len = size - done};
        off_t at = (off_t)(offset + done);
        ssize_t got = may_wait ? pread(source->fd, rest.iov_base, rest.iov_len, at)
                               : preadv2(source->fd, &rest, 1, at, RWF_NOWAIT);
        if (got > 0)
            done += (size_t)got;
        else if (!may_wait)
            return slab_effort_wait(err);
        else if (got == 0)
            return past_the_end(offset, size, what, err);
        else if (errno != EINTR)
            return slab_fail_errno(err, errno, what);
    }
    return SLAB_OK;
}

slab_status slab_source_read(const slab_source *source, uint64_t offset, void *to, size_t size,
                             const char *what, slab_error *err)
{
    SLAB_TRY(slab_source_covers(source, offset, size, what, err));
    SLAB_TRY(slab_effort_expect(size / BYTES_PER_NANOSECOND, err));
    return read_covered(source, offset, to, size, what, err);
}

slab_status slab_source_load(const slab_source *source, uint64_t offset, uint64_t size,
                             const char *what, slab_block **out, slab_error *err)
{
    SLAB_TRY(slab_source_covers(source, offset, size, what, err));
    SLAB_TRY(slab_effort_expect(size / BYTES_PER_NANOSECOND, err));
    slab_block *block = slab_block_new(size);
    if (!block)
        return slab_no_memory(err);
    slab_status status = read_covered(source, offset, block->bytes, size, what, err);
    if (status == SLAB_OK)
        *out = block;
    else
        slab_release(block);
    return status;
}

slab_source slab_source_fork(const slab_source *source)
{
    slab_source fork = *source;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", source->fd);
    int fd = slab_effort_may_wait() ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0)
        fork.fd = fd;
    return fork;
}

void slab_source_join(const slab_source *source, const slab_source *fork)
{
    if (fork->fd != source->fd)
        close(fork->fd);
}
