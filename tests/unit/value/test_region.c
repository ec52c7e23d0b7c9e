/* Selections that references.h5 lacks: unlimited, wide and impossible ones. */
#include "fixtures.h"

#include "base/checked.h"
#include "hdf5/value/region.h"

#define U64(value) U32(value), U32(0)
#define NO_END U32(0xffffffff), U32(0xffffffff)
#define REGULAR(rank) U32(2), U32(3), 1, 2, U32(rank)

static slab_status parse(slab_cursor bytes, h5_stripes *first_axis, slab_error *err)
{
    slab_arena arena = {};
    h5_region region;
    slab_status status = h5_region_parse(&bytes, &arena, &region, err);
    if (status == SLAB_OK) {
        assert_int_equal(slab_cursor_left(&bytes), 0);
        assert_int_equal(region.kind, H5_REGION_REGULAR);
        *first_axis = region.axes[0];
    }
    slab_arena_clear(&arena);
    return status;
}

static void all_ones_means_unlimited_at_any_width(void **)
{
    slab_error err;
    h5_stripes axis;
    slab_cursor wide = BYTES(U32(2), U32(2), 1, U32(36), U32(1), U64(5), U64(4), NO_END, U64(3));
    assert_ok(parse(wide, &axis, &err));
    assert_memory_equal(&axis, (&(h5_stripes){5, 4, SLAB_UNLIMITED, 3}), sizeof axis);
    assert_ok(parse(BYTES(REGULAR(1), U16(5), U16(1), U16(1), U16(0xffff)), &axis, &err));
    assert_memory_equal(&axis, (&(h5_stripes){5, 1, 1, SLAB_UNLIMITED}), sizeof axis);
    for (wide.size--; wide.size; wide.size--)
        assert_fails(parse(wide, &axis, &err), SLAB_CORRUPT, "truncated");
}

static void impossible_selections_are_refused(void **)
{
    const struct {
        slab_cursor bytes;
        const char *words;
    } cases[] = {
        {BYTES(U32(4), U32(1)), "unknown kind"},
        {BYTES(U32(1), U32(3)), "unknown kind or version"},
        {BYTES(U32(1), U32(2), 3, U32(1)), "unknown encoding"},
        {BYTES(REGULAR(33)), "bad rank"},
        {BYTES(U32(1), U32(2), 8, U32(2), NO_END), "truncated"},
        {BYTES(U32(2), U32(3), 0, 2, U32(1), U16(1), U16(5), U16(4)), "block of bad size"},
        {BYTES(REGULAR(1), U16(0), U16(0), U16(2), U16(0)), "impossible"},
        {BYTES(REGULAR(1), U16(0), U16(2), U16(2), U16(3)), "impossible"},
        {BYTES(REGULAR(2), U16(0), U16(1), U16(0xffff), U16(1), U16(0), U16(1), U16(1),
               U16(0xffff)),
         "impossible"},
        {BYTES(U32(2), U32(3), 1, 8, U32(1), U64(1), NO_END, U64(2), U64(1)), "impossible"},
    };
    for (size_t i = 0; i < SLAB_COUNT_OF(cases); i++) {
        slab_error err;
        h5_stripes axis;
        assert_fails(parse(cases[i].bytes, &axis, &err), SLAB_CORRUPT, cases[i].words);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_ones_means_unlimited_at_any_width),
        cmocka_unit_test(impossible_selections_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
