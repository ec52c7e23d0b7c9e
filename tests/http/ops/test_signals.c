/* Starting and stopping. test_server_stop sends SIGTERM and expects exit status 0. */
#include "fixture.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

/* Forty times all six frames: more than the sockets can buffer. */
#define FIVE ":,:,:,:,:,"
#define LARGE_REQUEST                                                                              \
    "GET /datasets/diffraction.h5/scan/detector/counts?rows=" FIVE FIVE FIVE FIVE FIVE FIVE        \
        FIVE FIVE " HTTP/1.1\r\nHost: localhost\r\n\r\n"
enum { LARGE_BYTES = 40 * 6 * 192 * 256 * 2 };

static void read_header(int client, const char *words)
{
    char header[4096] = "";
    for (size_t i = 0; !strstr(header, "\r\n\r\n"); i++) {
        assert_true(i < sizeof header - 1);
        assert_int_equal(recv(client, header + i, 1, 0), 1);
    }
    assert_contains(header, words);
}

static size_t read_to_end(int client)
{
    static char buffer[1 << 16];
    size_t total = 0;
    for (ssize_t size; (size = recv(client, buffer, sizeof buffer, 0)) > 0;)
        total += (size_t)size;
    close(client);
    return total;
}

static void a_reply_in_flight_is_finished(void **)
{
    test_server server;
    test_server_start(&server, SAMPLE, LIST("--drain-timeout", "2m"));
    int client = test_connect(&server, LARGE_REQUEST);
    read_header(client, "200 OK");
    kill(server.pid, SIGTERM);
    assert_int_equal(read_to_end(client), LARGE_BYTES);
    test_server_stop(&server);
}

static void a_waiter_is_answered(void **)
{
    test_server server;
    test_server_start(&server, SAMPLE, LIST("--drain-timeout", "2m"));
    int waiter = test_connect(&server, "GET " DATASET
                                       "?rows=99999:&wait=300 HTTP/1.1\r\nHost: localhost\r\n\r\n");
    await_metric(&server, "\nslabd_waiters 1\n");
    kill(server.pid, SIGINT);
    read_header(waiter, "200 OK");
    close(waiter);
    test_server_stop(&server);
}

static void stalled_clients_are_cut_off(void **)
{
    test_server server;
    test_server_start(&server, SAMPLE, LIST("--drain-timeout", "1"));
    int stalled = test_connect(&server, LARGE_REQUEST);
    int unfinished = test_connect(&server, "GET /datasets HTT");
    read_header(stalled, "200 OK");
    test_server_stop(&server);
    assert_true(read_to_end(stalled) < LARGE_BYTES);
    assert_int_equal(read_to_end(unfinished), 0);
}

static void a_client_that_leaves_does_no_harm(void **)
{
    test_server server;
    test_server_start(&server, SAMPLE, NULL);
    int client = test_connect(&server, LARGE_REQUEST);
    read_header(client, "200 OK");
    close(client);
    kill(server.pid, SIGPIPE);
    await_metric(&server, "\nslabd_connections 1\n");
    test_server_stop(&server);
}

static void a_port_in_use_is_named(void **)
{
    test_server server;
    test_server_start(&server, SAMPLE, NULL);
    const char *address = server.url + strlen("http://");
    const test_outcome *outcome = test_run(LIST("serve", test_folder(), "--listen", address));
    assert_int_equal(outcome->status, 1);
    assert_contains(outcome->err, address);
    assert_contains(outcome->err, "in use");
    test_server_stop(&server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reply_in_flight_is_finished),
        cmocka_unit_test(a_waiter_is_answered),
        cmocka_unit_test(stalled_clients_are_cut_off),
        cmocka_unit_test(a_client_that_leaves_does_no_harm),
        cmocka_unit_test(a_port_in_use_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
