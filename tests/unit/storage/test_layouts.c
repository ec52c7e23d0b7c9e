/* Compact, contiguous and external data, and fill values. */
#include "oracle.h"

#include "hdf5/storage/dataset.h"

#include <stdlib.h>

static const char *const formats[] = {"oldest.h5", "newest.h5", "version5.h5"};
static const slab_query everything;

static void arrays_read_in_every_format(void **)
{
    bench *b = bench_open(STORAGE, NULL);
    for (size_t i = 0; i < SLAB_COUNT_OF(formats); i++) {
        expect_counting(b, formats[i], "scalar", 0);
        expect_counting(b, formats[i], "swapped", 60);
        expect_counting(b, formats[i], "compact", 60);
        assert_string_equal(b->node.object->layout, "compact");
        expect_counting(b, formats[i], "contiguous", 60);
        assert_string_equal(b->node.object->layout, "contiguous");
    }
}

static void unwritten_elements_are_the_fill_value(void **)
{
    bench *b = bench_open(STORAGE, NULL);
    for (size_t i = 0; i < SLAB_COUNT_OF(formats); i++) {
        const char *file = formats[i];
        assert_contains(bench_json(b, file, "unwritten", everything), "[[-7,-7],[-7,-7],[-7,-7]]");
        assert_contains(bench_json(b, file, "unwritten_default", everything), "[0,0]");
        assert_contains(bench_json(b, file, "unwritten_swapped", everything), "[-7,-7]");
        assert_memory_equal(b->node.object->fill, &(int16_t){FILL}, 2);
        assert_contains(bench_json(b, file, "unwritten_text", everything), "[\"none\",\"none\"]");
        assert_memory_equal(b->node.object->fill, "\4\0\0\0none", 8);
        assert_contains(bench_json(b, file, "never", everything), "[1,1,0,0]");
    }
}

/* No library of today writes these. */
static void layout_versions_1_and_2_are_understood(void **)
{
    static const uint8_t chunked[] = {1,        3,        2,        [8] = 0x34, 0x12,
                                      [16] = 5, [20] = 6, [24] = 4, [27] = 0};
    static const uint8_t contiguous[] = {2, 2, 1, [8] = 0x78, 0x56, [16] = 9, [20] = 4, [23] = 0};
    static const uint8_t compact[] = {2, 1, 0, [8] = 2, [12] = 2, [16] = 'h', 'i'};
    const slab_file *file = bench_node(bench_open(STORAGE, NULL), "oldest.h5", "scalar")->file;
    slab_error err;
    slab_arena arena = {};
    h5_layout layout;
    assert_ok(
        h5_layout_parse(file, slab_cursor_over(chunked, sizeof chunked, 0), &arena, &layout, &err));
    assert_int_equal(layout.kind, H5_CHUNKED);
    assert_int_equal(layout.address, 0x1234);
    assert_int_equal(layout.rank, 2);
    assert_int_equal(layout.chunks[1], 6);
    assert_ok(h5_layout_parse(file, slab_cursor_over(contiguous, sizeof contiguous, 0), &arena,
                              &layout, &err));
    assert_int_equal(layout.kind, H5_CONTIGUOUS);
    assert_int_equal(layout.address, 0x5678);
    assert_ok(
        h5_layout_parse(file, slab_cursor_over(compact, sizeof compact, 0), &arena, &layout, &err));
    assert_int_equal(layout.size, 2);
    assert_memory_equal(layout.compact, "hi", 2);
    for (size_t size = 0; size < sizeof chunked; size++)
        assert_fails(
            h5_layout_parse(file, slab_cursor_over(chunked, size, 0), &arena, &layout, &err),
            SLAB_CORRUPT, "truncated");
    slab_arena_clear(&arena);
}

static void strides_of_large_data_go_through_the_sieve(void **)
{
    const slab_object *wide = bench_node(bench_open(STORAGE, NULL), "hollow.h5", "wide")->object;
    uint8_t *values = counting(wide);
    bench *b = bench_fill("hollow.h5", "wide", 0, values,
                          slab_shape_count(&wide->shape) * sizeof(int32_t));
    bench_node(b, "hollow.h5", "wide");
    expect_elements(b, values, 30);
    free(values);
}

static void a_row_past_4_gib_is_found(void **)
{
    const uint64_t offset = UINT64_C(1100000) * 4000;
    bench *b = bench_fill("hollow.h5", "huge", offset, (int32_t[]){11, 12, 13}, 12);
    assert_contains(bench_json(b, "hollow.h5", "huge", (slab_query){.select = "1100000,:4"}),
                    "[11,12,13,0]");
    assert_contains(bench_json(b, "hollow.h5", "huge", (slab_query){.select = "900000::100000,1"}),
                    "[0,0,12]");

    slab_error err;
    slab_extent extent;
    slab_box row = {2, {{1100000, 1, 1}, {0, 1, 1000}}};
    assert_ok(
        h5_dataset_extent(&b->node, &row, SLAB_AS_BIN, &(slab_read_options){}, &extent, &err));
    assert_int_equal(extent.offset, h5_dataset_of(&b->node)->layout.address + offset);
    assert_int_equal(extent.size, 4000);
    slab_release(extent.file);
}

static void truncated_data_is_refused_before_the_first_byte(void **)
{
    slab_error err;
    slab_stream *stream;
    const slab_node *node = bench_node(bench_open(STORAGE, NULL), "hollow.h5", "wide");
    assert_fails(slab_stream_open(node, &everything, &stream, &err), SLAB_CORRUPT, "past the end");
}

static void external_data_spans_files(void **)
{
    slab_error err;
    bench *b = bench_open(STORAGE, NULL);
    expect_counting(b, "external.h5", "split", 100);
    assert_string_equal(b->node.object->layout, "external");
    assert_contains(bench_json(b, "external.h5", "short", everything), "[60,0,0]");
    assert_contains(bench_json(b, "external.h5", "half_absent", (slab_query){.rows = ":2"}),
                    "[1,2]");
    assert_fails(bench_read(b, "external.h5", "half_absent", everything, &err), SLAB_MISSING_SOURCE,
                 "absent.raw");
    assert_fails(bench_read(b, "external.h5", "outside", everything, &err), SLAB_FORBIDDEN,
                 "outside");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_read_in_every_format),
        cmocka_unit_test(unwritten_elements_are_the_fill_value),
        cmocka_unit_test(layout_versions_1_and_2_are_understood),
        cmocka_unit_test(strides_of_large_data_go_through_the_sieve),
        cmocka_unit_test(a_row_past_4_gib_is_found),
        cmocka_unit_test(truncated_data_is_refused_before_the_first_byte),
        cmocka_unit_test(external_data_spans_files),
    };
    return cmocka_run_group_tests(tests, NULL, bench_close);
}
