/* The number printer against the C library. With the argument "all" it checks every float32 and 100
 * million float64, which takes minutes. */
#include "harness.h"

#include "encode/json_value.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROUP = 4096, LEAST_EXPONENT = -345, GREATEST_EXPONENT = 310 };

static bool exhaustive;
static long double powers[GREATEST_EXPONENT - LEAST_EXPONENT + 1];

typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

/* A positive float, and the borders of what rounds to it. */
typedef struct {
    bool single;
    long double value, lower, upper;
    long double error; /* of arithmetic on these; for a float32, also of parsing as a double */
} target;

static target target_of(double value, bool single)
{
    long double below = single ? nextafterf((float)value, 0) : nextafter(value, 0);
    long double above = single ? nextafterf((float)value, INFINITY) : nextafter(value, INFINITY);
    if (above > LDBL_MAX)
        above = 2.0L * value - below;
    return (target){single, value, (below + value) / 2, (above + value) / 2,
                    value * (single ? 2 * DBL_EPSILON : 2 * LDBL_EPSILON)};
}

static long double estimate(decimal number)
{
    return (long double)number.digits * powers[number.exponent - LEAST_EXPONENT];
}

/* Long doubles decide the clear cases quickly, and the library the rest. */
static bool reads_back(decimal number, const target *goal)
{
    long double value = estimate(number);
    if (fabsl(value - goal->lower) > goal->error && fabsl(value - goal->upper) > goal->error)
        return goal->lower < value && value < goal->upper;
    char text[40];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", number.digits, number.exponent);
    if (goal->single)
        return strtof(text, NULL) == goal->value && (float)strtod(text, NULL) == goal->value;
    return strtod(text, NULL) == goal->value;
}

/* Without trailing zeros. Stops at the end of the number. */
static decimal parse(const char **text)
{
    decimal number = {};
    bool fractional = false;
    for (; (**text >= '0' && **text <= '9') || **text == '.'; ++*text) {
        if (**text != '.') {
            number.digits = 10 * number.digits + (uint64_t)(**text - '0');
            number.exponent -= fractional;
        }
        fractional |= **text == '.';
    }
    if (**text == 'e')
        number.exponent += (int)strtol(*text + 1, (char **)text, 10);
    for (; number.digits && number.digits % 10 == 0; number.exponent++)
        number.digits /= 10;
    return number;
}

static bool is_shortest(decimal number, const target *goal)
{
    decimal below = {number.digits / 10, number.exponent + 1};
    decimal above = {number.digits / 10 + 1, number.exponent + 1};
    return number.digits < 10 || !(reads_back(below, goal) || reads_back(above, goal));
}

static bool is_nearest(decimal number, const target *goal)
{
    long double excess = estimate(number) - goal->value;
    if (fabsl(excess) + goal->error < estimate((decimal){1, number.exponent}) / 2)
        return true;
    char text[40];
    int length = snprintf(text, sizeof text, "%" PRIu64, number.digits);
    snprintf(text, sizeof text, "%.*e", length - 1, (double)goal->value);
    decimal rounded = parse(&(const char *){text});
    return (rounded.digits == number.digits && rounded.exponent == number.exponent) ||
           !reads_back(rounded, goal);
}

static void check_float(const char **text, double value, bool single)
{
    const char *start = *text;
    if (!isfinite(value)) {
        *text += strcspn(*text, ",");
        return;
    }
    bool negative = **text == '-';
    *text += negative;
    decimal number = parse(text);
    target goal = target_of(fabs(value), single);
    bool right = value == 0 ? number.digits == 0
                            : reads_back(number, &goal) && is_shortest(number, &goal) &&
                                  is_nearest(number, &goal);
    if (!right || negative != (signbit(value) != 0))
        fail_msg("%a was printed as %.*s", value, (int)(*text - start), start);
}

static const char *print_all(slab_chain *out, slab_number number, const void *values, size_t count)
{
    slab_chain_clear(out);
    slab_print_numbers(out, number, values, count, 0, UINT64_MAX, &slab_json_notation);
    return test_text(out);
}

static void check_floats(slab_number number, const void *values, size_t count)
{
    static double wide[GROUP];
    slab_numbers_to_doubles(number, values, count, wide);
    slab_chain out = {};
    const char *text = print_all(&out, number, values, count);
    for (size_t i = 0; i < count; i++) {
        check_float(&text, wide[i], number != SLAB_F64);
        if (*text++ != (i + 1 < count ? ',' : '\0'))
            fail_msg("%a is followed by the wrong character", wide[i]);
    }
    slab_chain_clear(&out);
}

static void every_float16_is_right(void **)
{
    uint16_t bits[GROUP];
    for (unsigned start = 0; start <= UINT16_MAX; start += GROUP) {
        for (unsigned i = 0; i < GROUP; i++)
            bits[i] = (uint16_t)(start + i);
        check_floats(SLAB_F16, bits, GROUP);
    }
}

static void float32_is_right(void **)
{
    uint64_t stride = exhaustive ? 1 : 8191;
    uint32_t bits[GROUP];
    for (uint64_t start = 0; start <= UINT32_MAX; start += GROUP * stride) {
        for (uint64_t i = 0; i < GROUP; i++)
            bits[i] = (uint32_t)(start + i * stride);
        check_floats(SLAB_F32, bits, GROUP);
    }
}

/* Any bits; or ones near 1; or few of them, which makes ties; or a short decimal. */
static uint64_t random_float64(uint64_t *seed)
{
    uint64_t bits = test_random(seed), kind = test_below(seed, 4);
    if (kind == 3) {
        int exponent = (int)test_below(seed, 60) - 30;
        double value = (double)estimate((decimal){bits >> (8 + test_below(seed, 56)), exponent});
        memcpy(&bits, &value, sizeof bits);
    } else if (kind) {
        bits = bits >> 12 | (990 + test_below(seed, 120)) << 52;
        bits &= UINT64_MAX << (kind == 2 ? test_below(seed, 52) : 0);
    }
    return bits;
}

static void seeded_float64_is_right(void **)
{
    uint64_t seed = 1, bits[GROUP];
    for (uint64_t done = 0; done < (exhaustive ? 100000000 : 300000); done += GROUP) {
        for (size_t i = 0; i < GROUP; i++)
            bits[i] = random_float64(&seed);
        check_floats(SLAB_F64, bits, GROUP);
    }
}

/* That includes zero, the smallest subnormals and the greatest finite values. */
static void floats_around_powers_are_right(void **)
{
    for (int64_t offset = -20; offset <= 20; offset++) {
        uint64_t doubles[GROUP];
        uint32_t singles[GROUP];
        size_t count = 0;
        for (; count < 2048; count++) {
            doubles[count] = (count << 52) + (uint64_t)offset;
            singles[count] = (uint32_t)((count << 23) + (uint64_t)offset);
        }
        check_floats(SLAB_F32, singles, count);
        for (int exponent = -323; exponent <= 308; exponent++, count++) {
            memcpy(&doubles[count], &(double){(double)estimate((decimal){1, exponent})}, 8);
            doubles[count] += (uint64_t)offset;
        }
        check_floats(SLAB_F64, doubles, count);
    }
}

static void floats_look_like_floats(void **)
{
    const double doubles[] = {0.0,     -0.0, 1,    -1250,    0.1,      0.00125,
                              1e-4,    1e-5, 1e15, 1e16,     1.5e23,   4.9e-324,
                              DBL_MAX, NAN,  -NAN, INFINITY, -INFINITY};
    const float singles[] = {-0.0F, 0.1F, 16777216, 1e12F, 1e13F, FLT_MAX, 1e-45F, 7.038531e-26F};
    slab_chain out = {};
    assert_string_equal(
        print_all(&out, SLAB_F64, doubles, SLAB_COUNT_OF(doubles)),
        "0.0,-0.0,1.0,-1250.0,0.1,0.00125,0.0001,1e-5,1000000000000000.0,1e16,"
        "1.5e23,5e-324,1.7976931348623157e308,null,null,\"Infinity\",\"-Infinity\"");
    assert_string_equal(
        print_all(&out, SLAB_F32, singles, SLAB_COUNT_OF(singles)),
        "-0.0,0.1,16777216.0,1000000000000.0,1e13,3.4028235e38,1e-45,7.0385307e-26");
    slab_chain_clear(&out);
}

/* The low `size` bytes of each word are adjacent in `values`. */
static void check_integers(slab_number number, const uint64_t *words, size_t count)
{
    size_t size = slab_number_type(number)->size, unused = 64 - 8 * size;
    uint8_t values[GROUP];
    slab_chain expected = {}, out = {};
    for (size_t i = 0; i < count; i++) {
        memcpy(values + i * size, &words[i], size);
        slab_chain_text(&expected, i ? "," : "");
        if (slab_number_is_signed(number))
            slab_chain_printf(&expected, "%" PRId64, (int64_t)(words[i] << unused) >> unused);
        else
            slab_chain_printf(&expected, "%" PRIu64, words[i] << unused >> unused);
    }
    assert_string_equal(print_all(&out, number, values, count), test_text(&expected));
    slab_chain_clear(&expected);
    slab_chain_clear(&out);
}

static void integers_are_exact(void **)
{
    uint64_t seed = 2;
    for (slab_number number = SLAB_I8; number <= SLAB_U64; number++) {
        for (uint64_t power = 1, digits = 0; digits < 20; digits++, power *= 10) {
            check_integers(number, (uint64_t[]){power - 1, 1 - power}, 2);
            check_integers(number, (uint64_t[]){power, power + 1, -power}, 3);
        }
        for (uint64_t small = 0; small < 1100; small++)
            check_integers(number, (uint64_t[]){small, small / 2}, 2);
        for (unsigned bits = 0; bits < 64; bits++) {
            uint64_t words[200] = {UINT64_C(1) << bits, (UINT64_C(1) << bits) - 1};
            for (size_t i = 2; i < SLAB_COUNT_OF(words); i++)
                words[i] =
                    (uint64_t)((int64_t)test_random(&seed) >> (63 - test_below(&seed, bits + 1)));
            check_integers(number, words, SLAB_COUNT_OF(words));
        }
    }
}

static void one_at_a_time_gives_the_same(void **)
{
    uint64_t seed = 3, words[GROUP];
    for (size_t i = 0; i < GROUP; i++)
        words[i] = i % 3 ? random_float64(&seed) : test_random(&seed) >> i % 64;
    for (slab_number number = SLAB_I8; number <= SLAB_F64; number++) {
        slab_chain singly = {}, together = {};
        for (size_t i = 0; i < GROUP; i++) {
            slab_chain_text(&singly, i ? "," : "");
            slab_print_number(&singly, number,
                              (uint8_t *)words + i * slab_number_type(number)->size,
                              &slab_json_notation);
        }
        assert_string_equal(test_text(&singly), print_all(&together, number, words, GROUP));
        slab_chain_clear(&singly);
        slab_chain_clear(&together);
    }
}

/* A block of one number is printed once. Zeros of either sign compare equal, but differ. */
static void runs_end_where_they_should(void **)
{
    enum { COUNT = 3 * SLAB_NUMBER_BLOCK, WIDTH = 50 };
    for (size_t odd = 0; odd < COUNT; odd++) {
        double values[COUNT] = {};
        values[odd] = -0.0;
        slab_chain expected = {}, out = {};
        for (size_t i = 0; i < COUNT; i++) {
            slab_chain_text(&expected, i == 0 ? "" : i % WIDTH ? "," : "],[");
            slab_chain_text(&expected, i == odd ? "-0.0" : "0.0");
        }
        slab_print_numbers(&out, SLAB_F64, (uint8_t *)values, COUNT, 0, WIDTH, &slab_json_notation);
        assert_string_equal(test_text(&out), test_text(&expected));
        slab_chain_clear(&expected);
        slab_chain_clear(&out);
    }
}

/* Their names come from another place than the digits around them, at every place of a block. */
static void scattered_names_are_right(void **)
{
    const double values[] = {NAN, -NAN, INFINITY, -INFINITY, -1.5, 0x1p-20, 0};
    const char *texts[] = {
        "null", "null", "\"Infinity\"", "\"-Infinity\"", "-1.5", "9.5367431640625e-7", "0.0"};
    uint64_t seed = 4;
    double doubles[GROUP];
    float singles[GROUP];
    slab_chain wide = {}, narrow = {}, out = {};
    for (size_t i = 0; i < GROUP; i++) {
        size_t which = test_below(&seed, SLAB_COUNT_OF(values));
        singles[i] = (float)(doubles[i] = values[which]);
        slab_chain_printf(&wide, "%s%s", i ? "," : "", texts[which]);
        slab_chain_printf(&narrow, "%s%s", i ? "," : "",
                          values[which] == 0x1p-20 ? "9.536743e-7" : texts[which]);
    }
    assert_string_equal(print_all(&out, SLAB_F64, doubles, GROUP), test_text(&wide));
    assert_string_equal(print_all(&out, SLAB_F32, singles, GROUP), test_text(&narrow));
    slab_chain_clear(&wide);
    slab_chain_clear(&narrow);
    slab_chain_clear(&out);
}

/* From none of a block to all of it, with the others anywhere, and in rows or as numerals. */
static void a_common_value_changes_nothing(void **)
{
    enum { COUNT = 3 * SLAB_NUMBER_BLOCK + 5, WIDTH = 50 };
    const double commons[] = {NAN, -INFINITY, 0, -9999, -1.2345678901234567e-30};
    uint64_t seed = 5;
    for (size_t round = 0; round < 2000; round++) {
        slab_number number = round % 2 ? SLAB_F32 : SLAB_F64;
        size_t size = slab_number_size(number), percent = test_below(&seed, 101);
        uint8_t values[COUNT * sizeof(double)];
        slab_chain expected = {}, out = {};
        for (size_t i = 0; i < COUNT; i++) {
            double wide = commons[round % SLAB_COUNT_OF(commons)];
            float narrow = (float)wide;
            uint64_t other = test_random(&seed);
            const void *common = number == SLAB_F32 ? (void *)&narrow : (void *)&wide;
            memcpy(values + i * size, test_below(&seed, 100) < percent ? common : &other, size);
            slab_chain_text(&expected, i == 0 ? "" : i % WIDTH ? "," : "],[");
            slab_print_number(&expected, number, values + i * size, &slab_json_notation);
        }
        slab_print_numbers(&out, number, values, COUNT, 0, WIDTH, &slab_json_notation);
        assert_string_equal(test_text(&out), test_text(&expected));

        slab_numerals numerals;
        slab_print_numerals(&numerals, number, values, SLAB_NUMBER_BLOCK, &slab_json_notation);
        for (size_t i = 0; i < SLAB_NUMBER_BLOCK; i++) {
            slab_chain_clear(&out);
            slab_print_number(&out, number, values + i * size, &slab_json_notation);
            assert_int_equal(numerals.ends[i + 1] - numerals.ends[i] - 1, out.length);
            assert_memory_equal(numerals.ends[i] + 1, slab_chain_flatten(&out), out.length);
        }
        slab_chain_clear(&expected);
        slab_chain_clear(&out);
    }
}

int main(int count, char **arguments)
{
    exhaustive = count > 1 && strcmp(arguments[1], "all") == 0;
    for (int exponent = LEAST_EXPONENT; exponent <= GREATEST_EXPONENT; exponent++) {
        char text[16];
        snprintf(text, sizeof text, "1e%d", exponent);
        powers[exponent - LEAST_EXPONENT] = strtold(text, NULL);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_look_like_floats),
        cmocka_unit_test(floats_around_powers_are_right),
        cmocka_unit_test(integers_are_exact),
        cmocka_unit_test(one_at_a_time_gives_the_same),
        cmocka_unit_test(seeded_float64_is_right),
        cmocka_unit_test(every_float16_is_right),
        cmocka_unit_test(float32_is_right),
        cmocka_unit_test(runs_end_where_they_should),
        cmocka_unit_test(scattered_names_are_right),
        cmocka_unit_test(a_common_value_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
