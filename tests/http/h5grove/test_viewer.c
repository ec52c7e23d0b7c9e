/* How the viewer's page and files are served. tests/clients runs them in a browser. */
#include "server.h"

#include <stdio.h>

static void serves_its_script_below_the_base_path(void **)
{
    test_server server;
    test_server_start(&server, test_folder(), LIST("--base-path", "/lab"));
    const test_reply *reply = test_get(&server, "/lab/?utm_source=mail");
    assert_reply(reply, 200, "src=\"/lab/viewer/");
    assert_contains(test_header(reply, "Content-Security-Policy"), "default-src 'none'");
    char script[128];
    assert_int_equal(sscanf(strstr(reply->body, "src=\""), "src=\"%127[^\"]", script), 1);

    reply = test_request(&server, "GET", script, LIST("Accept-Encoding: gzip"));
    assert_string_equal(test_header(reply, "Content-Encoding"), "gzip");
    assert_contains(test_header(reply, "Cache-Control"), "immutable");
    uint32_t size; /* gzip ends with the size of what it holds */
    memcpy(&size, reply->body + reply->size - sizeof size, sizeof size);

    reply = test_request(&server, "GET", script, LIST("Accept-Encoding: identity"));
    assert_reply(reply, 200, "import");
    assert_null(test_header(reply, "Content-Encoding"));
    assert_contains(test_header(reply, "Content-Type"), "text/javascript");
    assert_int_equal(reply->size, size);

    assert_reply(test_get(&server, "/lab/viewer/absent.js"), 404, "its page is at /lab/");
    test_server_stop(&server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(serves_its_script_below_the_base_path)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
