/* Reads across the grain of unfiltered data. */
#include "oracle.h"

#include <stdio.h>
#include <stdlib.h>

enum { TALL_ROWS = 40000, TALL_COLUMNS = 150, NARROW_ROWS = 1500, NARROW_COLUMNS = 1000 };

static bench *open_tall(void)
{
    uint8_t *values = counting(bench_node(bench_open(STORAGE, NULL), "columns.h5", "tall")->object);
    bench *b =
        bench_fill("columns.h5", "tall", 0, values, sizeof(int32_t[TALL_ROWS][TALL_COLUMNS]));
    free(values);
    bench_node(b, "columns.h5", "tall");
    return b;
}

static void expect_columns(bench *b, unsigned first_row, unsigned step, unsigned column,
                           unsigned width)
{
    slab_error err;
    char text[64];
    snprintf(text, sizeof text, "%u::%u,%u:%u", first_row, step, column, column + width);
    slab_chain expected = {};
    for (unsigned row = first_row; row < TALL_ROWS; row += step)
        for (unsigned i = 0; i < width; i++)
            slab_chain_write(&expected, &(uint32_t){row * TALL_COLUMNS + column + i + 1}, 4);
    slab_chain_clear(&b->chain);
    assert_ok(slab_read(&b->node, &(slab_query){.select = text}, &b->chain, &err));
    assert_int_equal(b->chain.length, expected.length);
    assert_memory_equal(test_text(&b->chain), test_text(&expected), expected.length);
    slab_chain_clear(&expected);
}

static void columns_are_right_up_to_the_end_of_the_file(void **)
{
    bench *b = open_tall();
    for (unsigned column = 0; column < TALL_COLUMNS; column++)
        expect_columns(b, 0, 1, column, 1);
    uint64_t seed = 1;
    for (unsigned i = 0; i < 40; i++) {
        unsigned width = 1 + i % 5, last = TALL_COLUMNS - width;
        expect_columns(b, (unsigned)test_below(&seed, TALL_ROWS), 1 + i % 3,
                       i % 2 ? last : (unsigned)test_below(&seed, last), width);
    }
}

static void neighbouring_columns_share_their_reads(void **)
{
    bench *b = open_tall();
    expect_columns(b, 0, 1, 0, 1);
    slab_statistics before = slab_catalog_statistics(b->catalog);
    for (unsigned column = 64; column < 96; column++)
        expect_columns(b, 0, 1, column, 1);
    uint64_t misses = slab_catalog_statistics(b->catalog).cache_misses - before.cache_misses;
    assert_in_range(misses, 1, 3 * 41); /* three stripes, in up to 41 sections */
}

static void overlapping_rows_share_their_reads(void **)
{
    bench *b = open_tall();
    for (unsigned i = 0; i < 2; i++)
        expect_columns(b, 20000, 1, 70, 1);
    slab_statistics before = slab_catalog_statistics(b->catalog);
    for (unsigned i = 0; i < 2; i++)
        expect_columns(b, 17000, 1, 70, 1);
    uint64_t misses = slab_catalog_statistics(b->catalog).cache_misses - before.cache_misses;
    assert_in_range(misses, 3, 5); /* sections for the 3,000 new rows */
}

static void a_chunk_for_each_column_is_read_in_bands(void **)
{
    uint32_t (*stored)[NARROW_ROWS] = malloc(sizeof(uint32_t[NARROW_COLUMNS][NARROW_ROWS]));
    assert_non_null(stored);
    for (uint32_t column = 0; column < NARROW_COLUMNS; column++)
        for (uint32_t row = 0; row < NARROW_ROWS; row++)
            stored[column][row] = row * NARROW_COLUMNS + column + 1;
    bench *b = bench_fill("columns.h5", "narrow", 0, stored, NARROW_COLUMNS * sizeof *stored);
    free(stored);
    expect_counting(b, "columns.h5", "narrow", 8);

    slab_error err;
    slab_stream *stream;
    slab_chain_clear(&b->chain);
    assert_ok(slab_stream_open(&b->node, &(slab_query){}, &stream, &err));
    assert_ok(slab_stream_next(stream, 512 << 10, &b->chain, &err));
    assert_true(slab_stream_shed(stream));
    while (!slab_stream_done(stream))
        assert_ok(slab_stream_next(stream, 512 << 10, &b->chain, &err));
    slab_stream_close(stream);
    uint8_t *expected = counting(b->node.object);
    assert_int_equal(b->chain.length, sizeof(uint32_t[NARROW_ROWS][NARROW_COLUMNS]));
    assert_memory_equal(test_text(&b->chain), expected, b->chain.length);
    free(expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_are_right_up_to_the_end_of_the_file),
        cmocka_unit_test(neighbouring_columns_share_their_reads),
        cmocka_unit_test(overlapping_rows_share_their_reads),
        cmocka_unit_test(a_chunk_for_each_column_is_read_in_bands),
    };
    return cmocka_run_group_tests(tests, NULL, bench_close);
}
