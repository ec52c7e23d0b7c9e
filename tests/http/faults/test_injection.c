/* Strikes the first call of a request, then the second, and so on until a request has no more. */
#include "scene.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const targets[] = {
    "/datasets",
    "/datasets/tree.h5?depth=3",
    "/datasets/tree.h5/g/grid",
    "/datasets/tree.h5/g/grid?rows=3,9,1:5&format=npy",
    "/datasets/tree.h5/g/grid?format=json",
    "/datasets/tree.h5/g/grid?select=0&format=png",
    "/datasets/tree.h5/g/grid?reduce=stats",
    "/datasets/tree.h5/g/grid?reduce=histogram&bins=4",
    "/datasets/tree.h5/g/grid?reduce=minmax&to=3&dtype=f4",
    "/datasets/tree.h5/g/time?rows=:",
    "/datasets/tree.h5/g/time?rows=20:&wait=0.001",
    "/datasets/tree.h5/words?format=csv",
    "/datasets/tree.h5/links/beside?format=json",
    "/datasets/tree.h5/sevens?rows=0:12",
    "/datasets/newest.h5?limit=4&depth=2",
    "/datasets/dashboards.h5/trades?where=price>100&fields=price&format=csv",
    "/datasets/dashboards.h5/ragged?format=json",
    "/datasets/climate.nc/temperature",
    "/datasets/climate.nc/temperature?decode=cf",
    "/datasets/external.h5/split?rows=:",
    "/datasets/virtual_newest.h5/interleaved?rows=:",
    "/datasets/virtual_newest.h5/absent_file?missing=fill",
    "/datasets/pair.rec",
    "/datasets/pair.rec?key=9",
    "/datasets/pair.rec?rows=1,0&format=recordio",
    "/inspect/tree.h5/g/grid",
    "/inspect/tree.h5/g/grid?chunks",
    "/h5grove/meta?file=tree.h5&path=/links",
    "/h5grove/attr?file=tree.h5",
    "/h5grove/paths?file=tree.h5",
    "/h5grove/data?file=tree.h5&path=/g/grid&selection=0&format=tiff",
    "/zarr/tree.h5/g/zarr.json",
    "/zarr/climate.nc/temperature/zarr.json",
    "/zarr/tree.h5/g/grid/c/2/1/1",
    NULL,
};

static int set_up(void **)
{
    scene_open(LIST("--gzip", "always", "--threads", "2"));
    return 0;
}

static const test_reply *ask(const char *method, const char *target)
{
    return test_request(&server, method, target, LIST("Accept-Encoding: gzip"));
}

/* With nothing cached. NULL if the request made fewer calls. */
static const test_reply *ask_struck(const char *method, const char *target, fault_calls calls,
                                    fault_action action, long call)
{
    plan->epoch++;
    plan->action = action;
    plan->countdown = call;
    plan->counted = calls;
    const test_reply *reply = ask(method, target);
    plan->counted = 0;
    assert_true(plan->countdown <= 0 || call > 1);
    return plan->countdown <= 0 ? reply : NULL;
}

static test_reply right_answer(const char *target)
{
    const test_reply *reply = ask("GET", target);
    assert_reply(reply, 200, "");
    test_reply kept = {.body = reply->body, .size = reply->size};
    server.reply.body = NULL;
    return kept;
}

static bool is_right(const test_reply *reply, const test_reply *right)
{
    return reply->status == 200 && !reply->curl_code && reply->size == right->size &&
           memcmp(reply->body, right->body, right->size) == 0;
}

static void fail_each_call(const char *const *list, fault_calls calls, fault_action action)
{
    for (const char *const *target = list; *target; target++) {
        test_reply right = right_answer(*target);
        const test_reply *reply;
        for (long call = 1; (reply = ask_struck("GET", *target, calls, action, call)); call++) {
            bool failed = reply->curl_code || reply->status == 500 || reply->status == 503;
            if (!failed && !is_right(reply, &right))
                fail_msg("%s, call %ld: %ld %.300s", *target, call, reply->status, reply->body);
            if (!is_right(ask("GET", *target), &right))
                fail_msg("%s, call %ld: the failure was remembered", *target, call);
        }
        free(right.body);
    }
}

static void each_allocation_fails(void **)
{
    fail_each_call(targets, ALLOCATIONS, FAIL);
    fail_each_call(LIST("/datasets/tree.h5/words?format=csv", "/h5grove/attr?file=tree.h5"),
                   ALLOCATIONS, FAIL_A_FEW);
}

static void each_read_and_lookup_fails(void **)
{
    fail_each_call(targets, READS | LOOKUPS, FAIL);
}

static void truncate_before_each_read(const char *method, const char *target)
{
    snprintf(plan->path, PATH_MAX, "%s/cut.h5", root);
    const test_reply *reply;
    long call = 1;
    do {
        test_copy_file(FIXTURES "/core/tree.h5", plan->path);
        reply = ask_struck(method, target, READS, TRUNCATE, call++);
        /* An attempt that is repeated finds a file that was short from the start. */
        if (reply && reply->status != 422)
            assert_reply(reply, 503, "");
    } while (reply);
}

static void a_file_is_truncated_before_each_read(void **)
{
    truncate_before_each_read("GET", "/datasets/cut.h5/g/grid");
    truncate_before_each_read("GET", "/datasets/cut.h5/g/grid?rows=:");
    truncate_before_each_read("GET", "/datasets/cut.h5/g/grid?reduce=stats");
    truncate_before_each_read("HEAD", "/datasets/cut.h5/g/grid?rows=:");
}

static void exchange_paths(void)
{
    assert_int_equal(renameat2(AT_FDCWD, plan->path, AT_FDCWD, plan->other, RENAME_EXCHANGE), 0);
}

/* `name` turns into a symlink to `outside`, where the target would read otherwise. */
static void swap_before_each_call(const char *name, const char *outside, const char *target)
{
    snprintf(plan->path, PATH_MAX, "%s/%s", root, name);
    snprintf(plan->other, PATH_MAX, "%s/spare", above);
    assert_int_equal(symlink(test_path(above, outside), plan->other), 0);
    test_reply right = right_answer(target);
    const test_reply *reply;
    for (long call = 1; (reply = ask_struck("GET", target, LOOKUPS, EXCHANGE, call)); call++) {
        if (!is_right(reply, &right) && reply->status != 403)
            assert_reply(reply, 503, "try again");
        exchange_paths();
    }
    assert_int_equal(unlink(plan->other), 0);
    free(right.body);
}

static void a_symlink_is_swapped_in_before_each_lookup(void **)
{
    assert_int_equal(mkdir(test_path(root, "sub"), 0700), 0);
    assert_int_equal(mkdir(test_path(above, "secret"), 0700), 0);
    test_copy_file(FIXTURES "/core/tree.h5", test_path(root, "sub/a.h5"));
    test_copy_file(FIXTURES "/core/wide.h5", test_path(above, "secret/a.h5"));
    test_write_file(test_path(above, "secret/index"), "1\t0\n2\t12\n", 9);
    assert_int_equal(symlink("sub", test_path(root, "alias")), 0);
    swap_before_each_call("sub", "secret", "/datasets/sub/a.h5");
    swap_before_each_call("sub/a.h5", "secret/a.h5", "/datasets/sub/a.h5");
    swap_before_each_call("alias", "secret", "/datasets/alias/a.h5");
    swap_before_each_call("sub", "secret", "/datasets/alias/a.h5");
    swap_before_each_call("first.raw", "secret/a.h5", "/datasets/external.h5/split?rows=:");
    swap_before_each_call("pair.idx", "secret/index", "/datasets/pair.rec/keys?rows=:");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_fails),
        cmocka_unit_test(each_read_and_lookup_fails),
        cmocka_unit_test(a_file_is_truncated_before_each_read),
        cmocka_unit_test(a_symlink_is_swapped_in_before_each_lookup),
    };
    return cmocka_run_group_tests(tests, set_up, scene_close);
}
