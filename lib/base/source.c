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

enum {
    BYTES_PER_NANOSECOND = 8, /* from the page cache */
    FOLLOWED_GAP = 8 << 10,   /* the kernel reads ahead by itself while reads skip no more */
    BRIDGED_GAP = 32 << 10,   /* a disk delivers so much in the time that a request costs */
    LONGEST_ADVICE = 1 << 20, /* the kernel ignores what exceeds a disk's largest request */
};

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
    bool may_wait = source->prompt || slab_effort_may_wait();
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

slab_presence slab_source_probe(const slab_source *source, uint64_t offset)
{
    uint8_t byte;
    struct iovec one = {.iov_base = &byte, .iov_len = 1};
    ssize_t got = preadv2(source->fd, &one, 1, (off_t)offset, RWF_NOWAIT);
    return got == 1 ? SLAB_CACHED : got < 0 && errno == EOPNOTSUPP ? SLAB_UNTOLD : SLAB_UNCACHED;
}

static bool is_cold(const slab_source *source, slab_range range)
{
    return range.size && range.offset < source->size &&
           slab_source_probe(source, range.offset) != SLAB_CACHED;
}

/* Extends a range by one that starts in it or within `gap` of its end. False for any other. */
static bool extend(slab_range *range, slab_range next, uint64_t gap)
{
    uint64_t distance = next.offset - range->offset;
    if (next.offset < range->offset || distance > slab_saturated_sum(range->size, gap))
        return false;
    range->size = slab_max(range->size, slab_saturated_sum(distance, next.size));
    return true;
}

static bool are_scattered(uint64_t first, uint64_t end, slab_range_fn *range_of,
                          const void *context)
{
    slab_range run = {};
    for (uint64_t i = first; i < end; i++) {
        slab_range next = range_of(context, i);
        if (!run.size)
            run = next;
        else if (next.size && !extend(&run, next, FOLLOWED_GAP))
            return true;
    }
    return false;
}

static void advise(const slab_source *source, slab_range range)
{
    if (range.size && range.offset < source->size)
        posix_fadvise(source->fd, (off_t)range.offset, (off_t)slab_min(range.size, LONGEST_ADVICE),
                      POSIX_FADV_WILLNEED);
}

/* The last read tells best whether they are cold: an index tends to lie among the first. */
void slab_source_announce(const slab_source *source, uint64_t first, uint64_t end,
                          slab_range_fn *range_of, const void *context)
{
    if (end - first < 2 || source->fd < 0 || source->prompt || !slab_effort_may_wait())
        return;
    slab_range last = range_of(context, end - 1);
    while (!last.size && --end > first + 1)
        last = range_of(context, end - 1);
    if (!is_cold(source, last) || !are_scattered(first, end, range_of, context))
        return;
    slab_range run = {};
    for (uint64_t i = first; i < end; i++) {
        slab_range next = range_of(context, i);
        bool fits = run.size + BRIDGED_GAP + next.size <= LONGEST_ADVICE;
        if (next.size && !(run.size && fits && extend(&run, next, BRIDGED_GAP))) {
            advise(source, run);
            run = next;
        }
    }
    advise(source, run);
}

slab_source slab_source_fork(const slab_source *source)
{
    slab_source fork = *source;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", source->fd);
    int fd = slab_effort_may_wait() ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        fork.fd = fd;
        fcntl(fd, F_SETFL, O_NOATIME); /* a tenth of a small read; only the owner may skip it */
    }
    return fork;
}

void slab_source_join(const slab_source *source, const slab_source *fork)
{
    if (fork->fd != source->fd)
        close(fork->fd);
}
