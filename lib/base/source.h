/* Bytes read by position: pread on a file, or memory in tests. Never mmap, so that a truncated
 * file is an error and not a signal. */
#ifndef SLAB_BASE_SOURCE_H
#define SLAB_BASE_SOURCE_H

#include "slab/chain.h"

enum { SLAB_CALL_BYTES = 6 << 10 }; /* take as long to copy as a system call takes */

typedef struct {
    int fd;                /* -1 for memory */
    const uint8_t *memory; /* borrowed */
    uint64_t size;         /* when it was opened */
    bool growing;          /* a writer appends to it, so reads past `size` are tried */
    bool prompt;           /* reads are taken not to wait, since the kernel will not say */
} slab_source;

/* Exactly `size` bytes, or SLAB_CORRUPT naming `what` and the offset. Honours effort.h. */
slab_status slab_source_read(const slab_source *source, uint64_t offset, void *to, size_t size,
                             const char *what, slab_error *err);
/* The same into a new block, which is allocated only if the file is that long. */
slab_status slab_source_load(const slab_source *source, uint64_t offset, uint64_t size,
                             const char *what, slab_block **out, slab_error *err);
/* Fails as a read of these bytes would if the file is too short. */
slab_status slab_source_covers(const slab_source *source, uint64_t offset, uint64_t size,
                               const char *what, slab_error *err);

/* Whether the byte at an offset is in the page cache. Some file systems will not tell. */
typedef enum { SLAB_CACHED, SLAB_UNCACHED, SLAB_UNTOLD } slab_presence;
slab_presence slab_source_probe(const slab_source *source, uint64_t offset);

typedef struct {
    uint64_t offset, size;
} slab_range;

/* Where read number `index` goes, or an empty range. */
typedef slab_range slab_range_fn(const void *context, uint64_t index);

/* Call before a series of reads. If they are scattered and not in the page cache, this starts them
 * all, so that they wait for the disk together. Finding that out costs one system call; where the
 * file system will not tell, they count as cold. */
void slab_source_announce(const slab_source *source, uint64_t first, uint64_t end,
                          slab_range_fn *range_of, const void *context);

/* The same file under a descriptor of its own where one can be had, for a long series of small
 * reads: threads that share a descriptor contend for it in the kernel. Join it when done. */
slab_source slab_source_fork(const slab_source *source);
void slab_source_join(const slab_source *source, const slab_source *fork);

#endif
