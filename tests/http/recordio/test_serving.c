/* RecordIO over HTTP: what only the whole server shows. */
#include "../../unit/recordio/samples.h"
#include "server.h"

#include <stdlib.h>

static test_server server;
static const char *folder;

static int start(void **)
{
    slab_chain file = {};
    folder = test_folder();
    add_image(&file, 0, 0, &(float){1}, JPEG);
    add_image(&file, 1, 0, &(float){2}, PNG);
    add_image(&file, 2, 0, &(float){3}, "<svg onload='alert(1)'/>");
    save(&file, folder, "images.rec");
    test_copy_file(FIXTURES "/zarr/arrays.h5", test_path(folder, "arrays.h5"));
    test_server_start(&server, folder, NULL);
    return 0;
}

static int stop(void **)
{
    test_server_stop(&server);
    return 0;
}

static void lists_the_datasets(void **)
{
    const test_reply *reply = test_get(&server, "/datasets/images.rec");
    assert_reply(reply, 200, "\"format\":\"recordio\"");
    assert_int_equal(json_array_size(json_object_get(reply->json, "children")), 6);
    assert_reply(test_get(&server, "/datasets/images.rec/labels"), 200, "\"dtype\":\"<f4\"");
}

static void types_an_image_by_its_signature_only(void **)
{
    static const char *const expected[][3] = {
        {"images?rows=0", "image/jpeg", JPEG},
        {"images?key=1", "image/png", PNG},
        {"images?rows=2", "application/octet-stream", ""},
    };
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++) {
        const test_reply *reply = test_get(&server, "/datasets/images.rec/%s", expected[i][0]);
        assert_string_equal(test_header(reply, "Content-Type"), expected[i][1]);
        assert_string_equal(reply->body, expected[i][2]);
    }
}

static void parts_add_up_to_the_file(void **)
{
    size_t size;
    uint8_t *whole = test_read_file(test_path(folder, "images.rec"), &size);
    for (unsigned parts = 1; parts <= 5; parts++) {
        size_t at = 0;
        for (unsigned i = 0; i < parts; i++) {
            const test_reply *reply =
                test_get(&server, "/datasets/images.rec?part=%u/%u&format=recordio", i, parts);
            assert_int_equal(reply->status, 200);
            assert_true(reply->size <= size - at);
            assert_memory_equal(reply->body, whole + at, reply->size);
            at += reply->size;
        }
        assert_int_equal(at, size);
    }
    free(whole);
}

static void follows_the_index(void **)
{
    test_copy_file(test_path(folder, "images.rec"), test_path(folder, "copy.rec"));
    assert_reply(test_get(&server, "/datasets/copy.rec/keys?format=json"), 200, "[0,1,2]");
    save_text("5\t0\n6\t4\n", folder, "copy.idx");
    assert_reply(test_get(&server, "/datasets/copy.rec/keys?format=json"), 200, "[5,6]");
    assert_reply(test_get(&server, "/datasets/copy.rec?key=6"), 422, "copy.idx: line 2");
    assert_reply(test_get(&server, "/datasets/copy.rec?key=7"), 404, "no record has the key");
}

static void a_new_index_is_a_new_version(void **)
{
    test_copy_file(test_path(folder, "images.rec"), test_path(folder, "paged.rec"));
    char *version = strdup(test_header(test_get(&server, "/datasets/paged.rec"), "X-Version"));
    assert_reply(test_get(&server, "/datasets/paged.rec/keys?version=%s", version), 200, "[3]");
    save_text("5\t0\n", folder, "paged.idx");
    assert_reply(test_get(&server, "/datasets/paged.rec/keys?version=%s", version), 412, "again");
    free(version);
}

static void frames_hdf5_rows(void **)
{
    static const char expected[] = MAGIC "\4\0\0\0\x0a\0\x0b\0" MAGIC "\4\0\0\0\x14\0\x15\0";
    const test_reply *reply =
        test_get(&server, "/datasets/arrays.h5/types/uint16?select=1:3,:2&format=recordio");
    assert_int_equal(reply->size, sizeof expected - 1);
    assert_memory_equal(reply->body, expected, reply->size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_the_datasets),
        cmocka_unit_test(types_an_image_by_its_signature_only),
        cmocka_unit_test(parts_add_up_to_the_file),
        cmocka_unit_test(follows_the_index),
        cmocka_unit_test(a_new_index_is_a_new_version),
        cmocka_unit_test(frames_hdf5_rows),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
