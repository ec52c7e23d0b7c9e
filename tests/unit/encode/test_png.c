#include "harness.h"

#include <float.h>
#include <math.h>
#include <spng.h>
#include <stdlib.h>

enum { CLEAR = -1 };

static trial png_of(const slab_type *type, slab_shape shape, const void *values)
{
    return (trial){.query = {.format = "png"},
                   .info = {.type = type, .shape = shape},
                   .values = values,
                   .batch = 5};
}

/* As RGBA. The caller frees it. */
static uint8_t *draw(trial *run)
{
    slab_error err;
    assert_ok(run_trial(run, &err));
    size_t size = 4 * run->info.shape.dims[0] * run->info.shape.dims[1];
    uint8_t *pixels = malloc(size);
    spng_ctx *context = spng_ctx_new(0);
    const uint8_t *file = slab_chain_flatten(&run->out);
    struct spng_ihdr header;
    assert_int_equal(spng_set_png_buffer(context, file, run->out.length), 0);
    assert_int_equal(spng_get_ihdr(context, &header), 0);
    assert_int_equal(header.height, run->info.shape.dims[0]);
    assert_int_equal(spng_decode_image(context, pixels, size, SPNG_FMT_RGBA8, SPNG_DECODE_TRNS), 0);
    spng_ctx_free(context);
    slab_chain_clear(&run->out);
    return pixels;
}

#define EXPECT_GRAYS(run, ...)                                                                     \
    expect_grays(run, (int[]){__VA_ARGS__}, SLAB_COUNT_OF(((int[]){__VA_ARGS__})))

static void expect_grays(trial *run, const int *grays, size_t count)
{
    run->query.colormap = "gray";
    assert_int_equal(count, slab_shape_count(&run->info.shape));
    uint8_t *pixels = draw(run);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(pixels[4 * i + 3], grays[i] == CLEAR ? 0 : 255);
        if (grays[i] != CLEAR)
            assert_int_equal(pixels[4 * i], grays[i]);
    }
    free(pixels);
}

static void values_are_scaled_to_levels(void **)
{
    trial run = png_of(NUMBER(F32), SHAPE(2, 3), (float[]){0, 2, 8, NAN, INFINITY, -INFINITY});
    EXPECT_GRAYS(&run, 0, 64, 255, CLEAR, 255, 0);
    assert_true(run.info.has_range && run.info.low == 0 && run.info.high == 8);
    run.query.flip = "y";
    run.query.range = "1:3";
    EXPECT_GRAYS(&run, CLEAR, 255, 0, 0, 128, 255);
    assert_true(run.info.low == 1 && run.info.high == 3);
}

static void a_log_scale_hides_what_is_not_positive(void **)
{
    trial run = png_of(NUMBER(F64), SHAPE(1, 5), (double[]){1, 10, 1000, 0, -1});
    run.query.scale = "log";
    EXPECT_GRAYS(&run, 0, 85, 255, CLEAR, CLEAR);
    assert_true(run.info.low == 1 && run.info.high == 1000);
}

static void odd_ranges_are_drawn(void **)
{
    trial run = png_of(NUMBER(F64), SHAPE(1, 3), (double[]){-DBL_MAX, 0, DBL_MAX});
    EXPECT_GRAYS(&run, 0, 128, 255);
    run.values = (double[]){7, 7, 7};
    EXPECT_GRAYS(&run, 0, 0, 0);
    run.values = (double[]){NAN, NAN, NAN};
    EXPECT_GRAYS(&run, CLEAR, CLEAR, CLEAR);
    assert_false(run.info.has_range);
}

static void a_large_picture_keeps_every_level_opaque(void **)
{
    enum { COUNT = 301 * 499 };
    static float values[COUNT];
    static int grays[COUNT];
    for (int i = 0; i < COUNT; i++) {
        grays[i] = i % 256;
        values[i] = (float)grays[i];
    }
    slab_error err;
    trial run = png_of(NUMBER(F32), SHAPE(301, 499), values);
    assert_ok(slab_pool_new(2, 0, &run.pool, &err));
    expect_grays(&run, grays, COUNT);
    for (int i = 254; i < COUNT; i += 256)
        grays[i] = 253; /* its palette entry is now the transparent one */
    values[COUNT - 1] = NAN;
    grays[COUNT - 1] = CLEAR;
    expect_grays(&run, grays, COUNT);
    slab_pool_free(run.pool);
}

static void colours_are_right(void **)
{
    const struct {
        trial run;
        const char *pixels;
    } cases[] = {
        {png_of(NUMBER(F32), SHAPE(1, 2), (float[]){0, 1}), "\x44\x01\x54\xff\xfd\xe7\x25\xff"},
        {png_of(NUMBER(U8), SHAPE(2, 1, 3), "abcxyz"), "abc\xffxyz\xff"},
        {png_of(NUMBER(U8), SHAPE(1, 2, 4), "abcdwxyz"), "abcdwxyz"},
    };
    for (size_t i = 0; i < SLAB_COUNT_OF(cases); i++) {
        trial run = cases[i].run;
        uint8_t *pixels = draw(&run);
        assert_memory_equal(pixels, cases[i].pixels, 8);
        free(pixels);
    }
}

static void bad_pictures_are_refused(void **)
{
    slab_error err;
    trial run = png_of(NUMBER(F32), SHAPE(2, 2, 3), NULL);
    assert_fails(run_trial(&run, &err), SLAB_UNACCEPTABLE, "shrink with select=::4,::4");
    run.info.shape = SHAPE(2, 2, 5);
    assert_fails(run_trial(&run, &err), SLAB_UNACCEPTABLE, "pick a frame with select=");
    run.info.shape = SHAPE(0, 2);
    assert_fails(run_trial(&run, &err), SLAB_UNACCEPTABLE, "empty");
    run.info.shape = SHAPE(10000, 10000);
    assert_fails(run_trial(&run, &err), SLAB_LIMIT, "reduce=");
    run.info.shape = SHAPE(2, 2);
    run.query = (slab_query){.format = "png", .colormap = "jet"};
    assert_fails(run_trial(&run, &err), SLAB_INVALID, "viridis");
    run.query = (slab_query){.format = "png", .scale = "log", .range = "0:1"};
    assert_fails(run_trial(&run, &err), SLAB_INVALID, "above 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_scaled_to_levels),
        cmocka_unit_test(a_log_scale_hides_what_is_not_positive),
        cmocka_unit_test(odd_ranges_are_drawn),
        cmocka_unit_test(a_large_picture_keeps_every_level_opaque),
        cmocka_unit_test(colours_are_right),
        cmocka_unit_test(bad_pictures_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
