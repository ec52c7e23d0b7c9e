/* The token file and the Authorization header. */
#include "fixture.h"
#include "ops/tokens.h"

#include <pthread.h>
#include <signal.h>

static ops_tokens *open_tokens(const char *path)
{
    slab_error err;
    ops_tokens *tokens = NULL;
    assert_ok(ops_tokens_open(path, &tokens, &err));
    return tokens;
}

static void files_are_read_as_people_save_them(void **)
{
    const char *const *text = LIST("one\ntwo\n", "one\r\ntwo", "one\rtwo\r", "\xef\xbb\xbfone\ntwo",
                                   "\n  one \t\n\n#comment\n\ttwo\n\n");
    for (; *text; text++) {
        ops_tokens *tokens = open_tokens(scratch_file(*text));
        assert_true(ops_tokens_accept(tokens, "Bearer one"));
        assert_true(ops_tokens_accept(tokens, "Bearer two"));
        assert_false(ops_tokens_accept(tokens, "Bearer "));
        assert_false(ops_tokens_accept(tokens, "Bearer #comment"));
        ops_tokens_close(tokens);
    }
}

static void a_file_without_usable_tokens_is_refused(void **)
{
    slab_error err;
    ops_tokens *tokens = NULL;
    assert_fails(ops_tokens_open(scratch_file(""), &tokens, &err), SLAB_INVALID, "no token");
    assert_fails(ops_tokens_open(scratch_file(" \n# x\n"), &tokens, &err), SLAB_INVALID,
                 "no token");
    assert_fails(ops_tokens_open(scratch_file("a\r\nsecret\tb"), &tokens, &err), SLAB_INVALID,
                 "line 2");
    assert_null(strstr(err.message, "secret"));
    assert_fails(ops_tokens_open("/absent", &tokens, &err), SLAB_IO, "token-file: /absent");
    const char *wide = scratch_file("");
    test_write_file(wide, "\xff\xfex\0y\0", 6);
    assert_fails(ops_tokens_open(wide, &tokens, &err), SLAB_INVALID, "UTF-16");
}

static void only_a_whole_token_passes(void **)
{
    ops_tokens *tokens = open_tokens(scratch_file("se:cret"));
    /* Base64 of "user:se:cret" and ":se:cret". */
    const char *const *good =
        LIST("Bearer se:cret", "bearer   se:cret ", "Basic dXNlcjpzZTpjcmV0", "BASIC OnNlOmNyZXQ=");
    for (; *good; good++)
        assert_true(ops_tokens_accept(tokens, *good));
    /* Base64 of "se:cret", ":", and ":se:cret" with a NUL after it. */
    const char *const *bad = LIST("", "se:cret", "Bearer", "Bearer se:cre", "Bearer se:crett",
                                  "Bearer SE:CRET", "Token se:cret", "Basic se:cret", "Basic ",
                                  "Basic c2U6Y3JldA==", "Basic Og==", "Basic OnNlOmNyZXQA");
    for (; *bad; bad++)
        assert_false(ops_tokens_accept(tokens, *bad));
    assert_false(ops_tokens_accept(tokens, NULL));
    char huge[20000] = "Basic ";
    memset(huge + strlen(huge), 'A', sizeof huge - strlen(huge) - 1);
    assert_false(ops_tokens_accept(tokens, huge));
    ops_tokens_close(tokens);
}

static void *check_often(void *tokens)
{
    for (int i = 0; i < 20000; i++)
        if (!ops_tokens_accept(tokens, "Bearer kept"))
            return NULL;
    return tokens;
}

static void checks_go_on_during_reloads(void **)
{
    slab_error err;
    ops_tokens *tokens = open_tokens(scratch_file("kept"));
    pthread_t checker;
    assert_int_equal(pthread_create(&checker, NULL, check_often, tokens), 0);
    for (int i = 0; i < 100; i++)
        assert_ok(ops_tokens_reload(tokens, &err));
    void *passed = NULL;
    pthread_join(checker, &passed);
    assert_non_null(passed);
    ops_tokens_close(tokens);
}

static void every_route_but_health_needs_a_token(void **)
{
    test_server server;
    test_server_start(&server, SAMPLE, LIST("--token-file", scratch_file("secret\n")));
    const char *const *target = LIST("/", DATASET, "/metrics", "/openapi.json", "/h5grove/",
                                     "/zarr/ocean.nc/zarr.json", "/inspect/ocean.nc", "/absent");
    for (; *target; target++) {
        const test_reply *reply = test_request(&server, "GET", *target, NULL);
        assert_reply(reply, 401, "token");
        assert_contains(reply->headers, "Basic realm=");
    }
    assert_reply(test_get(&server, "/healthz"), 200, "ok");
    assert_reply(test_get(&server, "/healthz/../metrics"), 404, "nothing below");
    assert_reply(test_request(&server, "GET", DATASET, LIST("Authorization: Bearer wrong")), 401,
                 "");
    const test_reply *reply =
        test_request(&server, "GET", DATASET, LIST("Authorization: Basic OnNlY3JldA=="));
    assert_reply(reply, 200, "shape");
    assert_contains(test_header(reply, "Cache-Control"), "private");
    test_server_stop(&server);
}

static long status_with(test_server *server, const char *header)
{
    return test_request(server, "GET", DATASET, LIST(header))->status;
}

static void hangup_rereads_tokens_and_survives_a_bad_file(void **)
{
    const char *path = scratch_file("old");
    test_server server;
    test_server_start(&server, SAMPLE, LIST("--token-file", path));
    rewrite(path, "");
    kill(server.pid, SIGHUP);
    await_words(server.log, "reload failed");
    assert_int_equal(status_with(&server, "Authorization: Bearer old"), 200);
    assert_int_equal(status_with(&server, "Authorization: Bearer new"), 401);

    rewrite(path, "new");
    kill(server.pid, SIGHUP);
    await_words(server.log, "reloaded");
    assert_int_equal(status_with(&server, "Authorization: Bearer old"), 401);
    assert_int_equal(status_with(&server, "Authorization: Bearer new"), 200);
    test_server_stop(&server);
}

static void secrets_inside_the_root_are_not_served(void **)
{
    const char *root = test_folder();
    rewrite(test_path(root, "tokens"), "secret");
    rewrite(test_path(root, "config"), "{\"token-file\": \"tokens\"}");
    test_server server;
    test_server_start(&server, root, LIST("--config", test_path(root, "config")));
    const char *const *headers = LIST("Authorization: Bearer secret");
    assert_reply(test_request(&server, "GET", "/datasets/tokens", headers), 403, "");
    assert_reply(test_request(&server, "GET", "/datasets/config", headers), 403, "");
    test_server_stop(&server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_read_as_people_save_them),
        cmocka_unit_test(a_file_without_usable_tokens_is_refused),
        cmocka_unit_test(only_a_whole_token_passes),
        cmocka_unit_test(checks_go_on_during_reloads),
        cmocka_unit_test(every_route_but_health_needs_a_token),
        cmocka_unit_test(hangup_rereads_tokens_and_survives_a_bad_file),
        cmocka_unit_test(secrets_inside_the_root_are_not_served),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
