/* Conversions between the types of a virtual dataset and its sources. */
#include "fixtures.h"

#include "hdf5/value/recast.h"

#include <math.h>

#define VALUES(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})
#define NUMBER(name) slab_number_type(SLAB_##name)
#define PARSED(...) parse_datatype(BYTES(__VA_ARGS__), &arena).type

static slab_arena arena;

static int clear_arena(void **)
{
    slab_arena_clear(&arena);
    return 0;
}

static void expect(const slab_type *from_type, const void *from, size_t from_size,
                   const slab_type *to_type, const void *wanted, size_t wanted_size)
{
    slab_error err;
    uint8_t got[64];
    size_t count = from_size / from_type->size;
    assert_false(h5_types_alike(from_type, to_type));
    assert_ok(h5_recast_check(from_type, to_type, &err));
    assert_int_equal(count * to_type->size, wanted_size);
    h5_recast(from_type, from, count, to_type, got);
    assert_memory_equal(got, wanted, wanted_size);
}

static void integers_saturate(void **)
{
    expect(NUMBER(I64), VALUES(int64_t, INT64_MIN, -128, -1, 127, 128), NUMBER(I8),
           VALUES(int8_t, -128, -128, -1, 127, 127));
    expect(NUMBER(I8), VALUES(int8_t, -128, 5), NUMBER(U32), VALUES(uint32_t, 0, 5));
    expect(NUMBER(U64), VALUES(uint64_t, UINT64_MAX), NUMBER(I64), VALUES(int64_t, INT64_MAX));
    expect(NUMBER(F32), VALUES(float, -1.9F, 1.9F, 1e30F, -INFINITY, NAN), NUMBER(I16),
           VALUES(int16_t, -1, 1, INT16_MAX, INT16_MIN, 0));
}

static void floats_round(void **)
{
    expect(NUMBER(I32), VALUES(int32_t, -3, 0, 16777217), NUMBER(F32),
           VALUES(float, -3, 0, 16777216));
    expect(NUMBER(F64), VALUES(double, 0.1, -1e300, NAN), NUMBER(F32),
           VALUES(float, 0.1F, -INFINITY, NAN));
    expect(NUMBER(F32), VALUES(float, 1.5F, 65520), NUMBER(F16), VALUES(uint16_t, 0x3e00, 0x7c00));
    expect(NUMBER(F16), VALUES(uint16_t, 0x3e00, 1), NUMBER(F64), VALUES(double, 1.5, 0x1p-24));
}

static void strings_are_cut_or_padded(void **)
{
    const slab_type *three = PARSED(STRING(SLAB_NUL_PADDED, 3));
    expect(three, "abcdef", 6, PARSED(STRING(SLAB_NUL_PADDED, 2)), "abde", 4);
    expect(three, "abcdef", 6, PARSED(STRING(SLAB_NUL_TERMINATED, 2)), "a\0d\0", 4);
    expect(three, "abcdef", 6, PARSED(STRING(SLAB_SPACE_PADDED, 4)), "abc\0def\0", 8);
    expect(three, "a\0c", 3, PARSED(STRING(SLAB_NUL_PADDED, 4)), "a\0\0\0", 4);
}

static void members_and_labels_go_by_name(void **)
{
    expect(PARSED(COMPOUND(2, 3), MEMBER('a', 0), INTEGER(0, 1), MEMBER('b', 1), ARRAY(2, 2),
                  INTEGER(0, 1)),
           VALUES(uint8_t, 1, 2, 3),
           PARSED(COMPOUND(3, 8), MEMBER('b', 0), ARRAY(2, 4), INTEGER(0, 2), MEMBER('c', 4),
                  INTEGER(0, 2), MEMBER('a', 6), INTEGER(BIG, 2)),
           VALUES(uint16_t, 2, 3, 0, 1));
    expect(PARSED(ENUM(2, 1), INTEGER(0, 1), 'a', 0, 'b', 0, 1, 2), VALUES(uint8_t, 2, 1, 9),
           PARSED(ENUM(2, 1), INTEGER(0, 1), 'a', 0, 'b', 0, 7, 8), VALUES(uint8_t, 8, 7, 255));
}

enum { LABELS = 1000, RELABELLED = 20000 };

/* Label i has the value `first + step * i`. */
static const slab_type *numbered_enum(uint32_t first, uint32_t step)
{
    slab_chain message = {};
    put(&message, BYTES(ENUM(LABELS, 4), INTEGER(0, 4)));
    for (unsigned i = 0; i < LABELS; i++)
        slab_chain_printf(&message, "label %u%c", i, 0);
    for (uint32_t i = 0; i < LABELS; i++)
        slab_chain_write(&message, &(uint32_t){first + step * i}, sizeof(uint32_t));
    const slab_type *type = parse_datatype(cursor_over(&message), &arena).type;
    slab_chain_clear(&message);
    return type;
}

static void scattered_labels_are_not_confused(void **)
{
    enum { STEP = 1000003 };
    static uint32_t from[RELABELLED], to[RELABELLED];
    uint64_t seed = 5;
    for (size_t i = 0; i < RELABELLED; i++)
        from[i] = STEP * (uint32_t)test_below(&seed, LABELS + 50);
    h5_recast(numbered_enum(0, STEP), (const uint8_t *)from, RELABELLED, numbered_enum(7, 1),
              (uint8_t *)to);
    for (size_t i = 0; i < RELABELLED; i++)
        assert_int_equal(to[i], from[i] / STEP < LABELS ? 7 + from[i] / STEP : UINT32_MAX);
}

static void only_bin_forms_count(void **)
{
    assert_true(h5_types_alike(PARSED(INTEGER(BIG, 3)), NUMBER(U32)));
    assert_true(h5_types_alike(PARSED(COMPOUND(1, 9), MEMBER('a', 2), FLOAT32),
                               PARSED(COMPOUND(1, 4), MEMBER('a', 0), FLOAT32)));
}

static void unrelated_types_are_refused(void **)
{
    slab_error err;
    assert_fails(h5_recast_check(PARSED(STRING(0, 4)), NUMBER(I32), &err), SLAB_UNSUPPORTED,
                 "string values");
    assert_fails(h5_recast_check(PARSED(ARRAY(2, 8), FLOAT32), PARSED(ARRAY(3, 12), FLOAT32), &err),
                 SLAB_UNSUPPORTED, "array");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_saturate),
        cmocka_unit_test(floats_round),
        cmocka_unit_test(strings_are_cut_or_padded),
        cmocka_unit_test(members_and_labels_go_by_name),
        cmocka_unit_test(scattered_labels_are_not_confused),
        cmocka_unit_test(only_bin_forms_count),
        cmocka_unit_test(unrelated_types_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, clear_arena);
}
