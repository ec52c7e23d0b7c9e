/* Confinement to the root, and noticing that files change. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define TREE FIXTURES "/core/tree.h5"

static char root[256];
static const char *above;
static slab_catalog *catalog;
static slab_options options;
static slab_error err;

static void reopen(void)
{
    slab_catalog_close(catalog);
    assert_ok(slab_catalog_open(root, &options, &catalog, &err));
}

static int set_up(void **)
{
    above = test_folder();
    snprintf(root, sizeof root, "%s/root", above);
    assert_int_equal(mkdir(root, 0700), 0);
    test_copy_file(TREE, test_path(root, "tree.h5"));
    test_copy_file(TREE, test_path(above, "outside.h5"));
    options = slab_default_options();
    reopen();
    return 0;
}

static int tear_down(void **)
{
    slab_catalog_close(catalog);
    catalog = NULL;
    return 0;
}

static slab_status find(const char *path)
{
    slab_session *session = slab_session_new(catalog);
    slab_node node = {};
    slab_status status = slab_lookup(session, path, &node, &err);
    slab_node_release(&node);
    slab_session_free(session);
    if (status != SLAB_OK)
        assert_null(strstr(err.message, above));
    return status;
}

static void make_symlink(const char *target, const char *name)
{
    assert_int_equal(symlink(target, test_path(root, name)), 0);
}

static void nothing_outside_is_reached(void **)
{
    test_copy_file(TREE, test_path(root, ".hidden.h5"));
    make_symlink("../outside.h5", "up");
    make_symlink(above, "folder");
    make_symlink(".hidden.h5", "to-hidden");
    make_symlink("/no/such/file", "dangling");
    static const char *const paths[] = {
        "../outside.h5",     "../root/tree.h5", ".hidden.h5",          ".absent", "up",
        "folder/outside.h5", "to-hidden",       "tree.h5/links/above", "dangling"};
    for (size_t i = 0; i < sizeof paths / sizeof paths[0]; i++)
        assert_fails(find(paths[i]), SLAB_FORBIDDEN, "outside the served folder");

    options.follow_symlinks = true;
    reopen();
    assert_ok(find("folder/outside.h5/scalar"));
    assert_fails(find("tree.h5/links/above"), SLAB_FORBIDDEN, "outside");
    options.unconfined = true;
    reopen();
    assert_ok(find("tree.h5/links/above"));
}

static void symlinks_that_stay_inside_work(void **)
{
    make_symlink("../root/tree.h5", "round");
    make_symlink(root, "here");
    assert_ok(find("round/g/grid"));
    assert_ok(find("here/here//./tree.h5/g/"));
}

static void an_open_file_is_not_reached_through_a_swapped_folder(void **)
{
    assert_int_equal(mkdir(test_path(root, "sub"), 0700), 0);
    test_copy_file(TREE, test_path(root, "sub/a.h5"));
    assert_ok(find("sub/a.h5"));
    assert_int_equal(rename(test_path(root, "sub"), test_path(above, "sub")), 0);
    make_symlink("../sub", "sub");
    assert_fails(find("sub/a.h5"), SLAB_FORBIDDEN, "symlink");
}

static void secrets_are_hidden_under_any_name(void **)
{
    const char *hidden[] = {test_path(above, "outside.h5"), NULL};
    assert_int_equal(link(hidden[0], test_path(root, "alias")), 0);
    options.hidden = hidden;
    reopen();
    assert_fails(find("alias"), SLAB_FORBIDDEN, "outside");
}

static void only_recognised_files_are_served(void **)
{
    test_write_file(test_path(root, "notes.h5"), "plain text", 10);
    assert_int_equal(mkfifo(test_path(root, "pipe"), 0600), 0);
    assert_fails(find("notes.h5"), SLAB_NOT_FOUND, "not an HDF5");
    assert_fails(find("pipe"), SLAB_NOT_FOUND, "neither a file nor a folder");
    assert_fails(find("absent"), SLAB_NOT_FOUND, "no such file");
    assert_fails(find("tree.h5/g/absent"), SLAB_NOT_FOUND, "no object named \"absent\"");
    assert_fails(find("tree.h5/scalar/child"), SLAB_NOT_FOUND, "a dataset has no children");
}

static void links_are_followed(void **)
{
    assert_ok(find("tree.h5/links/soft"));
    assert_fails(find("tree.h5/links/dangling"), SLAB_NOT_FOUND, "link to /absent");
    assert_fails(find("tree.h5/links/circle"), SLAB_NOT_FOUND, "circle");
    assert_fails(find("tree.h5/links/beside"), SLAB_NOT_FOUND, "other.h5");
    assert_fails(find("tree.h5/links/moved"), SLAB_FORBIDDEN, "other.h5");
    assert_null(strstr(err.message, "/old"));
    test_copy_file(TREE, test_path(root, "other.h5"));
    assert_ok(find("tree.h5/links/beside"));
    assert_ok(find("tree.h5/links/moved"));
}

static void every_change_shows_at_once(void **)
{
    size_t size;
    uint8_t *bytes = test_read_file(TREE, &size);
    uint8_t *scalar = memmem(bytes, size, &(double){2.5}, sizeof(double));
    slab_chain out = {};
    for (int i = 0; i < 100; i++) {
        double value = i;
        memcpy(scalar, &value, sizeof value);
        test_write_file(test_path(root, "tree.h5"), bytes, size);
        assert_ok(test_query(catalog, "tree.h5/scalar", &(slab_query){}, &out, &err));
        assert_memory_equal(test_text(&out), &value, sizeof value);
    }
    assert_int_equal(slab_catalog_statistics(catalog).open_files, 1);
    slab_chain_clear(&out);
    free(bytes);
}

static void a_session_outlives_replacement_but_not_rewriting(void **)
{
    test_copy_file(TREE, test_path(root, "other.h5"));
    slab_session *session = slab_session_new(catalog);
    slab_node node, other;
    slab_chain out = {};
    assert_ok(slab_lookup(session, "tree.h5/g/grid", &node, &err));
    assert_ok(slab_lookup(session, "other.h5", &other, &err));
    test_write_file(test_path(root, "new"), "new", 3);
    assert_int_equal(rename(test_path(root, "new"), test_path(root, "tree.h5")), 0);
    assert_true(slab_session_outdated(session));
    assert_ok(slab_read(&node, &(slab_query){}, &out, &err));
    assert_int_equal(truncate(test_path(root, "other.h5"), 100), 0);
    assert_fails(slab_read(&node, &(slab_query){}, &out, &err), SLAB_BUSY, "changed");
    slab_chain_clear(&out);
    slab_node_release(&node);
    slab_node_release(&other);
    slab_session_free(session);
}

static void open_files_are_bounded(void **)
{
    options.open_files = 10;
    reopen();
    slab_session *session = slab_session_new(catalog);
    for (int i = 0; i < 400; i++) {
        char name[16];
        slab_node node;
        snprintf(name, sizeof name, "%d.h5", i);
        test_copy_file(TREE, test_path(root, name));
        assert_ok(slab_lookup(session, name, &node, &err));
        slab_node_release(&node);
    }
    assert_in_range(slab_catalog_statistics(catalog).open_files, 10, 150);
    slab_session_free(session);
    assert_in_range(slab_catalog_statistics(catalog).open_files, 1, 10);
}

static void a_sweep_closes_deleted_files(void **)
{
    assert_ok(find("tree.h5"));
    slab_catalog_sweep(catalog);
    assert_int_equal(slab_catalog_statistics(catalog).open_files, 1);
    assert_int_equal(unlink(test_path(root, "tree.h5")), 0);
    slab_catalog_sweep(catalog);
    assert_int_equal(slab_catalog_statistics(catalog).open_files, 0);
    assert_int_equal(slab_catalog_statistics(catalog).cache_bytes, 0);
}

static void names_sort_naturally(void **)
{
    static const char *const sorted[] = {"",
                                         "0",
                                         "00",
                                         "01",
                                         "1",
                                         "1a",
                                         "2",
                                         "10",
                                         "99999999999999999999998",
                                         "99999999999999999999999",
                                         "a",
                                         "a2b9",
                                         "a2b10",
                                         "a10",
                                         "b"};
    const int count = sizeof sorted / sizeof sorted[0];
    for (int i = 0; i < count * count; i++) {
        int order = slab_natural_compare(sorted[i / count], sorted[i % count]);
        assert_int_equal((order > 0) - (order < 0),
                         (i / count > i % count) - (i / count < i % count));
    }
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(nothing_outside_is_reached),
        IN_FOLDER(symlinks_that_stay_inside_work),
        IN_FOLDER(an_open_file_is_not_reached_through_a_swapped_folder),
        IN_FOLDER(secrets_are_hidden_under_any_name),
        IN_FOLDER(only_recognised_files_are_served),
        IN_FOLDER(links_are_followed),
        IN_FOLDER(every_change_shows_at_once),
        IN_FOLDER(a_session_outlives_replacement_but_not_rewriting),
        IN_FOLDER(open_files_are_bounded),
        IN_FOLDER(a_sweep_closes_deleted_files),
        cmocka_unit_test(names_sort_naturally),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
