/* A build without the viewer. */
#include "server.h"

static void the_page_points_at_the_api(void **)
{
    test_server server;
    test_server_start(&server, test_folder(), LIST("--base-path", "/lab"));
    assert_reply(test_get(&server, "/lab/"), 200, "href=\"/lab/datasets/\"");
    assert_null(strstr(server.reply.body, "<script"));
    test_server_stop(&server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_page_points_at_the_api)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
