#include "scene.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

test_server server;
fault_plan *plan;
const char *above, *root;

static void map_plan(void)
{
    static const fault_plan idle;
    const char *path = test_path(above, "plan");
    test_write_file(path, &idle, sizeof idle);
    int fd = open(path, O_RDWR);
    plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    assert_ptr_not_equal(plan, MAP_FAILED);
    close(fd);
    setenv("FAULT_PLAN", path, 1);
}

static void write_records(void)
{
    const uint32_t records[] = {0xced7230a, 4, 0x2e656e6f, 0xced7230a, 4, 0x2e6f7774};
    test_write_file(test_path(root, "pair.rec"), records, sizeof records);
    test_write_file(test_path(root, "pair.idx"), "7\t0\n9\t12\n", 9);
}

void scene_open(const char *const *options)
{
    static const char *const fixtures[] = {
        "core/tree.h5",       "core/wide.h5",       "storage/external.h5",
        "storage/first.raw",  "storage/second.raw", "storage/virtual_newest.h5",
        "storage/source0.h5", "storage/source1.h5", "storage/source2.h5",
        "hdf5/newest.h5",     "zarr/climate.nc",    "transform/dashboards.h5"};
    static char path[PATH_MAX];
    above = test_folder();
    snprintf(path, sizeof path, "%s/root", above);
    root = path;
    assert_int_equal(mkdir(root, 0700), 0);
    for (size_t i = 0; i < sizeof fixtures / sizeof fixtures[0]; i++)
        test_copy_file(test_path(FIXTURES, fixtures[i]), test_path(root, basename(fixtures[i])));
    test_copy_file(FIXTURES "/core/tree.h5", test_path(root, "other.h5"));
    write_records();
    map_plan();
    test_server_start(&server, root, options);
}

static unsigned gauge(const char *name)
{
    char start[64];
    int length = snprintf(start, sizeof start, "\nslabd_%s ", name);
    const char *line = strstr(test_get(&server, "/metrics")->body, start);
    assert_non_null(line);
    return (unsigned)strtoul(line + length, NULL, 10);
}

void await_gauge(const char *name, unsigned value)
{
    for (int tries = 0; tries < 4000 && gauge(name) != value; tries++)
        usleep(5000);
    assert_int_equal(gauge(name), value);
}

/* The server's descriptors for the folders and files of the scene. */
static unsigned count_open_files(void)
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, "/proc/%d/fd/*", server.pid);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    unsigned count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char target[PATH_MAX] = "";
        count +=
            readlink(found.gl_pathv[i], target, sizeof target - 1) > 0 && strstr(target, above);
    }
    globfree(&found);
    return count;
}

int scene_close(void **)
{
    await_gauge("connections", 1);
    await_gauge("queue_depth", 0);
    for (int tries = 0; count_open_files() != gauge("open_files") + 1; tries++) { /* the root */
        assert_true(tries < 1000);
        usleep(5000);
    }
    test_server_stop(&server);
    munmap(plan, sizeof *plan);
    return 0;
}

const char *write_large_file(void)
{
    static const uint8_t zeros[1 << 20];
    const char *path = test_path(root, "large.h5");
    unlink(path);
    test_copy_file(FIXTURES "/core/stump.bin", path);
    FILE *file = fopen(path, "ab");
    assert_non_null(file);
    for (size_t i = 0; i < LARGE_BYTES / sizeof zeros; i++)
        assert_int_equal(fwrite(zeros, sizeof zeros, 1, file), 1);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(utime(path, &(struct utimbuf){}), 0); /* as sendfile needs a quiet file */
    return path;
}

int send_get(const char *target)
{
    char request[256];
    snprintf(request, sizeof request,
             "GET /datasets/%s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n", target);
    return test_connect(&server, request);
}

int start_download(const char *target)
{
    int fd = send_get(target);
    char status[13] = "";
    assert_int_equal(recv(fd, status, 12, MSG_WAITALL), 12);
    assert_string_equal(status, "HTTP/1.1 200");
    return fd;
}

size_t finish_download(int fd)
{
    static char buffer[1 << 20];
    size_t total = 0;
    ssize_t size;
    while ((size = recv(fd, buffer, sizeof buffer, 0)) > 0)
        total += (size_t)size;
    assert_true(size == 0 || errno == ECONNRESET);
    close(fd);
    return total;
}

const char *receive_all(int fd)
{
    static char text[1 << 16];
    ssize_t size = recv(fd, text, sizeof text - 1, MSG_WAITALL);
    assert_true(size >= 0);
    text[size] = '\0';
    assert_int_equal(finish_download(fd), 0);
    return text;
}
