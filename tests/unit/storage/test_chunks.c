/* Reading chunks: what is decoded, cached, shared, deferred and refused. */
#include "oracle.h"

#include "hdf5/storage/storage.h"
#include "slab/effort.h"

#include <stdlib.h>

static const slab_query everything;
static const slab_read_options plain;

static void large_chunks_read_with_any_cache(void **)
{
    static const char *const names[] = {"frames",     "bands", "tiles",
                                        "unfiltered", "edges", "masked"};
    slab_options options = slab_default_options();
    for (int small = 0; small < 2; small++) {
        bench *b = bench_open(STORAGE, &options);
        for (size_t i = 0; i < SLAB_COUNT_OF(names); i++)
            expect_counting(b, "chunks.h5", names[i], 60);
        options.cache_bytes = 20000; /* less than one chunk */
    }
}

static void read_box(bench *b, slab_box box, slab_chain *into)
{
    slab_error err;
    assert_ok(h5_dataset_read(&b->node, &box, &plain, into, &err));
}

static void whole_frames_are_shared_with_the_cache(void **)
{
    bench *b = bench_open(STORAGE, NULL);
    bench_node(b, "chunks.h5", "frames");
    slab_chain second = {}, strip = {};
    read_box(b, (slab_box){3, {{1, 2, 2}, {0, 1, 96}, {0, 1, 100}}}, &b->chain);
    read_box(b, (slab_box){3, {{3, 1, 1}, {6, 1, 90}, {0, 1, 100}}}, &second);
    read_box(b, (slab_box){3, {{3, 1, 1}, {0, 1, 5}, {0, 1, 100}}}, &strip);
    assert_int_equal(b->chain.count, 2);
    assert_ptr_equal(second.spans[0].bytes, b->chain.spans[1].bytes + 6 * 400);
    assert_ptr_not_equal(strip.spans[0].owner, b->chain.spans[1].owner);
    slab_chain_clear(&second);
    slab_chain_clear(&strip);
}

static void unwritten_frames_lie_between_shared_ones(void **)
{
    bench *b = bench_open(STORAGE, NULL);
    int32_t *expected = (int32_t *)counting(bench_node(b, "chunks.h5", "gaps")->object);
    for (size_t i = 0; i < 9000; i++)
        expected[i] = expected[18000 + i] = FILL;
    expect_elements(b, (const uint8_t *)expected, 40);
    free(expected);
}

static void a_pixel_is_picked_from_shuffled_planes(void **)
{
    bench *b = bench_open(STORAGE, NULL);
    assert_contains(bench_json(b, "chunks.h5", "frames", (slab_query){.select = "::2,7,3:5"}),
                    "[[704,705],[19904,19905],[39104,39105]]");
    uint64_t cached = slab_catalog_statistics(b->catalog).cache_bytes;
    assert_contains(bench_json(b, "chunks.h5", "frames", (slab_query){.select = "2,95,99"}),
                    "28800");
    assert_int_equal(slab_catalog_statistics(b->catalog).cache_bytes, cached);
    assert_contains(bench_json(b, "chunks.h5", "frames", (slab_query){.rows = "2"}),
                    "[[19201,19202,");
}

static void only_chunks_with_selected_elements_are_decoded(void **)
{
    bench *b = bench_open(STORAGE, NULL);
    bench_json(b, "chunks.h5", "frames", (slab_query){.rows = "2"});
    uint64_t before = slab_catalog_statistics(b->catalog).cache_bytes;
    bench_json(b, "chunks.h5", "frames", (slab_query){.rows = "::2"});
    assert_int_equal((slab_catalog_statistics(b->catalog).cache_bytes - before) / 38400, 2);
}

static void passing_chunks_are_not_kept(void **)
{
    slab_error err;
    bench *b = bench_open(STORAGE, NULL);
    bench_json(b, "chunks.h5", "frames", (slab_query){.rows = "2"});
    uint64_t before = slab_catalog_statistics(b->catalog).cache_bytes;
    slab_box all = {3, {{0, 1, 5}, {0, 1, 96}, {0, 1, 100}}};
    slab_chain_clear(&b->chain);
    assert_ok(
        h5_dataset_read(&b->node, &all, &(slab_read_options){.passing = true}, &b->chain, &err));
    assert_int_equal(slab_catalog_statistics(b->catalog).cache_bytes, before);
    uint8_t *expected = counting(b->node.object);
    assert_memory_equal(test_text(&b->chain), expected, 5 * 38400);
    free(expected);
}

static void a_deferred_read_caches_nothing_wrong(void **)
{
    slab_error err;
    bench *b = bench_open(STORAGE, NULL);
    const slab_node *node = bench_node(b, "chunks.h5", "tiles");
    slab_box box = {2, {{0, 1, 150}, {0, 1, 140}}};
    slab_effort_begin(1, true);
    slab_status status = h5_dataset_read(node, &box, &plain, &b->chain, &err);
    assert_true(slab_effort_end());
    assert_int_equal(status, SLAB_DEFERRED);
    expect_counting(b, "chunks.h5", "tiles", 0);
}

static uint32_t mask_of(bench *b, const char *name, uint64_t row, uint64_t column)
{
    slab_error err;
    slab_extent extent;
    uint32_t skipped;
    assert_ok(slab_node_stored_chunk(bench_node(b, "chunks.h5", name), (uint64_t[]){row, column},
                                     &extent, &skipped, &err));
    slab_release(extent.file);
    return skipped;
}

static void stored_chunks_tell_which_filters_were_skipped(void **)
{
    bench *b = bench_open(STORAGE, NULL);
    assert_int_equal(mask_of(b, "masked", 0, 0), 0);
    assert_int_equal(mask_of(b, "masked", 1, 0), 3);
    assert_int_equal(mask_of(b, "edges", 1, 1), 0);
    assert_int_equal(mask_of(b, "edges", 1, 2), 3);
}

static uint64_t extent_size(bench *b, const char *name, slab_box box)
{
    slab_error err;
    slab_extent extent;
    assert_ok(h5_dataset_extent(bench_node(b, "chunks.h5", name), &box, SLAB_AS_BIN, &plain,
                                &extent, &err));
    if (extent.file) {
        uint8_t *file = test_read_file(STORAGE "/chunks.h5", NULL);
        read_box(b, box, &b->chain);
        assert_memory_equal(file + extent.offset, test_text(&b->chain), extent.size);
        free(file);
    }
    slab_release(extent.file);
    return extent.size;
}

static void a_run_of_an_unfiltered_chunk_is_an_extent(void **)
{
    bench *b = bench_open(STORAGE, NULL);
    assert_int_equal(extent_size(b, "unfiltered", (slab_box){2, {{42, 1, 3}, {0, 1, 60}}}), 360);
    assert_int_equal(extent_size(b, "unfiltered", (slab_box){2, {{42, 1, 3}, {60, 1, 30}}}), 0);
    assert_int_equal(extent_size(b, "unfiltered", (slab_box){2, {{39, 1, 2}, {0, 1, 60}}}), 0);
    assert_int_equal(extent_size(b, "masked", (slab_box){2, {{0, 1, 1}, {0, 1, 8}}}), 0);
}

static void variable_values_respect_their_allowance(void **)
{
    slab_error err;
    bench *b = bench_open(STORAGE, NULL);
    assert_contains(bench_json(b, "chunks.h5", "words", (slab_query){.rows = "3::4"}),
                    "[\"w4\",\"w8\",\"w12\"]");
    slab_read_options tight = {.most_bytes = 3};
    assert_ok(h5_dataset_read(&b->node, &(slab_box){1, {{9, 1, 1}}}, &tight, &b->chain, &err));
    assert_int_equal(
        h5_dataset_read(&b->node, &(slab_box){1, {{9, 1, 2}}}, &tight, &b->chain, &err),
        SLAB_OVERSIZE);
}

static void an_unknown_filter_matters_only_where_it_was_applied(void **)
{
    slab_error err;
    slab_stream *stream;
    bench *b = bench_open(STORAGE, NULL);
    assert_contains(bench_json(b, "chunks.h5", "unknown_unwritten", everything), "[0,0]");
    assert_contains(bench_json(b, "chunks.h5", "unknown_skipped", everything), "[1,2]");
    const slab_node *applied = bench_node(b, "chunks.h5", "unknown_applied");
    assert_fails(slab_stream_open(applied, &everything, &stream, &err), SLAB_UNSUPPORTED, "999");
}

static void the_chunk_limit_spares_unfiltered_chunks(void **)
{
    slab_error err;
    slab_options options = slab_default_options();
    options.limits.chunk_bytes = 4000;
    bench *b = bench_open(STORAGE, &options);
    assert_fails(bench_read(b, "chunks.h5", "frames", everything, &err), SLAB_LIMIT, "38400 bytes");
    expect_counting(b, "chunks.h5", "unfiltered", 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_chunks_read_with_any_cache),
        cmocka_unit_test(whole_frames_are_shared_with_the_cache),
        cmocka_unit_test(unwritten_frames_lie_between_shared_ones),
        cmocka_unit_test(a_pixel_is_picked_from_shuffled_planes),
        cmocka_unit_test(only_chunks_with_selected_elements_are_decoded),
        cmocka_unit_test(passing_chunks_are_not_kept),
        cmocka_unit_test(a_deferred_read_caches_nothing_wrong),
        cmocka_unit_test(stored_chunks_tell_which_filters_were_skipped),
        cmocka_unit_test(a_run_of_an_unfiltered_chunk_is_an_extent),
        cmocka_unit_test(variable_values_respect_their_allowance),
        cmocka_unit_test(an_unknown_filter_matters_only_where_it_was_applied),
        cmocka_unit_test(the_chunk_limit_spares_unfiltered_chunks),
    };
    return cmocka_run_group_tests(tests, NULL, bench_close);
}
