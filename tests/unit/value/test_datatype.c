/* Datatype messages written by hand: old versions, damage, and plans for seeded compounds. */
#include "fixtures.h"

#include "base/checked.h"

static slab_arena arena;

static int clear_arena(void **)
{
    slab_arena_clear(&arena);
    return 0;
}

static void expect_refusal(slab_cursor message, slab_status kind, const char *words)
{
    slab_error err;
    h5_datatype datatype;
    assert_fails(h5_datatype_parse(&message, 8, &arena, &datatype, &err), kind, words);
}

static bool is_plain(slab_cursor message)
{
    return parse_datatype(message, &arena).plain;
}

static void types_in_bin_form_are_plain(void **)
{
    assert_true(is_plain(BYTES(FLOAT32)));
    assert_true(is_plain(BYTES(INTEGER(BIG, 1))));
    assert_true(is_plain(BYTES(STRING(SLAB_NUL_PADDED, 9))));
    assert_true(is_plain(BYTES(STRING(SLAB_NUL_TERMINATED, 1))));
    assert_true(is_plain(BYTES(COMPOUND(2, 9), MEMBER('a', 0), INTEGER(0, 1), MEMBER('b', 1),
                               ARRAY(2, 8), FLOAT32)));
}

static void other_types_are_not(void **)
{
    assert_false(is_plain(BYTES(INTEGER(BIG, 2))));
    assert_false(is_plain(BYTES(INTEGER(0, 3))));
    assert_false(is_plain(BYTES(STRING(SLAB_NUL_TERMINATED, 9))));
    assert_false(is_plain(BYTES(COMPOUND(1, 5), MEMBER('a', 0), FLOAT32)));
    assert_false(is_plain(BYTES(COMPOUND(2, 8), MEMBER('a', 4), FLOAT32, MEMBER('b', 0), FLOAT32)));
}

#define FIRST_VERSION_COMPOUND                                                                     \
    TYPE(1, SLAB_COMPOUND, 1, 13), 'a', 0, 0, 0, U32(0), U32(1), U32(2), U32(0), U32(0), U32(2),   \
        U32(3), U32(0), U32(0), INTEGER(BIG, 2)

static void first_version_members_have_dimensions(void **)
{
    h5_datatype datatype = parse_datatype(BYTES(FIRST_VERSION_COMPOUND), &arena);
    const slab_type *member = datatype.type->members[0].type;
    assert_int_equal(member->kind, SLAB_ARRAY);
    assert_memory_equal(member->dims, ((uint64_t[]){2, 3}), 2 * sizeof(uint64_t));
    uint16_t values[6];
    h5_convert_fixed(&datatype, (uint8_t[]){9, 0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 1, 0}, 1,
                     (uint8_t *)values);
    assert_memory_equal(values, ((uint16_t[]){1, 2, 3, 4, 5, 256}), sizeof values);
}

static void labels_are_in_bin_form(void **)
{
    slab_cursor message = BYTES(ENUM(1, 3), INTEGER(BIG | SIGNED, 3), 'a', 0, 0xff, 0xff, 0xfe);
    const slab_type *type = parse_datatype(message, &arena).type;
    assert_memory_equal(type->labels[0].value, &(int32_t){-2}, sizeof(int32_t));
    assert_false(type->boolean);
}

static void truncated_messages_are_refused(void **)
{
    slab_cursor messages[] = {
        BYTES(FIRST_VERSION_COMPOUND),
        BYTES(COMPOUND(2, 9), MEMBER('a', 0), ENUM(1, 1), INTEGER(0, 1), 'b', 0, 7, MEMBER('c', 1),
              ARRAY(2, 8), FLOAT32),
    };
    for (size_t i = 0; i < SLAB_COUNT_OF(messages); i++)
        for (size_t size = 0; size < messages[i].size; size++)
            expect_refusal(slab_cursor_over(messages[i].bytes, size, 0), SLAB_CORRUPT,
                           "datatype message");
}

static void impossible_types_are_refused(void **)
{
    const struct {
        slab_cursor message;
        const char *words;
    } cases[] = {
        {BYTES(TYPE(6, SLAB_STRING, 0, 1)), "unknown version"},
        {BYTES(TYPE(1, 12, 0, 1)), "unknown class"},
        {BYTES(STRING(0, 0)), "size of zero"},
        {BYTES(STRING(3, 1)), "string padding"},
        {BYTES(TYPE(1, SLAB_INTEGER, 0, 2), U16(1), U16(16)), "bits lie outside"},
        {BYTES(TYPE(1, SLAB_FLOAT, 0, 1), U16(0), U16(8), 4, 5, 0, 4, U32(1)), "bits lie outside"},
        {BYTES(COMPOUND(0, 4)), "without members"},
        {BYTES(COMPOUND(60000, 4), MEMBER('a', 0), FLOAT32), "more members"},
        {BYTES(COMPOUND(1, 4), MEMBER('a', 1), FLOAT32), "outside its compound"},
        {BYTES(COMPOUND(2, 8), MEMBER('a', 3), FLOAT32, MEMBER('b', 0), FLOAT32), "overlap"},
        {BYTES(COMPOUND(2, 8), MEMBER('a', 0), FLOAT32, MEMBER('a', 4), FLOAT32), "one name"},
        {BYTES(ARRAY(0, 4), FLOAT32), "impossible size"},
        {BYTES(ARRAY(0x40000001, 4), FLOAT32), "impossible size"},
        {BYTES(ARRAY(2, 4), FLOAT32), "wrong size"},
        {BYTES(ENUM(0, 4), FLOAT32), "no integer"},
        {BYTES(TYPE(1, SLAB_SEQUENCE, 0, 15), FLOAT32), "wrong size"},
        {BYTES(TYPE(1, SLAB_REFERENCE, 1, 8)), "wrong size"},
        {BYTES(TYPE(5, SLAB_COMPLEX, 1, 4), FLOAT32), "not two floats"},
    };
    for (size_t i = 0; i < SLAB_COUNT_OF(cases); i++)
        expect_refusal(cases[i].message, SLAB_CORRUPT, cases[i].words);
    expect_refusal(BYTES(TYPE(5, SLAB_COMPLEX, 3, 8), FLOAT32), SLAB_UNSUPPORTED, "rectangular");
}

static void nesting_is_bounded(void **)
{
    slab_chain message = {};
    for (int depth = 0; depth < SLAB_MAX_TYPE_DEPTH; depth++)
        put(&message, BYTES(ARRAY(1, 4)));
    put(&message, BYTES(FLOAT32));
    slab_cursor shallower = cursor_over(&message);
    expect_refusal(shallower, SLAB_UNSUPPORTED, "nested more than 32 deep");
    slab_cursor_take(&shallower, BYTES(ARRAY(1, 4)).size);
    assert_true(is_plain(shallower));
    slab_chain_clear(&message);
}

enum { MEMBERS = 12, STORED_SIZE = 4000, ROWS = 21 };

/* A compound of integer arrays in either order, some after a gap. Returns the size of its bin form,
 * and gives the stored byte that each of its bytes comes from. */
static size_t put_seeded_compound(slab_chain *message, uint64_t *seed, size_t *origins)
{
    size_t stored = 0, packed = 0;
    put(message, BYTES(COMPOUND(MEMBERS, STORED_SIZE)));
    for (int member = 0; member < MEMBERS; member++) {
        size_t size = (size_t)1 << test_below(seed, 4);
        size_t count = 1 + test_below(seed, test_below(seed, 2) ? 3 : 40);
        bool big = test_below(seed, 2);
        stored += test_below(seed, 2) * 3;
        put(message,
            BYTES('a' + member, 0, U16(stored), ARRAY(count, count * size), INTEGER(big, size)));
        for (size_t i = 0; i < count * size; i++)
            origins[packed++] = stored + (big ? i ^ (size - 1) : i);
        stored += count * size;
    }
    return packed;
}

static void seeded_compounds_convert_byte_for_byte(void **)
{
    static uint8_t stored[ROWS * STORED_SIZE], got[ROWS * STORED_SIZE];
    uint64_t seed = 4;
    for (size_t i = 0; i < sizeof stored; i++)
        stored[i] = (uint8_t)test_random(&seed);
    for (int round = 0; round < 100; round++) {
        slab_chain message = {};
        size_t origins[STORED_SIZE], size = put_seeded_compound(&message, &seed, origins);
        h5_datatype datatype = parse_datatype(cursor_over(&message), &arena);
        assert_int_equal(datatype.type->size, size);
        h5_convert_fixed(&datatype, stored, ROWS, got);
        for (size_t i = 0; i < ROWS * size; i++)
            assert_int_equal(got[i], stored[i / size * STORED_SIZE + origins[i % size]]);
        slab_chain_clear(&message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_in_bin_form_are_plain),
        cmocka_unit_test(other_types_are_not),
        cmocka_unit_test(first_version_members_have_dimensions),
        cmocka_unit_test(labels_are_in_bin_form),
        cmocka_unit_test(truncated_messages_are_refused),
        cmocka_unit_test(impossible_types_are_refused),
        cmocka_unit_test(nesting_is_bounded),
        cmocka_unit_test(seeded_compounds_convert_byte_for_byte),
    };
    return cmocka_run_group_tests(tests, NULL, clear_arena);
}
