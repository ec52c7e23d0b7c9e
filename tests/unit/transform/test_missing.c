/* The missing-value rule and CF decoding, as `decode=cf` and reductions show them. */
#include "synthetic.h"

#include "base/checked.h"

#include <math.h>
#include <stdio.h>

#define NUMBERS(attribute, number, c_type, ...)                                                    \
    ((slab_attribute){attribute, .type = slab_number_type(number),                                 \
                      .bytes = (const uint8_t *)(const c_type[]){__VA_ARGS__},                     \
                      .size = sizeof((const c_type[]){__VA_ARGS__})})

#define TEXT(attribute, text)                                                                      \
    ((slab_attribute){attribute,                                                                   \
                      .type = &(const slab_type){.kind = SLAB_STRING, .size = sizeof(text)},       \
                      .bytes = (const uint8_t *)(text), .size = sizeof(text)})

static synthetic holding(slab_attribute values)
{
    return (synthetic){
        .object = {.type = values.type, .shape = {1, false, {values.size / values.type->size}}},
        .bytes = values.bytes};
}

#define DATASET(...) holding(NUMBERS("", __VA_ARGS__))

/* Decodes the dataset, and checks that statistics miss the same values. */
static void expect(synthetic *data, const double *wanted, size_t count)
{
    synthetic_open(data, 1);
    const char *got = synthetic_text(data, &(slab_query){.decode = "cf"});
    size_t missing = 0;
    assert_int_equal(data->reply.length, count * sizeof(double));
    for (size_t i = 0; i < count; i++) {
        double value = (double)number_load(SLAB_F64, (const uint8_t *)got + 8 * i);
        if (isnan(wanted[i]) ? !isnan(value) : value != wanted[i])
            fail_msg("element %zu is %.17g, not %.17g", i, value, wanted[i]);
        missing += !isfinite(wanted[i]);
    }
    char words[40];
    snprintf(words, sizeof words, "\"missing\":%zu,", missing);
    assert_contains(synthetic_text(data, &(slab_query){.reduce = "stats"}), words);
    synthetic_close(data);
}

#define EXPECT(data, ...)                                                                          \
    expect(data, (const double[]){__VA_ARGS__}, SLAB_COUNT_OF(((const double[]){__VA_ARGS__})))

static void values_are_judged_before_scaling(void **)
{
    synthetic data = DATASET(SLAB_I16, int16_t, -11, -10, 4, 5, 6, 7, 20, 21);
    data.attributes[0] = NUMBERS("_FillValue", SLAB_I16, int16_t, 4);
    data.attributes[1] = NUMBERS("add_offset", SLAB_F32, float, 1);
    data.attributes[2] = NUMBERS("missing_value", SLAB_F64, double, 5, 6.5, 7, 1e30, NAN);
    data.attributes[3] = NUMBERS("scale_factor", SLAB_F64, double, 0.5);
    data.attributes[4] = NUMBERS("valid_range", SLAB_F32, float, -10.5F, 20);
    EXPECT(&data, NAN, -4, NAN, NAN, 4, NAN, 11, NAN);
}

static void limits_apply_alone_and_together(void **)
{
    synthetic data = DATASET(SLAB_U8, uint8_t, 0, 1, 200, 255);
    data.attributes[0] = NUMBERS("valid_min", SLAB_I32, int32_t, -5);
    EXPECT(&data, 0, 1, 200, 255);
    data.attributes[0] = NUMBERS("valid_max", SLAB_I32, int32_t, 200);
    EXPECT(&data, 0, 1, 200, NAN);
    data.attributes[1] = NUMBERS("valid_range", SLAB_I32, int32_t, 1, 1000);
    EXPECT(&data, NAN, 1, 200, NAN);
    data.attributes[0] = NUMBERS("valid_max", SLAB_I32, int32_t, -1);
    EXPECT(&data, NAN, NAN, NAN, NAN);
}

static void wide_integers_are_compared_exactly(void **)
{
    synthetic data = DATASET(SLAB_I64, int64_t, INT64_MAX, INT64_MAX - 1, -1);
    data.attributes[0] = NUMBERS("missing_value", SLAB_U64, uint64_t, INT64_MAX, UINT64_MAX);
    EXPECT(&data, NAN, 0x1p63, -1);
}

static void attributes_are_rounded_as_the_data_was(void **)
{
    synthetic data = DATASET(SLAB_F32, float, -999.9F, 0.1F, 0.2F, -INFINITY, NAN);
    data.attributes[0] = NUMBERS("missing_value", SLAB_F64, double, -999.9, -1e300);
    data.attributes[1] = NUMBERS("valid_max", SLAB_F64, double, 0.1);
    EXPECT(&data, NAN, 0.1F, NAN, -INFINITY, NAN);

    synthetic halves = DATASET(SLAB_F16, uint16_t, 0x2e66, 0x3c00); /* 0.1 and 1 */
    halves.attributes[0] = NUMBERS("_FillValue", SLAB_F64, double, 0.1);
    EXPECT(&halves, NAN, 1);
}

static void unsigned_applies_to_data_and_attributes(void **)
{
    synthetic data = DATASET(SLAB_I8, int8_t, 1, -128, -2, -1, -3);
    data.attributes[0] = NUMBERS("_FillValue", SLAB_I8, int8_t, -3);
    data.attributes[1] = TEXT("_Unsigned", "True");
    data.attributes[2] = NUMBERS("valid_range", SLAB_I8, int8_t, 0, -2);
    EXPECT(&data, 1, 128, 254, NAN, NAN);
    data.attributes[2] = NUMBERS("valid_range", SLAB_I16, int16_t, 2, 255);
    EXPECT(&data, NAN, 128, 254, 255, NAN);

    synthetic_open(&data, 1);
    assert_contains(synthetic_text(&data, &(slab_query){.reduce = "stats"}),
                    "\"min\":-128,\"max\":-1,");
    synthetic_close(&data);
}

static void default_fill_counts_in_netcdf_only(void **)
{
    synthetic data = DATASET(SLAB_F32, float, 9.9692099683868690e+36F, 1);
    data.object.fill = data.bytes;
    EXPECT(&data, 9.9692099683868690e+36, 1);
    data.attributes[0] = TEXT("DIMENSION_LIST", ""); /* all that an old file has */
    EXPECT(&data, NAN, 1);
    data.object.fill = NULL;
    EXPECT(&data, 9.9692099683868690e+36, 1);
    data.root_attributes[0] = TEXT("_NCProperties", "version=2");
    EXPECT(&data, NAN, 1);
    data.attributes[1] = NUMBERS("_FillValue", SLAB_F32, float, 1);
    EXPECT(&data, 9.9692099683868690e+36, NAN);

    synthetic bytes = DATASET(SLAB_I8, int8_t, -127);
    synthetic wide = DATASET(SLAB_U64, uint64_t, UINT64_MAX - 1, UINT64_MAX);
    bytes.root_attributes[0] = wide.root_attributes[0] = data.root_attributes[0];
    EXPECT(&bytes, -127);
    EXPECT(&wide, NAN, 0x1p64);
}

static void unusable_attributes_are_reported(void **)
{
    slab_error err;
    synthetic data = DATASET(SLAB_I8, int8_t, 1);
    data.attributes[0] = TEXT("scale_factor", "0.5");
    synthetic_open(&data, 1);
    assert_fails(synthetic_read(&data, &(slab_query){.decode = "cf"}, &err), SLAB_INVALID,
                 "scale_factor");
    synthetic_close(&data);
    data.attributes[0] = (slab_attribute){"_FillValue", .error = "it is truncated"};
    synthetic_open(&data, 1);
    assert_fails(synthetic_read(&data, &(slab_query){.reduce = "stats"}, &err), SLAB_CORRUPT,
                 "_FillValue");
    synthetic_close(&data);
}

static void a_cast_rounds_once_and_masks_nothing(void **)
{
    synthetic data = DATASET(SLAB_I64, int64_t, (1LL << 60) + (1LL << 36) + 1, 3);
    data.attributes[0] = NUMBERS("_FillValue", SLAB_I64, int64_t, 3);
    synthetic_open(&data, 1);
    assert_memory_equal(synthetic_text(&data, &(slab_query){.dtype = "f4"}),
                        ((const float[]){0x1.000002p60F, 3}), 2 * sizeof(float));
    synthetic_close(&data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_judged_before_scaling),
        cmocka_unit_test(limits_apply_alone_and_together),
        cmocka_unit_test(wide_integers_are_compared_exactly),
        cmocka_unit_test(attributes_are_rounded_as_the_data_was),
        cmocka_unit_test(unsigned_applies_to_data_and_attributes),
        cmocka_unit_test(default_fill_counts_in_netcdf_only),
        cmocka_unit_test(unusable_attributes_are_reported),
        cmocka_unit_test(a_cast_rounds_once_and_masks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
