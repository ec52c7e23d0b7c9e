/* Clients that leave, stall, say nothing or come in crowds. */
#include "scene.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define ASK(method, target, headers)                                                               \
    method " /datasets/" target " HTTP/1.1\r\nHost: localhost\r\n" headers "\r\n"
#define GRID "tree.h5/g/grid?select=1,2&format=json"
#define GRID_VALUES "[40,41,42,43,44]"

static int set_up(void **)
{
    scene_open(LIST("--threads", "1", "--cache", "32M"));
    plan->epoch = 1;
    return 0;
}

/* Makes the next request a cold one, which gets stuck in its first read. */
static void freeze_disk(void)
{
    plan->epoch++;
    plan->frozen = true;
}

static void await_blocked(unsigned reads)
{
    for (int tries = 0; tries < 20000 && plan->blocked != reads; tries++)
        usleep(1000);
    assert_int_equal(plan->blocked, reads);
}

static void leave(int fd, bool reset)
{
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = reset},
               sizeof(struct linger));
    close(fd);
}

static void clients_leave_at_every_stage(void **)
{
    write_large_file();
    for (int reset = 0; reset < 2; reset++) {
        leave(test_connect(&server, ""), reset);
        leave(test_connect(&server, "GET /data"), reset);
        leave(test_connect(&server, "GET /datasets HTTP/1.1\r\nHost: lo"), reset);
        leave(test_connect(&server, ASK("GET", "", "Content-Length: 9\r\n") "half"), reset);
        leave(send_get(GRID), reset);
        leave(send_get("wide.h5/band?reduce=stats"), reset);
        leave(send_get("pair.rec?rows=2:&wait=300"), reset);
        leave(start_download("large.h5/bytes?rows=:"), reset);
        leave(start_download("large.h5/bytes?format=json"), reset);
        leave(start_download("wide.h5/band?rows=:"), reset);
        await_gauge("connections", 1);

        freeze_disk();
        int fds[] = {send_get(GRID), send_get(GRID), send_get(GRID)}; /* two work, one queues */
        await_blocked(2);
        for (size_t i = 0; i < 3; i++)
            leave(fds[i], reset);
        usleep(30000);
        plan->frozen = false;
        await_gauge("connections", 1);
    }
}

static void a_client_that_has_only_finished_sending_is_answered(void **)
{
    freeze_disk();
    int fd = send_get(GRID);
    shutdown(fd, SHUT_WR);
    usleep(30000);
    plan->frozen = false;
    assert_contains(receive_all(fd), GRID_VALUES);

    fd = send_get("tree.h5/sevens?rows=:200");
    shutdown(fd, SHUT_WR);
    assert_in_range(finish_download(fd), 80000000, 80001000);
}

static void pipelined_replies_come_in_order(void **)
{
    plan->epoch++;
    /* clang-format off */
    const char *at = receive_all(test_connect(&server,
        ASK("HEAD", "tree.h5/sevens?rows=:", "")
        ASK("GET", "tree.h5/sevens?format=json", "If-None-Match: *\r\n")
        ASK("GET", "tree.h5/sevens?rows=:", "If-None-Match: *\r\n")
        ASK("HEAD", "absent", "")
        ASK("OPTIONS", "", "")
        ASK("GET", "tree.h5/sevens?rows=:", "Range: bytes=400000000-\r\n")
        ASK("GET", "pair.rec?rows=2:&wait=0.02", "")
        ASK("GET", GRID, "Connection: close\r\n")));
    /* clang-format on */
    for (const char *const *status = LIST("200", "304", "304", "404", "204", "416", "200", "200");
         *status; status++) {
        assert_memory_equal(at, "HTTP/1.1 ", 9);
        assert_memory_equal(at + 9, *status, 3);
        at = strstr(at, "\r\n\r\n") + 4;
        if (strcmp(*status, "416") == 0)
            at = strchr(at, '\n') + 1;
    }
    assert_contains(at, GRID_VALUES);
}

static void stalled_clients_do_not_block_others(void **)
{
    int stalled[900];
    struct rlimit descriptors; /* of 1,024, the server gives about half to connections */
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &descriptors), 0);
    size_t count = descriptors.rlim_max < 2048 ? 500 : sizeof stalled / sizeof stalled[0];
    for (size_t i = 0; i < count; i++)
        stalled[i] = i < 256 ? test_connect(&server, "") : -1; /* a crowd gets short queues */
    for (size_t i = 256; i < count; i++)
        stalled[i] = start_download(i % 2 ? "tree.h5/sevens?format=json" : "tree.h5/sevens?rows=:");
    assert_int_equal(test_get(&server, "/datasets/tree.h5/sevens?rows=:50")->size, 20000000);
    await_gauge("connections", count + 1);
    for (size_t i = 0; i < count; i++)
        close(stalled[i]);
    await_gauge("connections", 1);
}

/* Rows of chunk k hold k. */
static void expect_band(int fd)
{
    for (char last[4] = ""; memcmp(last, "\r\n\r\n", 4) != 0;) {
        memmove(last, last + 1, 3);
        assert_int_equal(recv(fd, last + 3, 1, 0), 1);
    }
    for (int i = 0; i < 64 * 48; i++) {
        uint8_t got[1 << 14], wanted[sizeof got];
        assert_int_equal(recv(fd, got, sizeof got, MSG_WAITALL), sizeof got);
        assert_int_equal(memcmp(got, memset(wanted, i % 48, sizeof got), sizeof got), 0);
    }
    assert_int_equal(finish_download(fd), 0);
}

static void stalled_clients_take_turns_with_wide_bands(void **)
{
    int stalled[4]; /* there is memory for two */
    for (size_t i = 0; i < 4; i++)
        stalled[i] = start_download("wide.h5/band?rows=:");
    for (size_t i = 0; i < 4; i++)
        expect_band(stalled[i]);
}

static void descriptors_run_out_and_come_back(void **)
{
    struct rlimit usual, none;
    assert_int_equal(prlimit(server.pid, RLIMIT_NOFILE, NULL, &usual), 0);
    none = (struct rlimit){3, usual.rlim_max};
    write_large_file();
    assert_reply(test_get(&server, "/datasets/large.h5"), 200, "");
    assert_int_equal(prlimit(server.pid, RLIMIT_NOFILE, &none, NULL), 0);
    int queued = send_get(GRID);
    assert_int_equal(test_get(&server, "/datasets/large.h5/bytes?rows=:")->size, LARGE_BYTES);
    assert_reply(test_get(&server, "/datasets/climate.nc"), 503, "open files");
    assert_int_equal(prlimit(server.pid, RLIMIT_NOFILE, &usual, NULL), 0);
    assert_contains(receive_all(queued), GRID_VALUES);
    assert_reply(test_get(&server, "/datasets/climate.nc"), 200, "");
}

static void limits_on_time_and_connections_hold(void **state)
{
    scene_close(state);
    scene_open(LIST("--threads", "1", "--first-byte-timeout", "1", "--idle-timeout", "1",
                    "--max-connections", "5"));
    freeze_disk();
    int late[] = {send_get(GRID), send_get(GRID), send_get(GRID)};
    await_blocked(2);
    int half_sent = test_connect(&server, "GET /");
    int silent = test_connect(&server, "");
    assert_contains(receive_all(send_get(GRID)), "limit of 5 connections");
    assert_string_equal(receive_all(half_sent), "");
    assert_string_equal(receive_all(silent), "");
    plan->frozen = false;
    for (size_t i = 0; i < 3; i++)
        assert_contains(receive_all(late[i]), "overloaded");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clients_leave_at_every_stage),
        cmocka_unit_test(a_client_that_has_only_finished_sending_is_answered),
        cmocka_unit_test(pipelined_replies_come_in_order),
        cmocka_unit_test(stalled_clients_do_not_block_others),
        cmocka_unit_test(stalled_clients_take_turns_with_wide_bands),
        cmocka_unit_test(descriptors_run_out_and_come_back),
        cmocka_unit_test(limits_on_time_and_connections_hold),
    };
    return cmocka_run_group_tests(tests, set_up, scene_close);
}
