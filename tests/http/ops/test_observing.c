/* Metrics and the access log. */
#include "fixture.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static double metric(const test_server *server, const char *name)
{
    assert_contains(server->reply.body, name);
    return strtod(strstr(server->reply.body, name) + strlen(name), NULL);
}

static void requests_are_counted_by_route_and_status(void **)
{
    test_server server;
    test_server_start(&server, SAMPLE, NULL);
    size_t bytes = 0;
    for (int i = 0; i < 3; i++)
        bytes += test_get(&server, DATASET "?rows=:10")->size;
    bytes += test_get(&server, "/datasets/invented")->size;
    test_get(&server, "/invented");
    await_metric(&server, "slabd_requests_total{route=\"other\",status=\"404\"} 1\n");

    assert_contains(test_header(&server.reply, "Content-Type"), "text/plain; version=0.0.4");
    assert_null(strstr(server.reply.body, "invented"));
    assert_int_equal(metric(&server, "requests_total{route=\"datasets\",status=\"200\"}"), 3);
    assert_int_equal(metric(&server, "requests_total{route=\"datasets\",status=\"404\"}"), 1);
    assert_int_equal(metric(&server, "bytes_total{route=\"datasets\"}"), bytes);
    assert_int_equal(metric(&server, "bucket{route=\"datasets\",le=\"+Inf\"}"), 4);
    assert_int_equal(metric(&server, "seconds_count{route=\"datasets\"}"), 4);
    assert_true(metric(&server, "seconds_sum{route=\"datasets\"}") > 0);
    assert_true(metric(&server, "\nslabd_cache_misses_total") > 0);
    assert_true(metric(&server, "\nprocess_resident_memory_bytes") > 1e6);
    assert_int_equal(metric(&server, "\nslabd_queue_depth"), 0);
    test_server_stop(&server);
}

static void gauges_rise_and_fall(void **)
{
    test_server server;
    test_server_start(&server, SAMPLE, NULL);
    int waiter = test_connect(&server, "GET " DATASET
                                       "?rows=99999:&wait=300 HTTP/1.1\r\nHost: localhost\r\n\r\n");
    await_metric(&server, "\nslabd_waiters 1\n");
    await_metric(&server, "\nslabd_connections 2\n");
    close(waiter);
    await_metric(&server, "\nslabd_waiters 0\n");
    await_metric(&server, "\nslabd_connections 1\n");
    test_server_stop(&server);
}

static void the_log_keeps_request_text_as_text(void **)
{
    const char *log = scratch_file("");
    test_server server;
    test_server_start(&server, SAMPLE, LIST("--access-log", log));
    int client =
        test_connect(&server, "GET /a\"\\\033[2J\xb0%0a HTTP/1.1\r\nHost: localhost\r\n\r\n");
    await_words(log, "\n");
    close(client);
    test_server_stop(&server);

    assert_null(strpbrk(file_text(log), "\033\xb0"));
    json_t *line = json_loads(file_text(log), 0, NULL);
    assert_non_null(line);
    assert_string_equal(json_string_value(json_object_get(line, "target")),
                        "/a\"\\\033[2J\xc2\xb0%0a");
    assert_string_equal(json_string_value(json_object_get(line, "method")), "GET");
    assert_string_equal(json_string_value(json_object_get(line, "peer")), "127.0.0.1");
    assert_int_equal(json_integer_value(json_object_get(line, "status")), 404);
    assert_true(json_is_real(json_object_get(line, "seconds")));
    json_decref(line);
}

static void the_log_holds_no_token(void **)
{
    const char *log = scratch_file("");
    test_server server;
    test_server_start(&server, SAMPLE,
                      LIST("--access-log", log, "--token-file", scratch_file("hush")));
    test_request(&server, "GET", DATASET, LIST("Authorization: Bearer hush"));
    test_get(&server, DATASET "?rows=0&access_token=hush");
    test_server_stop(&server);
    assert_contains(file_text(log), "\"status\":200");
    assert_contains(file_text(log), "?rows=0&access_token=\",\"status\":401");
    assert_null(strstr(file_text(log), "hush"));
    assert_null(strstr(file_text(server.log), "hush"));
}

static void hangup_reopens_the_log(void **)
{
    const char *log = scratch_file(""), *rotated = scratch_file("");
    test_server server;
    test_server_start(&server, SAMPLE, LIST("--access-log", log));
    test_get(&server, "/before");
    await_words(log, "/before");
    assert_int_equal(rename(log, rotated), 0);
    kill(server.pid, SIGHUP);
    await_words(server.log, "reloaded");
    test_get(&server, "/after");
    test_server_stop(&server);
    assert_contains(file_text(log), "/after");
    assert_null(strstr(file_text(rotated), "/after"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_are_counted_by_route_and_status),
        cmocka_unit_test(gauges_rise_and_fall),
        cmocka_unit_test(the_log_keeps_request_text_as_text),
        cmocka_unit_test(the_log_holds_no_token),
        cmocka_unit_test(hangup_reopens_the_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
