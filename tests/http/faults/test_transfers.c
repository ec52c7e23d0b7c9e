/* Long replies and long waits, while their files change. */
#include "scene.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static int set_up(void **)
{
    scene_open(LIST("--max-waiters", "3"));
    return 0;
}

/* By sendfile, and through the pipeline. */
static const char *const downloads[] = {"large.h5/bytes?rows=:", "large.h5/bytes?format=npy"};

static void replace(const char *path)
{
    test_write_file(test_path(root, "new"), "new", 3);
    assert_int_equal(rename(test_path(root, "new"), path), 0);
}

static void delete_file(const char *path)
{
    assert_int_equal(unlink(path), 0);
}

static void make_unreadable(const char *path)
{
    assert_int_equal(chmod(path, 0), 0);
}

static void replies_outlive_their_files(void **)
{
    void (*const changes[])(const char *) = {replace, delete_file, make_unreadable};
    for (size_t i = 0; i < 6; i++) {
        const char *path = write_large_file();
        int fd = start_download(downloads[i % 2]);
        changes[i / 2](path);
        assert_in_range(finish_download(fd), LARGE_BYTES, LARGE_BYTES + 1000);
    }
}

static void a_rewritten_file_breaks_its_replies(void **)
{
    for (size_t i = 0; i < 4; i++) {
        const char *path = write_large_file();
        usleep(20000); /* so that the next write has another timestamp */
        int fd = start_download(downloads[i % 2]), file = open(path, O_WRONLY);
        assert_true(i < 2 ? ftruncate(file, LARGE_BYTES / 2) == 0
                          : pwrite(file, "x", 1, LARGE_BYTES / 2) == 1);
        close(file);
        assert_true(finish_download(fd) < LARGE_BYTES);
    }
}

/* The whole reply fits the sockets' buffers, so the server is done with it before the change. */
static void a_reply_in_the_socket_is_safe_from_a_busy_writer(void **)
{
    enum { SIZE = 70000 };
    static char ones[SIZE], reply[2 * SIZE];
    memset(ones, 1, SIZE);
    int file = open(write_large_file(), O_WRONLY);
    off_t at = lseek(file, -SIZE, SEEK_END);
    assert_int_equal(pwrite(file, "", 1, at), 1);
    int fd = start_download("large.h5/bytes?rows=-70000:");
    await_gauge("connections", 1);
    assert_int_equal(pwrite(file, ones, SIZE, at), SIZE);
    close(file);
    ssize_t size = recv(fd, reply, sizeof reply, MSG_WAITALL);
    close(fd);
    assert_true(size > SIZE);
    assert_null(memchr(reply, 1, (size_t)size));
}

static void append_record(const char *text)
{
    const uint32_t header[] = {0xced7230a, 4};
    FILE *file = fopen(test_path(root, "live.rec"), "ab");
    assert_non_null(file);
    fwrite(header, sizeof header, 1, file);
    fwrite(text, 4, 1, file);
    assert_int_equal(fclose(file), 0);
}

static void waiters_wake_leave_and_time_out(void **)
{
    append_record("old.");
    const char *target = "live.rec?rows=1:&wait=60";
    int waiters[] = {send_get(target), send_get(target), send_get(target)};
    await_gauge("waiters", 3);
    assert_reply(test_get(&server, "/datasets/%s", target), 503, "limit of 3 waiting");
    close(waiters[2]);
    await_gauge("waiters", 2);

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

static void a_waiter_follows_a_symlink_that_is_turned(void **)
{
    test_copy_file(test_path(root, "live.rec"), test_path(root, "ended.rec"));
    append_record("more");
    assert_int_equal(symlink("ended.rec", test_path(root, "latest")), 0);
    assert_int_equal(symlink("live.rec", test_path(root, "next")), 0);
    int waiter = send_get("latest?rows=2:&wait=60");
    await_gauge("waiters", 1);
    usleep(100000); /* until its vigil has opened the old file for good */
    assert_int_equal(rename(test_path(root, "next"), test_path(root, "latest")), 0);
    assert_contains(receive_all(waiter), "X-Rows: 2:3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replies_outlive_their_files),
        cmocka_unit_test(a_rewritten_file_breaks_its_replies),
        cmocka_unit_test(a_reply_in_the_socket_is_safe_from_a_busy_writer),
        cmocka_unit_test(waiters_wake_leave_and_time_out),
        cmocka_unit_test(a_waiter_follows_a_symlink_that_is_turned),
    };
    return cmocka_run_group_tests(tests, set_up, scene_close);
}
