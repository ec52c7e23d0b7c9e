/* What a dashboard asks, over HTTP and through `slabd get`. */
#include "server.h"

#include <stdio.h>

#define ROOT FIXTURES "/transform"

static test_server server;

static int start(void **)
{
    test_server_start(&server, ROOT, NULL);
    return 0;
}

static int stop(void **)
{
    test_server_stop(&server);
    return 0;
}

static const test_reply *get(const char *request)
{
    return test_get(&server, "/datasets/dashboards.h5/%s", request);
}

static void statistics_are_json_documents(void **)
{
    const test_reply *reply = get("image?reduce=stats");
    assert_reply(reply, 200, "{\"count\":3071,\"missing\":1,\"min\":1,\"max\":3071,");
    assert_contains(test_header(reply, "Content-Type"), "application/json");
    assert_true(json_number_value(json_object_get(reply->json, "mean")) == 1536);
    assert_reply(get("ramp?rows=:10&reduce=histogram&bins=2&range=0:8"), 200, "\"counts\":[4,5]");
}

static void bins_are_arrays_with_their_own_shape(void **)
{
    const test_reply *reply = get("ramp?reduce=minmax&to=2&dtype=f4");
    assert_string_equal(test_header(reply, "X-Shape"), "2,2");
    assert_string_equal(test_header(reply, "X-Dtype"), "<f4");
    assert_string_equal(test_header(reply, "X-Total-Rows"), "1000");
    assert_int_equal(reply->size, 16);
    assert_memory_equal(reply->body, ((const float[]){0, 499, 500, 999}), 16);

    reply = test_request(&server, "GET", "/datasets/dashboards.h5/ramp?reduce=sum&every=2",
                         LIST("Range: bytes=8-15"));
    assert_int_equal(reply->status, 206);
    assert_memory_equal(reply->body, &(const double){5}, 8);
}

static void filtered_rows_have_no_shape(void **)
{
    const test_reply *reply =
        get("trades?where=price%3E100&where=symbol=AAA&fields=note,pos.x&format=csv");
    assert_string_equal(reply->body, "note,pos.x\r\nlast,4.5\r\n");
    assert_null(test_header(reply, "X-Shape"));

    reply = get("trades?where=side=BUY&fields=pos.x&reduce=max&to=3");
    assert_null(test_header(reply, "X-Shape"));
    assert_int_equal(reply->curl_code, 0);
    assert_int_equal(reply->size, 16);
    assert_memory_equal(reply->body, ((const double[]){1.5, 4.5}), 16);
}

static void pictures_leave_out_missing_values(void **)
{
    const test_reply *reply = get("image?format=png");
    assert_string_equal(test_header(reply, "Content-Type"), "image/png");
    assert_string_equal(test_header(reply, "X-Range"), "1.0:3071.0");
    reply = get("image?reduce=max&to=2,4&format=png");
    assert_string_equal(test_header(reply, "X-Range"), "1487.0:3071.0");
    assert_memory_equal(reply->body + 12, "IHDR\0\0\0\4\0\0\0\2", 12);
}

static void refusals_have_the_right_status(void **)
{
    assert_reply(get("words?reduce=stats"), 400, "needs numbers");
    assert_reply(get("trades?fields=cost"), 400, "choose from");
    assert_reply(get("sparse?reduce=mean&every=2"), 400, "limit");
    assert_reply(get("ramp?reduce=stats&format=csv"), 406, "JSON");
    assert_reply(get("trades?where=t%3E0&fields=t&format=npy"), 406, "");
    assert_reply(get("words?format=png"), 406, "format=json");
    assert_reply(get("image?reduce=minmax&to=2,2&format=csv"), 406, "");
}

static void get_gives_the_same_bytes(void **)
{
    static const char *const requests[] = {
        "image?reduce=stats",
        "sparse?reduce=histogram&bins=5",
        "image?reduce=mean&to=5,7&format=csv",
        "image?reduce=mean&to=5,7&format=png&colormap=magma",
        "trades?where=open=true&fields=t,note&format=json",
        "image?decode=cf&dtype=f4",
    };
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
        char target[4096];
        snprintf(target, sizeof target, ROOT "/dashboards.h5/%s", requests[i]);
        const test_reply *reply = get(requests[i]);
        const test_outcome *outcome = test_run(LIST("get", target));
        assert_int_equal(reply->status, 200);
        assert_int_equal(outcome->status, 0);
        assert_int_equal(outcome->out_size, reply->size);
        assert_memory_equal(outcome->out, reply->body, reply->size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statistics_are_json_documents),
        cmocka_unit_test(bins_are_arrays_with_their_own_shape),
        cmocka_unit_test(filtered_rows_have_no_shape),
        cmocka_unit_test(pictures_leave_out_missing_values),
        cmocka_unit_test(refusals_have_the_right_status),
        cmocka_unit_test(get_gives_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
