/* CORS, the Host check and the base path. */
#include "fixture.h"

static const test_reply *get_with(test_server *server, const char *target, const char *header)
{
    return test_request(server, "GET", target, LIST(header));
}

static void there_is_no_cors_by_default(void **)
{
    test_server server;
    test_server_start(&server, SAMPLE, NULL);
    const test_reply *reply = get_with(&server, DATASET, "Origin: https://a.example");
    assert_null(strstr(reply->headers, "Access-Control"));
    assert_string_equal(test_header(reply, "X-Content-Type-Options"), "nosniff");
    assert_string_equal(test_header(test_get(&server, "/absent"), "X-Content-Type-Options"),
                        "nosniff");
    test_server_stop(&server);
}

static void listed_origins_may_read(void **)
{
    test_server server;
    test_server_start(&server, SAMPLE, LIST("--cors", "https://a.example,https://b.example"));
    const test_reply *reply = get_with(&server, DATASET "?rows=0", "Origin: https://b.example");
    assert_string_equal(test_header(reply, "Access-Control-Allow-Origin"), "https://b.example");
    assert_contains(test_header(reply, "Access-Control-Expose-Headers"), "X-Shape");
    assert_contains(test_header(reply, "Vary"), "Origin");
    reply = get_with(&server, "/datasets/absent", "Origin: https://a.example");
    assert_string_equal(test_header(reply, "Access-Control-Allow-Origin"), "https://a.example");

    const char *const *other = LIST("Origin: https://a.example.test", "Origin: http://a.example",
                                    "Origin: https://a.example:1", "Origin: null");
    for (; *other; other++)
        assert_null(test_header(get_with(&server, DATASET, *other), "Access-Control-Allow-Origin"));
    test_server_stop(&server);
}

static void a_preflight_needs_no_token(void **)
{
    test_server server;
    test_server_start(&server, SAMPLE, LIST("--cors", "*", "--token-file", scratch_file("secret")));
    const test_reply *reply =
        test_request(&server, "OPTIONS", DATASET,
                     LIST("Origin: https://a.example", "Access-Control-Request-Method: GET",
                          "Access-Control-Request-Headers: authorization"));
    assert_reply(reply, 204, "");
    assert_non_null(
        strcasestr(test_header(reply, "Access-Control-Allow-Headers"), "authorization"));
    reply = get_with(&server, DATASET, "Origin: https://a.example");
    assert_reply(reply, 401, "");
    assert_non_null(test_header(reply, "Access-Control-Allow-Origin"));
    assert_null(test_header(reply, "Access-Control-Allow-Credentials"));
    test_server_stop(&server);
}

static void loopback_answers_only_its_own_names(void **)
{
    test_server server;
    test_server_start(&server, SAMPLE, LIST("--allow-host", "data.example"));
    const char *const *own = LIST("Host: localhost", "Host: LOCALHOST:1", "Host: 127.0.0.1:8080",
                                  "Host: [::1]:80", "Host: data.example", "Host: Data.Example:443");
    for (; *own; own++)
        assert_reply(get_with(&server, DATASET, *own), 200, "shape");
    const char *const *foreign = LIST("Host: other.example", "Host: localhost.example",
                                      "Host: 127.0.0.1.example", "Host: data.example.test");
    for (; *foreign; foreign++)
        assert_reply(get_with(&server, DATASET, *foreign), 403, "--allow-host");
    assert_reply(get_with(&server, "/healthz", "Host: other.example"), 200, "ok");
    assert_null(strstr(file_text(server.log), "warning"));
    test_server_stop(&server);
}

static void the_base_path_is_in_every_address(void **)
{
    test_server server;
    test_server_start(&server, SAMPLE, LIST("--base-path", "/lab/v1/"));
    assert_contains(file_text(server.log), "/lab/v1\n");
    assert_reply(test_get(&server, "/lab/v1/datasets"), 200, "\"/lab/v1/datasets/ocean.nc\"");
    assert_reply(test_get(&server, "/lab/v1/datasets?limit=1"), 200, "\"next\":\"/lab/v1/datasets");
    assert_reply(test_get(&server, "/lab/v1/healthz"), 200, "ok");
    assert_reply(test_get(&server, "/datasets"), 404, "/lab/v1");
    assert_reply(test_get(&server, "/lab/v1datasets"), 404, "");

    const char *address = server.url + strlen("http://");
    assert_int_equal(
        test_run(LIST("health", "--listen", address, "--base-path", "/lab/v1"))->status, 0);
    const test_outcome *outcome =
        test_run(LIST("health", "--listen", address, "--base-path", "/x"));
    assert_int_equal(outcome->status, 1);
    assert_contains(outcome->err, "404");
    test_server_stop(&server);
}

static void limits_are_options(void **)
{
    test_server server;
    test_server_start(&server, SAMPLE,
                      LIST("--max-row-items", "2", "--max-bins", "8", "--max-depth", "2",
                           "--max-cells", "100", "--cache-control", "max-age=5"));
    const test_reply *reply = test_get(&server, DATASET "?rows=1,2");
    assert_reply(reply, 200, "");
    assert_string_equal(test_header(reply, "Cache-Control"), "max-age=5");
    assert_reply(test_get(&server, DATASET "?rows=1,2,3"), 400, "2");
    assert_reply(test_get(&server, DATASET "?reduce=histogram&bins=9"), 400, "8");
    assert_reply(test_get(&server, DATASET "?reduce=mean&to=101"), 400, "100");
    assert_reply(test_get(&server, "/datasets/diffraction.h5?depth=3"), 400, "2");
    test_server_stop(&server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(there_is_no_cors_by_default),
        cmocka_unit_test(listed_origins_may_read),
        cmocka_unit_test(a_preflight_needs_no_token),
        cmocka_unit_test(loopback_answers_only_its_own_names),
        cmocka_unit_test(the_base_path_is_in_every_address),
        cmocka_unit_test(limits_are_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
