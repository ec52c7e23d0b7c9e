/* The vector kernels against their portable twins, or against their definitions. */
#include "base/bytes.h"
#include "base/checked.h"
#include "base/swap.h"
#include "hdf5/filter/codec.h"
#include "hdf5/filter/transpose.h"
#include "hdf5/value/number.h"
#include "support.h"

#include <math.h>

enum { MOST = 40000, UNTOUCHED = 0xa5 };
static uint8_t input[MOST], got[MOST], wanted[MOST];

static int fill_input(void **)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < MOST; i++)
        input[i] = (uint8_t)test_random(&seed);
    memset(got, UNTOUCHED, MOST);
    memset(wanted, UNTOUCHED, MOST);
    return 0;
}

static void unshuffle_matches_its_twin(void **state)
{
    for (size_t size = 1; size <= 35; size++) {
        for (size_t count = 0; count < 140; count += 1 + count % 7) {
            fill_input(state);
            size_t whole = count * size, spare = count % size;
            h5_unshuffle(input + 1, whole + spare, size, got);
            h5_unshuffle_portable(input + 1, count, size, 0, wanted);
            memcpy(wanted + whole, input + 1 + whole, spare);
            assert_memory_equal(got, wanted, whole + spare + 64);
        }
    }
}

static void bit_unshuffle_matches_its_twin_and_definition(void **)
{
    for (size_t size = 8; size < 1100; size += 8) {
        h5_unshuffle_bits(input + 3, size, got);
        h5_unshuffle_bits_portable(input + 3, size, 0, wanted);
        assert_memory_equal(got, wanted, size + 64);
        for (size_t bit = 0; bit < 8 * size; bit++)
            assert_int_equal(input[3 + bit / 8] >> bit % 8 & 1, got[bit % size] >> bit / size & 1);
    }
}

static uint32_t fletcher32_by_definition(const uint8_t *bytes, size_t size)
{
    uint32_t words = 0, totals = 0;
    for (size_t i = 0; i < size; i += 2) {
        words += bytes[i] << 8 | (i + 1 < size ? bytes[i + 1] : 0);
        words = (words & 0xffff) + (words >> 16);
        totals += words;
        totals = (totals & 0xffff) + (totals >> 16);
    }
    return totals << 16 | words;
}

static void fletcher32_matches_its_definition(void **)
{
    for (size_t size = 0; size < MOST; size += 1 + size / 5)
        assert_int_equal(h5_fletcher32(input + 1, size), fletcher32_by_definition(input + 1, size));
    memset(input, 0xff, MOST);
    assert_int_equal(h5_fletcher32(input, MOST), 0xffffffff);
    memset(input, 0, MOST);
    assert_int_equal(h5_fletcher32(input, MOST), 0);
}

static void swapping_reverses_each_value(void **)
{
    for (size_t size = 1; size <= 16; size++) {
        for (size_t count = 0; count < 200; count += 13) {
            for (size_t i = 0; i < count * size; i++)
                wanted[i] = input[1 + i / size * size + size - 1 - i % size];
            slab_swap(input + 1, count, size, got);
            assert_memory_equal(got, wanted, count * size);
            slab_swap(got, count, size, got);
            assert_memory_equal(got, input + 1, count * size);
        }
    }
}

/* Significands that end in zeros make ties, and the exponents pass both ends of the range. */
static void rounding_matches_the_processor(void **)
{
    uint64_t seed = 2;
    for (int round = 0; round < 200000; round++) {
        uint64_t significand = test_random(&seed) << test_below(&seed, 48);
        double wide = (double)significand;
        assert_int_equal(h5_nearest_float(SLAB_F64, false, significand, 0),
                         slab_load((uint8_t *)&wide, sizeof wide));
        significand >>= 11;
        int exponent = (int)test_below(&seed, 300) - 215;
        float narrow = (float)-ldexp((double)significand, exponent);
        assert_int_equal(h5_nearest_float(SLAB_F32, true, significand, exponent),
                         slab_load((uint8_t *)&narrow, sizeof narrow));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unshuffle_matches_its_twin),
        cmocka_unit_test_setup(bit_unshuffle_matches_its_twin_and_definition, fill_input),
        cmocka_unit_test_setup(fletcher32_matches_its_definition, fill_input),
        cmocka_unit_test_setup(swapping_reverses_each_value, fill_input),
        cmocka_unit_test(rounding_matches_the_processor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
