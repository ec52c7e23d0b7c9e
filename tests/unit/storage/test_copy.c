/* The strided copy, for every size of run that has its own inner loop. */
#include "oracle.h"

#include "hdf5/storage/copy.h"

enum { ROWS = 5, COLUMNS = 7, LARGEST = 70, UNTOUCHED = 0xee };

static const uint64_t dims[] = {ROWS, COLUMNS};
static const slab_box box = {2, {{1, 2, 2}, {0, 3, 3}}};

/* The target leaves a gap after every element. Without `array`, each is to be `value`. */
static void expect_spaced(const uint8_t *to, size_t size, const uint8_t *array,
                          const uint8_t *value)
{
    for (size_t i = 0; i < 6; i++) {
        size_t element = (1 + i / 3 * 2) * COLUMNS + i % 3 * 3;
        assert_memory_equal(to + i * (size + 1), array ? array + element * size : value, size);
        assert_int_equal(to[i * (size + 1) + size], UNTOUCHED);
    }
}

static void runs_of_any_size_land_in_place(void **)
{
    static const uint8_t zeros[LARGEST];
    uint8_t array[ROWS * COLUMNS * LARGEST], to[6 * (LARGEST + 1)];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof array; i++)
        array[i] = (uint8_t)test_random(&seed);
    for (size_t size = 1; size <= LARGEST; size++) {
        memset(to, UNTOUCHED, sizeof to);
        h5_target target = {to, {3 * (size + 1), size + 1}};
        h5_pattern pattern;
        uint64_t offset = h5_pattern_of_box(&box, dims, size, &target, &pattern);
        h5_copy(&pattern, array + offset, to);
        expect_spaced(to, size, array, NULL);
        h5_fill_box(&box, array, size, &target);
        expect_spaced(to, size, NULL, array);
        h5_fill_box(&box, NULL, size, &target);
        expect_spaced(to, size, NULL, zeros);
    }
}

static void adjacent_axes_collapse(void **)
{
    slab_box rows = {3, {{1, 1, 2}, {0, 1, 4}, {0, 1, 6}}};
    const uint64_t shape[] = {5, 4, 6};
    h5_target target;
    h5_pattern pattern;
    h5_target_dense(&rows, 4, NULL, &target);
    assert_int_equal(h5_pattern_of_box(&rows, shape, 4, &target, &pattern), 96);
    assert_int_equal(pattern.depth, 0);
    assert_int_equal(pattern.size, 192);

    rows.axes[2] = (slab_slice){0, 2, 3};
    h5_target_dense(&rows, 4, NULL, &target);
    h5_pattern_of_box(&rows, shape, 4, &target, &pattern);
    assert_int_equal(pattern.depth, 1);
    assert_int_equal(pattern.loops[0].count, 24);
}

static void a_long_run_is_filled_with_an_odd_size(void **)
{
    enum { COUNT = 40001 };
    static uint8_t to[3 * COUNT + 1];
    h5_fill_box(&(slab_box){1, {{0, 1, COUNT}}}, (const uint8_t *)"abc", 3, &(h5_target){to, {3}});
    for (size_t i = 0; i < COUNT; i++)
        assert_memory_equal(to + 3 * i, "abc", 3);
    assert_int_equal(to[3 * COUNT], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_of_any_size_land_in_place),
        cmocka_unit_test(adjacent_axes_collapse),
        cmocka_unit_test(a_long_run_is_filled_with_an_odd_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
