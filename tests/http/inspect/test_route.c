#include "server.h"

#include <stdio.h>
#include <stdlib.h>

static test_server server;
static const char *folder;

static int start(void **)
{
    folder = test_folder();
    const char *names[] = {"oldest.h5",      "newest.h5",    "deep_trees.h5", "filtered_heap.h5",
                           "shared_tree.h5", "sizes_2_4.h5", "user_block.h5"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        test_copy_file(test_path(FIXTURES "/hdf5", names[i]), test_path(folder, names[i]));
    test_server_start(&server, folder, NULL);
    return 0;
}

static int stop(void **)
{
    test_server_stop(&server);
    return 0;
}

static long long number(const json_t *object, const char *key)
{
    assert_true(json_is_integer(json_object_get(object, key)));
    return json_integer_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key)
{
    assert_true(json_is_string(json_object_get(object, key)));
    return json_string_value(json_object_get(object, key));
}

/* The caller releases it. */
static json_t *tree_of(const char *path, const char *role)
{
    const test_reply *reply = test_get(&server, "/inspect/%s", path);
    assert_reply(reply, 200, role);
    size_t index;
    json_t *tree;
    json_array_foreach(json_object_get(reply->json, "btrees"), index, tree)
    {
        if (strcmp(text(tree, "role"), role) == 0)
            return json_incref(tree);
    }
    fail_msg("%s has no tree for %s", path, role);
    return NULL;
}

/* Gathers the records at and below a node in order, and checks what parents say of children. */
static long long gather(const char *path, const json_t *tree, long long address, long long depth,
                        json_t *all)
{
    const test_reply *reply = test_get(&server, "/inspect/%s?node=%lld", path, address);
    assert_reply(reply, 200, depth ? "\"kind\":\"internal\"" : "\"kind\":\"leaf\"");
    json_t *node = json_incref(reply->json), *child;
    json_t *records = json_object_get(node, "records");
    size_t index;
    json_array_foreach(json_object_get(node, "children"), index, child)
    {
        size_t before = json_array_size(all);
        assert_int_equal(gather(path, tree, number(child, "address"), depth - 1, all),
                         number(child, "records"));
        assert_int_equal(json_array_size(all) - before, number(child, "total_records"));
        if (number(tree, "version") == 2 && index < json_array_size(records))
            json_array_append(all, json_array_get(records, index));
    }
    if (depth == 0)
        json_array_extend(all, records);
    long long count = (long long)json_array_size(records);
    json_decref(node);
    return count;
}

/* The caller releases them. */
static json_t *records_of(const char *path, const char *role, int version, int depth, size_t count)
{
    json_t *tree = tree_of(path, role), *all = json_array();
    assert_int_equal(number(tree, "version"), version);
    assert_int_equal(number(tree, "depth"), depth);
    gather(path, tree, number(tree, "root"), depth, all);
    assert_int_equal(json_array_size(all), count);
    if (version == 2)
        assert_int_equal(number(tree, "records"), count);
    json_decref(tree);
    return all;
}

static void assert_record(json_t *records, size_t index, const char *words)
{
    char *record = json_dumps(json_array_get(records, index), JSON_COMPACT);
    assert_contains(record, words);
    free(record);
    json_decref(records);
}

static void an_object_shows_its_messages(void **)
{
    const test_reply *reply = test_get(&server, "/inspect/newest.h5/checked");
    assert_reply(reply, 200, "\"fields\":{\"shape\":[40],\"maxshape\":[40]}");
    assert_contains(reply->body, "\"filters\":[{\"id\":3,\"name\":\"fletcher32\"}]");
    assert_contains(reply->body, "\"chunk_index\":{\"kind\":\"fixed array\"");
    assert_contains(reply->body, "\"btrees\":[]");
    assert_non_null(test_header(reply, "ETag"));
}

static void addresses_are_offsets_in_the_file(void **)
{
    uint8_t *bytes = test_read_file(test_path(folder, "user_block.h5"), NULL);
    json_t *tree = tree_of("user_block.h5/many", "links");
    assert_memory_equal(bytes + number(tree, "root"), "TREE", 4);
    json_decref(tree);
    free(bytes);
}

/* The figures are those of h5debug. */
static void a_version_2_header_is_given_in_full(void **)
{
    json_t *tree = tree_of("newest.h5/wide", "links");
    assert_int_equal(number(tree, "type"), 5);
    assert_int_equal(number(tree, "node_size"), 512);
    assert_int_equal(number(tree, "record_size"), 11);
    assert_int_equal(number(tree, "split_percent"), 100);
    assert_int_equal(number(tree, "merge_percent"), 40);
    assert_int_equal(number(tree, "max_leaf_records"), 45);
    assert_int_equal(number(tree, "max_internal_records"), 24);
    json_decref(tree);
}

static void every_kind_of_tree_is_decoded(void **)
{
    assert_record(records_of("oldest.h5/wide", "links", 1, 1, 300), 2, "\"name\":\"n10\"");
    assert_record(records_of("oldest.h5/grid", "chunks", 1, 1, 100), 99, "\"offset\":[18,18]");
    assert_record(records_of("newest.h5/grid", "chunks", 2, 1, 100), 11, "\"offset\":[2,2]");
    assert_record(records_of("deep_trees.h5/deep", "links", 2, 3, 502), 0, "\"hash\":");
    assert_record(records_of("deep_trees.h5/deep", "link_order", 2, 3, 502), 77, "\"n77\"");
    assert_record(records_of("deep_trees.h5/deep", "attributes", 2, 3, 100), 0, "\"name\":");
    assert_record(records_of("deep_trees.h5/deep", "attribute_order", 2, 2, 100), 9, "\"n9\"");
    assert_record(records_of("newest.h5/many", "huge_links", 2, 0, 1), 0, "\"size\":5012");
    assert_record(records_of("sizes_2_4.h5/many", "huge_links", 2, 0, 1), 0, "\"size\":5006");
    assert_record(records_of("filtered_heap.h5/small", "huge_links", 2, 0, 1), 0,
                  "\"unfiltered_size\":5012");
}

static void the_root_has_the_trees_of_shared_messages(void **)
{
    json_t *tree = tree_of("shared_tree.h5", "shared_messages");
    assert_reply(test_get(&server, "/inspect/shared_tree.h5?node=%lld", number(tree, "root")), 200,
                 "\"references\":");
    json_decref(tree);
}

static void chunks_come_in_pages(void **)
{
    const char *const *paths = LIST("oldest.h5/grid", "newest.h5/grid");
    for (; *paths; paths++) {
        json_t *expected = records_of(*paths, "chunks", **paths == 'o' ? 1 : 2, 1, 100);
        json_t *listed = json_array();
        const test_reply *page = test_get(&server, "/inspect/%s?chunks&limit=25", *paths);
        for (int pages = 1; pages < 4; pages++) {
            json_array_extend(listed, json_object_get(page->json, "chunks"));
            char next[128];
            snprintf(next, sizeof next, "%s", text(page->json, "next"));
            page = test_get(&server, "%s", next);
        }
        assert_reply(page, 200, "\"next\":null");
        json_array_extend(listed, json_object_get(page->json, "chunks"));
        assert_true(json_equal(listed, expected));
        json_decref(listed);
        json_decref(expected);
    }
    assert_reply(test_get(&server, "/inspect/newest.h5/sparse?chunks"), 200, "[{\"offset\":[4],");
}

static void names_stay_text_and_links_stay_inside(void **)
{
    const test_reply *reply = test_get(&server, "/inspect/newest.h5/odd");
    assert_reply(reply, 200, "\"name\":\"20\302\260C\"");
    assert_contains(reply->body, "\"file\":\"sizes_4_4.h5\"");
    assert_null(strstr(reply->body, "elsewhere"));
}

static void bad_requests_say_what_is_wrong(void **)
{
    json_t *other = tree_of("oldest.h5/grid", "chunks");
    assert_reply(test_get(&server, "/inspect/oldest.h5/wide?node=%lld", number(other, "root")), 404,
                 "none of this object's B-trees");
    json_decref(other);
    assert_reply(test_get(&server, "/inspect/oldest.h5?node=-1"), 400, "node");
    assert_reply(test_get(&server, "/inspect/oldest.h5?node=1&chunks"), 400, "not both");
    assert_reply(test_get(&server, "/inspect/oldest.h5?limit=1"), 400, "add chunks");
    assert_reply(test_get(&server, "/inspect/oldest.h5/values?chunks"), 400,
                 "not stored in chunks");
    assert_reply(test_get(&server, "/inspect/oldest.h5/grid?chunks&from=1,1"), 400,
                 "offset of a chunk");
    assert_reply(test_get(&server, "/inspect/oldest.h5/grid?chunks&limit=0"), 400, "limit");
    assert_reply(test_get(&server, "/inspect/oldest.h5/nothing"), 404, "nothing");
    assert_reply(test_get(&server, "/inspect/"), 400, "only HDF5 files");
}

static void a_damaged_node_is_a_422_with_its_offset(void **)
{
    json_t *tree = tree_of("newest.h5/wide", "links");
    long long root = number(tree, "root");
    json_decref(tree);
    size_t size;
    uint8_t *bytes = test_read_file(test_path(folder, "newest.h5"), &size);
    bytes[root + 8] ^= 1;
    test_write_file(test_path(folder, "damaged.h5"), bytes, size);
    free(bytes);
    char words[96];
    snprintf(words, sizeof words, "offset %lld: B-tree internal node fails its checksum", root);
    assert_reply(test_get(&server, "/inspect/damaged.h5/wide?node=%lld", root), 422, words);
    assert_reply(test_get(&server, "/datasets/damaged.h5/wide"), 422, words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_object_shows_its_messages),
        cmocka_unit_test(addresses_are_offsets_in_the_file),
        cmocka_unit_test(a_version_2_header_is_given_in_full),
        cmocka_unit_test(every_kind_of_tree_is_decoded),
        cmocka_unit_test(the_root_has_the_trees_of_shared_messages),
        cmocka_unit_test(chunks_come_in_pages),
        cmocka_unit_test(names_stay_text_and_links_stay_inside),
        cmocka_unit_test(bad_requests_say_what_is_wrong),
        cmocka_unit_test(a_damaged_node_is_a_422_with_its_offset),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
