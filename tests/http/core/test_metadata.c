#include "server.h"

#include <sys/stat.h>

#define TREE FIXTURES "/core/tree.h5"

static test_server server;
static const char *root;

static int set_up(void **)
{
    root = test_folder();
    assert_int_equal(mkdir(test_path(root, "sub"), 0700), 0);
    static const char *const copies[] = {"tree.h5", "other.h5", "sub/no extension", ".hidden.h5"};
    for (size_t i = 0; i < sizeof copies / sizeof copies[0]; i++)
        test_copy_file(TREE, test_path(root, copies[i]));
    test_write_file(test_path(root, "readme.h5"), "text", 4);
    test_server_start(&server, root, NULL);
    return 0;
}

static int tear_down(void **)
{
    test_server_stop(&server);
    return 0;
}

/* The reply has each member of `expected`, which is JSON with ' for ". */
static void assert_members(const json_t *got, const char *expected)
{
    char text[2048];
    for (size_t i = 0; i == 0 || expected[i - 1]; i++)
        text[i] = (char)(expected[i] == '\'' ? '"' : expected[i]);
    json_t *members = json_loads(text, 0, NULL), *value;
    const char *key;
    assert_non_null(members);
    json_object_foreach(members, key, value)
    {
        if (!json_equal(value, json_object_get(got, key)))
            fail_msg("%s differs in %.900s", key, server.reply.body);
    }
    json_decref(members);
}

static const json_t *child(const json_t *group, const char *name)
{
    const json_t *children = json_object_get(group, "children");
    for (size_t i = 0; i < json_array_size(children); i++)
        if (!strcmp(json_string_value(json_object_get(json_array_get(children, i), "name")), name))
            return json_array_get(children, i);
    return NULL;
}

static void a_folder_lists_folders_and_recognised_files(void **)
{
    const test_reply *reply = test_get(&server, "/datasets");
    assert_members(
        reply->json,
        "{'kind':'directory','href':'/datasets','next':null,'children':["
        "{'name':'other.h5','kind':'group','href':'/datasets/other.h5','format':'hdf5'},"
        "{'name':'sub','kind':'directory','href':'/datasets/sub'},"
        "{'name':'tree.h5','kind':'group','href':'/datasets/tree.h5','format':'hdf5'}]}");
    assert_null(test_header(reply, "ETag"));
    assert_members(test_get(&server, "/datasets/sub/no%%20extension/")->json,
                   "{'name':'no extension','kind':'group','format':'hdf5',"
                   "'href':'/datasets/sub/no%20extension','attributes':{'title':'a tree'}}");
}

static void a_dataset_describes_itself(void **)
{
    const json_t *grid = test_get(&server, "/datasets/tree.h5/g/grid")->json;
    assert_members(grid, "{'name':'grid','kind':'dataset','shape':[20,6,5],'maxshape':[null,6,5],"
                         "'dtype':'<i4','layout':'chunked','chunks':[8,4,3],'fill':-1,'bytes':2400,"
                         "'filters':[{'id':1,'name':'deflate'}],"
                         "'dims':[{'name':'time','href':'/datasets/tree.h5/g/time'},null,null]}");
    assert_members(json_object_get(grid, "attributes"), "{'units':'m'}");
    assert_members(test_get(&server, "/datasets/tree.h5/scalar")->json,
                   "{'shape':[],'chunks':null}");
    assert_members(test_get(&server, "/datasets/tree.h5/nothing")->json,
                   "{'shape':null,'bytes':0}");
    assert_members(test_get(&server, "/datasets/tree.h5/words")->json, "{'dtype':'|O'}");
    assert_members(test_get(&server, "/datasets/tree.h5/type")->json,
                   "{'kind':'datatype','dtype':'<u2'}");
    assert_members(test_get(&server, "/datasets/tree.h5/a%%20b+c%%25")->json,
                   "{'name':'a b+c%','href':'/datasets/tree.h5/a%20b%2Bc%25'}");
}

static void links_show_their_targets(void **)
{
    const json_t *links = test_get(&server, "/datasets/tree.h5/links")->json;
    assert_members(child(links, "soft"),
                   "{'kind':'dataset','shape':[20],'link':{'type':'soft','target':'/g/time'}}");
    assert_members(child(links, "moved"), "{'kind':'dataset','link':{'type':'external',"
                                          "'target':'/scalar','file':'other.h5'}}");
    assert_members(child(links, "above"), "{'kind':'broken','link':{'type':'external',"
                                          "'target':'/scalar','file':'outside.h5'}}");
    assert_members(child(links, "dangling"), "{'kind':'broken'}");
    assert_members(child(links, "circle"), "{'kind':'broken'}");
}

static void pages_follow_in_natural_order(void **)
{
    slab_chain names = {};
    const char *next = "/datasets/tree.h5/scans?limit=2";
    for (; next; next = json_string_value(json_object_get(server.reply.json, "next"))) {
        const json_t *page = json_object_get(test_get(&server, "%s", next)->json, "children");
        for (size_t i = 0; i < json_array_size(page); i++)
            slab_chain_text(
                &names, json_string_value(json_object_get(json_array_get(page, i), "name")) + 4);
        slab_chain_text(&names, "|");
    }
    assert_string_equal(test_text(&names), "_1_2|_9_10|_100|");
    slab_chain_clear(&names);
}

static void depth_nests_without_going_round(void **)
{
    const json_t *file = child(test_get(&server, "/datasets?depth=16")->json, "tree.h5");
    assert_members(child(child(file, "g"), "grid"), "{'href':'/datasets/tree.h5/g/grid'}");
    assert_members(child(child(file, "g"), "up"), "{'kind':'group'}");
    assert_null(json_object_get(child(child(file, "g"), "up"), "children"));
    assert_reply(test_get(&server, "/datasets?depth=17"), 400, "limit of 16");
    assert_reply(test_get(&server, "/datasets?limit=100001"), 400, "limit of 100000");
}

static void get_gives_the_same_replies(void **)
{
    const test_outcome *run = test_run(LIST("get", TREE "/g/grid?rows=1:3&format=npy"));
    const test_reply *reply = test_get(&server, "/datasets/tree.h5/g/grid?rows=1:3&format=npy");
    assert_int_equal(run->status, 0);
    assert_int_equal(run->out_size, reply->size);
    assert_memory_equal(run->out, reply->body, reply->size);
    assert_contains(test_run(LIST("get", TREE "/a b+c%"))->out, "\"shape\":[3]");
    assert_contains(test_run(LIST("get", TREE "/g/"))->out, "{\"name\":\"g\"");
    run = test_run(LIST("get", TREE "/g/grid?rows=99"));
    assert_int_equal(run->status, 1);
    assert_contains(run->err, "out of range");
    assert_int_equal(test_run(LIST("get"))->status, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_folder_lists_folders_and_recognised_files),
        cmocka_unit_test(a_dataset_describes_itself),
        cmocka_unit_test(links_show_their_targets),
        cmocka_unit_test(pages_follow_in_natural_order),
        cmocka_unit_test(depth_nests_without_going_round),
        cmocka_unit_test(get_gives_the_same_replies),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
