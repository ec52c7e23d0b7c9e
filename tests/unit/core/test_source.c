/* Reads, and the page cache. */
#include "support.h"

#include "base/source.h"
#include "slab/effort.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { READS = 16, STRIDE = 512 << 10, SIZE = READS * STRIDE };

static unsigned questions;

static slab_range range_of(const void *, uint64_t index)
{
    questions++;
    return (slab_range){index * STRIDE, index % 4 == 1 ? 0 : 100};
}

static slab_source open_written(void)
{
    const char *path = test_path(test_folder(), "data");
    void *zeros = calloc(SIZE, 1);
    test_write_file(path, zeros, SIZE);
    free(zeros);
    return (slab_source){.fd = open(path, O_RDONLY), .size = SIZE};
}

/* Bit i: read i would find its page. */
static unsigned resident_reads(const slab_source *source)
{
    uint8_t *mapping = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, source->fd, 0), page;
    unsigned found = 0;
    for (size_t i = 0; i < READS; i++) {
        assert_int_equal(mincore(mapping + i * STRIDE, 1, &page), 0);
        found |= (page & 1U) << i;
    }
    munmap(mapping, SIZE);
    return found;
}

static void cold_scattered_reads_are_started_and_warm_ones_are_not(void **)
{
    slab_source source = open_written();
    fdatasync(source.fd);
    posix_fadvise(source.fd, 0, 0, POSIX_FADV_DONTNEED);
    uint8_t byte;
    bool can_tell =
        preadv2(source.fd, &(struct iovec){&byte, 1}, 1, 0, RWF_NOWAIT) == 1 || errno == EAGAIN;
    if (!can_tell || resident_reads(&source) > 1) {
        close(source.fd);
        skip(); /* the file system has no page cache to speak of */
    }
    slab_source_announce(&source, 0, READS, range_of, NULL);
    for (int tries = 0; tries < 10000 && resident_reads(&source) != 0xdddd; tries++)
        usleep(1000);
    assert_int_equal(resident_reads(&source), 0xdddd);

    questions = 0;
    slab_source_announce(&source, 0, READS, range_of, NULL);
    assert_int_equal(questions, 1);
    close(source.fd);
}

static void a_file_in_memory_is_read_without_leave_to_wait(void **)
{
    char root[] = "/dev/shm/slabd-XXXXXX";
    if (!mkdtemp(root))
        skip();
    test_copy_file(FIXTURES "/storage/oldest.h5", test_path(root, "a.h5"));
    slab_error err;
    slab_catalog *catalog;
    slab_node node;
    slab_chain values = {};
    assert_ok(slab_catalog_open(root, NULL, &catalog, &err));
    slab_session *session = slab_session_new(catalog);
    assert_ok(slab_lookup(session, "a.h5/contiguous", &node, &err));
    slab_effort_begin(UINT64_MAX, false);
    slab_status status = slab_read(&node, &(slab_query){}, &values, &err);
    slab_effort_end();
    slab_chain_clear(&values);
    slab_node_release(&node);
    slab_session_free(session);
    slab_catalog_close(catalog);
    unlink(test_path(root, "a.h5"));
    rmdir(root);
    assert_ok(status);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cold_scattered_reads_are_started_and_warm_ones_are_not),
        cmocka_unit_test(a_file_in_memory_is_read_without_leave_to_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
