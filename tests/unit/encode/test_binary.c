/* Choosing an encoder, and those that put a prefix before the bin form. */
#include "harness.h"

static void formats_and_their_parameters_are_checked(void **)
{
    slab_error err;
    const slab_encoder *found;
    assert_ok(slab_encoder_find(&(slab_query){}, &found, &err));
    assert_ptr_equal(found, &slab_bin_encoder);
    assert_ok(
        slab_encoder_find(&(slab_query){.reduce = "histogram", .range = "0:1"}, &found, &err));
    assert_fails(slab_encoder_find(&(slab_query){.format = "tiff"}, &found, &err), SLAB_INVALID,
                 "npy");
    assert_fails(slab_encoder_find(&(slab_query){.colormap = "gray"}, &found, &err), SLAB_INVALID,
                 "format=png");
}

static void bin_is_seekable_when_its_size_is_known(void **)
{
    slab_error err;
    trial run = {.info = {.type = NUMBER(U16), .shape = SHAPE(3)}, .values = "abcdef"};
    expect_text(&run, "abcdef");
    assert_true(run.info.seekable);
    assert_int_equal(run.info.length, 6);
    run.info = (slab_stream_info){.type = NUMBER(U16), .shape = SHAPE(3), .filtered = true};
    expect_text(&run, "");
    assert_false(run.info.seekable);
    run.info = (slab_stream_info){.type = NUMBER(F64), .shape = SHAPE(UINT64_C(1) << 62)};
    assert_fails(run_trial(&run, &err), SLAB_LIMIT, "select less");
}

static void expect_npy(const slab_type *type, slab_shape shape, int version, const char *words)
{
    static const uint8_t values[64] = {1, 2, 3};
    slab_error err;
    trial run = {
        .query = {.format = "npy"}, .info = {.type = type, .shape = shape}, .values = values};
    assert_ok(run_trial(&run, &err));
    assert_int_equal(run.info.length, run.out.length);
    const char *file = test_text(&run.out);
    size_t length_size = version == 1 ? 2 : 4, length = 0;
    memcpy(&length, file + 8, length_size);
    size_t end = 8 + length_size + length;
    assert_memory_equal(file, "\x93NUMPY", 6);
    assert_int_equal(file[6], version);
    assert_contains(file + 8 + length_size, words);
    assert_int_equal(end % 64, 0);
    assert_int_equal(file[end - 1], '\n');
    assert_int_equal(run.info.length - end, slab_shape_count(&shape) * type->size);
    assert_memory_equal(file + end, values, run.info.length - end);
    slab_chain_clear(&run.out);
}

static void npy_has_the_lowest_version_that_fits(void **)
{
    slab_type pair = array_of(NUMBER(I16), 1, (uint64_t[]){2});
    expect_npy(NUMBER(F32), SHAPE(3), 1,
               "{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }");
    expect_npy(NUMBER(F32), (slab_shape){}, 1, "'shape': ()");
    expect_npy(NUMBER(F32), (slab_shape){.null = true}, 1, "'shape': (0,)");
    expect_npy(&pair, SHAPE(3), 1, "'<i2', 'fortran_order': False, 'shape': (3,2,)");

    static char long_name[70000];
    memset(long_name, 'n', sizeof long_name - 1);
    slab_member member = {.name = long_name, .type = &pair};
    slab_type row = compound_of(&member, 1);
    expect_npy(&row, SHAPE(2), 2, "nn\",'<i2',(2,))]");
    member.name = "é\"";
    expect_npy(&row, SHAPE(2), 3, "[(\"é\\\"\",'<i2',(2,))]");
}

static void npy_needs_a_known_size(void **)
{
    slab_error err;
    trial run = {.query = {.format = "npy"}, .info = {.type = &variable_string, .shape = SHAPE(1)}};
    assert_fails(run_trial(&run, &err), SLAB_UNACCEPTABLE, "format=json");
    run.info.type = NUMBER(U8);
    run.info.filtered = true;
    assert_fails(run_trial(&run, &err), SLAB_UNACCEPTABLE, "where=");
}

static uint32_t read_long(const char *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static uint32_t tiff_field(const char *directory, uint16_t tag)
{
    for (int i = 0; i < directory[0]; i++)
        if (memcmp(directory + 2 + 12 * i, &tag, sizeof tag) == 0)
            return read_long(directory + 2 + 12 * i + 8);
    return UINT32_MAX;
}

static void tiff_has_a_page_per_frame(void **)
{
    slab_error err;
    const int16_t frames[2][6] = {{1, 2, 3, 4, 5, 6}, {-1, -2, -3, -4, -5, -6}};
    trial run = {.query = {.format = "tiff", .h5grove = true},
                 .info = {.type = NUMBER(I16), .shape = SHAPE(2, 2, 3)},
                 .values = frames};
    assert_ok(run_trial(&run, &err));
    assert_int_equal(run.info.length, run.out.length);
    const char *file = test_text(&run.out), *link = file + 4;
    for (size_t page = 0; page < 2; page++) {
        const char *directory = file + read_long(link);
        assert_int_equal(tiff_field(directory, 256), 3);
        assert_int_equal(tiff_field(directory, 257), 2);
        assert_int_equal(tiff_field(directory, 339), 2);
        assert_string_equal(file + tiff_field(directory, 270), "{\"shape\": [2,2,3]}");
        assert_memory_equal(file + tiff_field(directory, 273), frames[page], sizeof frames[0]);
        link = directory + 2 + 12 * directory[0];
    }
    assert_int_equal(read_long(link), 0);
    run.info.shape = SHAPE(65536, 65536);
    assert_fails(run_trial(&run, &err), SLAB_LIMIT, "4 GiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formats_and_their_parameters_are_checked),
        cmocka_unit_test(bin_is_seekable_when_its_size_is_known),
        cmocka_unit_test(npy_has_the_lowest_version_that_fits),
        cmocka_unit_test(npy_needs_a_known_size),
        cmocka_unit_test(tiff_has_a_page_per_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
