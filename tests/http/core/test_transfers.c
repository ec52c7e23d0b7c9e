/* Long replies and long waits, while files change and clients leave. */
#include "server.h"

#include <errno.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { DATA_BYTES = 64 << 20 };

static test_server server;
static const char *root;

static int set_up(void **state)
{
    (void)state;
    root = test_folder();
    test_server_start(&server, root, LIST("--max-waiters", "3"));
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    test_server_stop(&server);
    return 0;
}

static const char *write_large_file(void)
{
    static const uint8_t zeros[1 << 20];
    const char *path = test_path(root, "large.h5");
    test_copy_file(FIXTURES "/core/stump.bin", path);
    FILE *file = fopen(path, "ab");
    for (size_t i = 0; i < DATA_BYTES / sizeof zeros; i++)
        assert_int_equal(fwrite(zeros, sizeof zeros, 1, file), 1);
    assert_int_equal(fclose(file), 0);
    return path;
}

static int send_get(const char *target)
{
    char request[256];
    snprintf(request, sizeof request,
             "GET /datasets/%s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n", target);
    return test_connect(&server, request);
}

static int start_download(const char *target)
{
    int fd = send_get(target);
    char status[13] = "";
    assert_int_equal(recv(fd, status, 12, MSG_WAITALL), 12);
    assert_string_equal(status, "HTTP/1.1 200");
    return fd;
}

/* The bytes up to the end of the connection, which must not be a stall. */
static size_t finish_download(int fd)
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

/* By sendfile, and through the pipeline. */
static const char *const downloads[] = {"large.h5/bytes?rows=:", "large.h5/bytes?format=npy"};

static void a_replaced_file_finishes_its_replies(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2; i++) {
        const char *path = write_large_file();
        int fd = start_download(downloads[i]);
        test_write_file(test_path(root, "new"), "new", 3);
        assert_int_equal(rename(test_path(root, "new"), path), 0);
        assert_in_range(finish_download(fd), DATA_BYTES, DATA_BYTES + 1000);
    }
}

static void a_rewritten_file_breaks_its_replies(void **state)
{
    (void)state;
    for (size_t i = 0; i < 4; i++) {
        const char *path = write_large_file();
        usleep(20000); /* so that the next write has another timestamp */
        int fd = start_download(downloads[i % 2]), file = open(path, O_WRONLY);
        assert_true(i < 2 ? ftruncate(file, DATA_BYTES / 2) == 0
                          : pwrite(file, "x", 1, DATA_BYTES / 2) == 1);
        close(file);
        assert_true(finish_download(fd) < DATA_BYTES);
    }
}

static void await_gauge(const char *line)
{
    for (int tries = 0; tries < 2000; tries++) {
        if (strstr(test_get(&server, "/metrics")->body, line))
            return;
        usleep(5000);
    }
    fail_msg("/metrics never showed %s", line);
}

static void stalled_clients_do_not_block_others(void **state)
{
    (void)state;
    write_large_file();
    int stalled[60];
    for (size_t i = 0; i < 60; i++)
        stalled[i] = start_download("large.h5/bytes?format=json");
    assert_int_equal(test_get(&server, "/datasets/large.h5/bytes?rows=:1000000&dtype=f8")->size,
                     8000000);
    for (size_t i = 0; i < 60; i++)
        close(stalled[i]);
    await_gauge("\nslabd_connections 1\n");
}

static void append_record(const char *text)
{
    const uint32_t header[] = {0xced7230a, 4};
    FILE *file = fopen(test_path(root, "live.rec"), "ab");
    fwrite(header, sizeof header, 1, file);
    fwrite(text, 4, 1, file);
    assert_int_equal(fclose(file), 0);
}

static void waiters_wake_leave_and_time_out(void **state)
{
    (void)state;
    append_record("old.");
    const char *target = "live.rec?rows=1:&wait=60";
    int waiters[] = {send_get(target), send_get(target), send_get(target)};
    await_gauge("\nslabd_waiters 3\n");
    assert_reply(test_get(&server, "/datasets/%s", target), 503, "limit of 3 waiting");
    close(waiters[2]);
    await_gauge("\nslabd_waiters 2\n");

    append_record("new.");
    for (size_t i = 0; i < 2; i++) {
        char reply[1024] = "";
        ssize_t size = recv(waiters[i], reply, sizeof reply - 1, MSG_WAITALL);
        assert_contains(reply, "X-Rows: 1:2");
        assert_string_equal(reply + size - 4, "new.");
        close(waiters[i]);
    }
    assert_reply(test_get(&server, "/datasets/live.rec?rows=2:&wait=1&format=json"), 200, "[]");
    assert_string_equal(test_header(&server.reply, "X-Rows"), "2:2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replaced_file_finishes_its_replies),
        cmocka_unit_test(a_rewritten_file_breaks_its_replies),
        cmocka_unit_test(stalled_clients_do_not_block_others),
        cmocka_unit_test(waiters_wake_leave_and_time_out),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
