/* /zarr on the wire. tests/clients has the real clients. */
#include "server.h"

#include <stdlib.h>
#include <zlib.h>

static test_server server;

static int start(void **)
{
    test_server_start(&server, FIXTURES "/zarr", NULL);
    return 0;
}

static int stop(void **)
{
    test_server_stop(&server);
    return 0;
}

static void expect_metadata(const char *path, const char *words)
{
    const test_reply *reply = test_get(&server, "/zarr/%s/zarr.json", path);
    assert_reply(reply, 200, words);
    assert_non_null(reply->json);
}

static void expect_chunk(const char *key, const void *bytes, size_t size)
{
    const test_reply *reply = test_get(&server, "/zarr/%s", key);
    assert_reply(reply, 200, "");
    assert_int_equal(reply->size, size);
    assert_memory_equal(reply->body, bytes, size);
}

static void expect_keys(const char *path, const char *expected)
{
    json_t *root = test_get(&server, "/zarr/%s/zarr.json", path)->json, *entry;
    slab_chain keys = {};
    const char *key;
    json_object_foreach(json_object_get(json_object_get(root, "consolidated_metadata"), "metadata"),
                        key, entry) slab_chain_printf(&keys, "%s ", key);
    assert_string_equal(test_text(&keys), expected);
    slab_chain_clear(&keys);
}

static void consolidates_variables_with_siblings_together(void **)
{
    expect_keys("climate.nc", "bound code height lat lat_bounds late late_checked lon own rain "
                              "shared temperature time wind zone own/count shared/count ");
    expect_keys("arrays.h5/types", "bool complex64 complex128 float16 float32 growing int8 padded "
                                   "scalar text uint16 uint64 ");
}

static void describes_netcdf_as_xarray_needs(void **)
{
    expect_metadata("climate.nc/temperature", "\"dimension_names\":[\"time\",\"lat\",\"lon\"]");
    expect_metadata("climate.nc/temperature", "{\"_FillValue\":-999,\"add_offset\":273.15,");
    expect_metadata("climate.nc/late", "\"attributes\":{\"_FillValue\":\"AAAAAAAA8L8=\"}");
    expect_metadata("climate.nc/wind", "{\"missing_value\":-99.9000015258789}");
    expect_metadata("climate.nc/lat", "\"attributes\":{}");
    expect_metadata("climate.nc/bound", "\"shape\":[5],\"dimension_names\":[\"lat\"]");
    expect_metadata("arrays.h5/square", "[\"dim_3\",\"dim_3_2\"]");
    expect_metadata("arrays.h5/sparse", "\"fill_value\":\"NaN\"");
}

static void fills_a_short_variable_to_its_dimension(void **)
{
    expect_metadata("climate.nc/shared/count", "\"shape\":[6]");
    expect_metadata("climate.nc/own/count", "\"shape\":[9]");
    expect_chunk("climate.nc/late/c/1", (double[]){2, -1}, 2 * sizeof(double));
    expect_chunk("climate.nc/late_checked/c/1", (double[]){2, -1}, 2 * sizeof(double));
    assert_reply(test_get(&server, "/zarr/climate.nc/late/c/2"), 404, "fill");
    assert_reply(test_get(&server, "/zarr/climate.nc/late/c/3"), 400, "outside");
    assert_null(strstr(strstr(server.reply.body, "climate.nc") + 1, "climate.nc"));
}

static void sends_stored_chunks_untouched(void **)
{
    size_t size;
    uint8_t *file = test_read_file(FIXTURES "/zarr/arrays.h5", &size);
    for (const char *const *name = LIST("plain", "zlib", "zlib_checked", "zstd"); *name; name++) {
        const test_reply *reply = test_get(&server, "/zarr/arrays.h5/codecs/%s/c/1/2", *name);
        assert_reply(reply, 200, "");
        assert_true(reply->size > 8 && memmem(file, size, reply->body, reply->size));
    }
    expect_metadata("arrays.h5/codecs/zlib", "{\"elementsize\":4}},{\"name\":\"numcodecs.zlib\"");
    free(file);
}

static void decodes_and_pads_other_chunks(void **)
{
    static const int32_t corner[4][4] = {{48, 49}, {58, 59}, {68, 69}};
    expect_metadata("arrays.h5/codecs/lzf", "{\"endian\":\"little\"}}]");
    expect_chunk("arrays.h5/codecs/lzf/c/1/2", corner, sizeof corner);
    expect_chunk("arrays.h5/codecs/checked/c/1/2", corner, sizeof corner);
    expect_chunk("arrays.h5/types/scalar/c", &(double){2.5}, sizeof(double));
    expect_chunk("arrays.h5/types/padded/c/0", "\2\0\0\0\2\0\0\0ab\6\0\0\00020 °C", 20);
    expect_metadata("arrays.h5/unwritten", "\"chunk_shape\":[501,1500]");
    assert_int_equal(test_get(&server, "/zarr/arrays.h5/unwritten/c/1/0")->size, 501 * 1500 * 4);
    assert_int_equal(test_get(&server, "/zarr/arrays.h5/c/0/c/0")->size, 10 * 8);
}

static void encodes_a_chunk_that_skipped_its_filters(void **)
{
    const test_reply *reply = test_get(&server, "/zarr/arrays.h5/codecs/zlib_skipped/c/0/0");
    uint8_t plain[65];
    uLongf size = sizeof plain;
    assert_int_equal(uncompress(plain, &size, (const uint8_t *)reply->body, reply->size), Z_OK);
    /* Big-endian and shuffled: the low bytes come last. */
    static const uint8_t expected[64] = {[48] = 0, 1,  2,  3,  10, 11, 12, 13,
                                         20,       21, 22, 23, 30, 31, 32, 33};
    assert_int_equal(size, sizeof expected);
    assert_memory_equal(plain, expected, sizeof expected);
}

static void keeps_404_for_fill_and_absent_metadata(void **)
{
    static const struct {
        const char *key;
        long status;
    } cases[] = {
        {"arrays.h5/sparse/c/1/1", 404},
        {"arrays.h5/.zgroup", 404},
        {"arrays.h5/.zmetadata", 404},
        {"arrays.h5/absent/zarr.json", 404},
        {"climate.nc/letter/zarr.json", 404},
        {"arrays.h5/absent/c/0", 424},
        {"absent.h5/a/c/0", 424},
        {"arrays.h5/sparse/c/2/0", 400},
        {"arrays.h5/sparse/c/0", 400},
        {"arrays.h5/sparse/c/0/0/0", 400},
        {"arrays.h5/sparse/c/0/99999999999999999999999", 400},
        {"arrays.h5/types/c/0", 400},
        {"arrays.h5/cut-short-by-a-hash-sign", 400},
        {"zarr.json", 400},
        {"arrays.h5/types/table/zarr.json", 406},
        {"arrays.h5/types/null/c", 406},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_reply(test_get(&server, "/zarr/%s", cases[i].key), cases[i].status, "message");
}

static void honours_ranges(void **)
{
    for (const char *const *target =
             LIST("/zarr/arrays.h5/codecs/plain/c/0/0", "/zarr/arrays.h5/codecs/lzf/c/0/0");
         *target; target++) {
        const test_reply *reply = test_request(&server, "GET", *target, LIST("Range: bytes=-4"));
        assert_int_equal(reply->status, 206);
        assert_int_equal(reply->size, 4);
        assert_memory_equal(reply->body, &(int32_t){33}, 4);
    }
}

static void refuses_a_store_over_the_limits(void **)
{
    test_server strict;
    test_server_start(&strict, FIXTURES "/zarr", LIST("--max-nodes", "5"));
    assert_reply(test_get(&strict, "/zarr/arrays.h5/zarr.json"), 400, "limit of 5 nodes");
    assert_reply(test_get(&strict, "/zarr/arrays.h5/square/zarr.json"), 200, "array");
    test_server_stop(&strict);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(consolidates_variables_with_siblings_together),
        cmocka_unit_test(describes_netcdf_as_xarray_needs),
        cmocka_unit_test(fills_a_short_variable_to_its_dimension),
        cmocka_unit_test(sends_stored_chunks_untouched),
        cmocka_unit_test(decodes_and_pads_other_chunks),
        cmocka_unit_test(encodes_a_chunk_that_skipped_its_filters),
        cmocka_unit_test(keeps_404_for_fill_and_absent_metadata),
        cmocka_unit_test(honours_ranges),
        cmocka_unit_test(refuses_a_store_over_the_limits),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
