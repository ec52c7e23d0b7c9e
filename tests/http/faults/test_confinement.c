/* Every way to name something outside the root, through every route. */
#include "scene.h"

#include <stdio.h>
#include <unistd.h>

/* A dataset, with the start of a Zarr chunk's key for its rank. */
typedef struct {
    const char *file, *object, *chunk;
} way;

static const way by_symlink[] = {
    {"other.h5", "scalar", "c"},       {"folder/outside.h5", "scalar", "c"},
    {"tree.h5", "links/beside", "c"},  {"tree.h5", "links/moved", "c"},
    {"external.h5", "split", "c/0/0"}, {"virtual_newest.h5", "moved", "c/0"},
    {"pair.rec", "keys", "c/0"},       {},
};

static const way by_name[] = {
    {"../outside.h5", "scalar", "c"},
    {"%2e%2e/outside.h5", "scalar", "c"},
    {".hidden.h5", "scalar", "c"},
    {"tree.h5", "links/above", "c"},
    {"external.h5", "outside", "c/0"},
    {"virtual_newest.h5", "outside", "c/0"},
    {},
};

static void move_outside(const char *name)
{
    assert_int_equal(rename(test_path(root, name), test_path(above, name)), 0);
    assert_int_equal(symlink(test_path(above, name), test_path(root, name)), 0);
}

static void open_with(const char *const *options)
{
    scene_open(options);
    test_copy_file(FIXTURES "/core/tree.h5", test_path(above, "outside.h5"));
    test_copy_file(FIXTURES "/core/tree.h5", test_path(root, ".hidden.h5"));
    test_write_file(test_path(above, "outside.raw"), "secret", 6);
    assert_int_equal(symlink(above, test_path(root, "folder")), 0);
    for (const char *const *name = LIST("other.h5", "first.raw", "source0.h5", "pair.idx"); *name;
         name++)
        move_outside(*name);
}

static void expect(const test_reply *reply, long status)
{
    assert_reply(reply, status, "");
    assert_null(strstr(reply->body, above));
}

static void try_every_route(const way *ways, long status)
{
    for (const way *one = ways; one->file; one++) {
        const char *file = one->file, *object = one->object;
        expect(test_get(&server, "/datasets/%s/%s?format=bin", file, object), status);
        expect(test_get(&server, "/datasets/%s/%s?reduce=stats", file, object), status);
        /* h5grove shows a link that cannot be followed as a link, which has no data. */
        expect(test_get(&server, "/h5grove/data?file=%s&path=/%s", file, object),
               status != 200 && strstr(object, "links/") ? 422 : status);
        expect(test_get(&server, "/zarr/%s/%s/%s", file, object, one->chunk), status);
    }
}

static void nothing_outside_is_read(void **state)
{
    open_with(NULL);
    try_every_route(by_symlink, 403);
    try_every_route(by_name, 403);
    expect(test_get(&server, "/inspect/other.h5"), 403);
    expect(test_get(&server, "/inspect/tree.h5/links/above"), 403);
    expect(test_get(&server, "/datasets/folder"), 403);
    expect(test_get(&server, "/datasets/virtual_newest.h5/outside?missing=fill"), 403);
    assert_reply(test_get(&server, "/h5grove/meta?file=%s/outside.h5", above), 404, "not found");
    expect(test_get(&server, "/datasets?depth=3"), 200);
    assert_null(strstr(server.reply.body, "/datasets/folder"));
    assert_null(strstr(server.reply.body, "/datasets/other.h5"));
    assert_null(strstr(server.reply.body, "hidden"));
    scene_close(state);
}

static void trusting_symlinks_opens_no_other_way(void **state)
{
    open_with(LIST("--follow-symlinks"));
    try_every_route(by_symlink, 200);
    try_every_route(by_name, 403);
    scene_close(state);
}

static void a_secret_is_no_raw_storage_or_index(void **)
{
    const char *token = test_path(test_folder(), "token");
    test_write_file(token, "0123456789abcdef\n", 17);
    char kept[PATH_MAX];
    snprintf(kept, sizeof kept, "%s", token);
    scene_open(LIST("--token-file", kept));
    for (const char *const *name = LIST("first.raw", "pair.idx"); *name; name++) {
        assert_int_equal(unlink(test_path(root, *name)), 0);
        assert_int_equal(link(kept, test_path(root, *name)), 0);
    }
    const char *const *headers = LIST("Authorization: Bearer 0123456789abcdef");
    expect(test_request(&server, "GET", "/datasets/external.h5/split?rows=0", headers), 403);
    expect(test_request(&server, "GET", "/datasets/pair.rec/keys?rows=0", headers), 403);
    test_server_stop(&server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_outside_is_read),
        cmocka_unit_test(trusting_symlinks_opens_no_other_way),
        cmocka_unit_test(a_secret_is_no_raw_storage_or_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
