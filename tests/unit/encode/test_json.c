#include "harness.h"

#include "encode/json_value.h"
#include "slab/json.h"

#include <math.h>
#include <stdlib.h>

static void expect_written(slab_chain *out, const char *expected)
{
    assert_string_equal(test_text(out), expected);
    slab_chain_clear(out);
}

static trial json_of(const slab_type *type, slab_shape shape, const void *values)
{
    return (trial){
        .query = {.format = "json"}, .info = {.type = type, .shape = shape}, .values = values};
}

static void strings_are_always_valid(void **)
{
    const struct {
        const char *stored, *plain, *ascii;
    } cases[] = {
        {"", "", ""},
        {"\"\\\n\x01\x7f", "\\\"\\\\\\n\\u0001\\u007f", "\\\"\\\\\\n\\u0001\\u007f"},
        {"é€😀", "é€😀", "\\u00e9\\u20ac\\ud83d\\ude00"},
        {"\xb0", "°", "\\u00b0"},
        {"\xe2\xb0", "â°", "\\u00e2\\u00b0"},                         /* cut short */
        {"\xc0\xaf", "À¯", "\\u00c0\\u00af"},                         /* overlong */
        {"\xed\xb0\xb0", "í°°", "\\u00ed\\u00b0\\u00b0"},             /* a surrogate */
        {"\xf4\xb0\xb0\xb0", "ô°°°", "\\u00f4\\u00b0\\u00b0\\u00b0"}, /* past U+10FFFF */
    };
    /* At every place in a vector, and across the border of two segments. */
    for (int lead = 0; lead < 1040; lead += lead == 40 ? 970 : 1) {
        for (size_t i = 0; i < 2 * SLAB_COUNT_OF(cases); i++) {
            slab_chain stored = {}, expected = {}, out = {};
            slab_chain_printf(&stored, "%*s%s", lead, "", cases[i / 2].stored);
            slab_chain_printf(&expected, "\"%*s%s\"", lead, "",
                              i % 2 ? cases[i / 2].ascii : cases[i / 2].plain);
            slab_json_bytes(&out, slab_chain_flatten(&stored), stored.length,
                            i % 2 ? SLAB_JSON_ASCII : SLAB_JSON_PLAIN);
            expect_written(&out, test_text(&expected));
            slab_chain_clear(&stored);
            slab_chain_clear(&expected);
        }
    }
}

static void padded_strings_are_escaped_at_any_place(void **)
{
    enum { WIDEST = 40 };
    for (int width = 1; width <= WIDEST; width++) {
        slab_type type = {.kind = SLAB_STRING, .size = (size_t)width};
        for (int length = 0; length <= width; length++) {
            for (int quote = 0; quote <= length; quote++) {
                char stored[WIDEST] = {};
                for (int i = 0; i < length; i++)
                    stored[i] = (char)(i == quote ? '"' : '0' + i);
                slab_chain expected = {}, out = {};
                slab_chain_printf(&expected, "\"%.*s%s%.*s\"", quote, stored,
                                  quote < length ? "\\" : "", length - quote, stored + quote);
                uint8_t *exact = memcpy(malloc(type.size), stored, type.size);
                slab_json_values(&out, &type, NULL, exact, SLAB_JSON_PLAIN);
                free(exact);
                expect_written(&out, test_text(&expected));
                slab_chain_clear(&expected);
            }
        }
    }
}

static void documents_are_written_in_pieces(void **)
{
    slab_chain out = {};
    bool first = true;
    slab_json_key(&out, "a", &first);
    slab_json_dims(&out, (uint64_t[]){0, SLAB_UNLIMITED, UINT64_MAX - 1}, 3);
    slab_json_key(&out, "b", &first);
    slab_json_string(&out, NULL);
    slab_json_key(&out, "c", &first);
    slab_json_double(&out, -0.0);
    expect_written(&out, "\"a\":[0,null,18446744073709551614],\"b\":null,\"c\":-0.0");
}

static void nest(slab_chain *out, const uint64_t *dims, unsigned rank, const int32_t **next)
{
    if (rank == 0) {
        slab_chain_printf(out, "%d", *(*next)++);
        return;
    }
    slab_chain_text(out, "[");
    for (uint64_t i = 0; i < dims[0]; i++) {
        slab_chain_text(out, i ? "," : "");
        nest(out, dims + 1, rank - 1, next);
    }
    slab_chain_text(out, "]");
}

static void any_shape_nests(void **)
{
    uint64_t seed = 1;
    int32_t values[1296];
    for (size_t i = 0; i < SLAB_COUNT_OF(values); i++)
        values[i] = (int32_t)test_random(&seed) >> i % 32;
    for (int round = 0; round < 300; round++) {
        slab_shape shape = {.rank = (unsigned)test_below(&seed, 5)};
        for (unsigned axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = test_below(&seed, 7);
        slab_chain expected = {}, out = {};
        nest(&expected, shape.dims, shape.rank, &(const int32_t *){values});
        trial run = json_of(NUMBER(I32), shape, values);
        expect_text(&run, test_text(&expected));
        slab_json_values(&out, NUMBER(I32), &shape, (const uint8_t *)values, SLAB_JSON_PLAIN);
        expect_written(&out, test_text(&expected));
        slab_chain_clear(&expected);
    }
}

static void emptiness_is_bounded(void **)
{
    slab_error err;
    trial run = json_of(NUMBER(F64), (slab_shape){.null = true}, NULL);
    expect_text(&run, "null");
    run.info.shape = SHAPE(0, 1000000000000);
    expect_text(&run, "[]");
    run.info.shape = SHAPE(1000000000000, 0);
    assert_fails(run_trial(&run, &err), SLAB_LIMIT, "empty arrays");
    slab_json_values(&run.out, NUMBER(F64), &run.info.shape, NULL, SLAB_JSON_PLAIN);
    expect_written(&run.out, "[]");
}

static void a_filtered_reply_ends_early(void **)
{
    trial run = json_of(NUMBER(U8), SHAPE(100), "\1\2\3\4\5");
    run.info.filtered = true;
    expect_text(&run, "[]");
    run.kept = 5;
    expect_text(&run, "[1,2,3,4,5]");
}

static void flattening_opens_array_types(void **)
{
    slab_type pair = array_of(NUMBER(U8), 1, (uint64_t[]){2});
    slab_type grid = array_of(&pair, 2, (uint64_t[]){1, 2});
    trial run = json_of(&grid, SHAPE(2), "\1\2\3\4\5\6\7\0");
    expect_text(&run, "[[[[1,2],[3,4]]],[[[5,6],[7,0]]]]");
    run.query.flatten = true;
    expect_text(&run, "[1,2,3,4,5,6,7,0]");
    run.info.shape = (slab_shape){};
    expect_text(&run, "[1,2,3,4]");
}

static void numbers_follow_the_style(void **)
{
    trial run = json_of(NUMBER(I64), SHAPE(2, 2), (int64_t[]){INT64_MIN, 0, 1, INT64_MAX});
    run.query.int64 = "string";
    expect_text(&run, "[[\"-9223372036854775808\",\"0\"],[\"1\",\"9223372036854775807\"]]");
    run.info.type = NUMBER(I32);
    expect_text(&run, "[[0,-2147483648],[0,0]]");
    run = json_of(NUMBER(F32), SHAPE(4), (float[]){0.1F, NAN, INFINITY, -INFINITY});
    expect_text(&run, "[0.1,null,\"Infinity\",\"-Infinity\"]");
    run.query.h5grove = true;
    expect_text(&run, "[0.1,null,null,null]");
}

static void every_class_has_a_form(void **)
{
    slab_type text = {.kind = SLAB_STRING, .size = 12}, opaque = {.kind = SLAB_OPAQUE, .size = 4};
    slab_type reference = {.kind = SLAB_REFERENCE},
              grid = array_of(&boolean, 2, (uint64_t[]){2, 1});
    slab_type words = {.kind = SLAB_SEQUENCE, .base = &variable_string};
    slab_type pair =
        compound_of((slab_member[]){{"r", NUMBER(F32), 0, 0}, {"i", NUMBER(F32), 4, 4}}, 2);
    const slab_member members[] = {
        {.name = "t\xb0", .type = &text}, {.name = "o", .type = &opaque},
        {.name = "g", .type = &grid},     {.name = "z", .type = &pair},
        {.name = "w", .type = &words},    {.name = "a name of some length", .type = &reference}};
    slab_type row = compound_of(members, SLAB_COUNT_OF(members));
    slab_chain values = {};
    slab_chain_write(&values,
                     "a\0b\0\0\0\0\0\0\0\0\0"
                     "abcd"
                     "\1\0",
                     18);
    slab_chain_write(&values, (float[]){0.1F, -2}, 8);
    put_counted(&values, "\1\0\0\0x\0\0\0\0", 9);
    put_counted(&values, "\"/a\"", 4);
    trial run = json_of(&row, SHAPE(1), slab_chain_flatten(&values));
    expect_text(&run, "[{\"t°\":\"a\\u0000b\",\"o\":\"YWJjZA==\",\"g\":[[true],[false]],"
                      "\"z\":[0.1,-2.0],\"w\":[\"x\",\"\"],\"a name of some length\":\"/a\"}]");
    run.query.h5grove = true;
    expect_text(&run, "[[\"a\\u0000b\",\"abcd\",[[true],[false]],[0.10000000149011612,-2.0],"
                      "[\"x\",\"\"],\"<HDF5 object reference>\"]]");
    slab_chain_clear(&values);
}

static void records_are_base64(void **)
{
    slab_chain values = {};
    for (size_t size = 0; size <= 4; size++)
        put_counted(&values, "\xfb\xff\xfe\x01", size);
    slab_type record = {.kind = SLAB_OPAQUE};
    trial run = json_of(&record, SHAPE(5), slab_chain_flatten(&values));
    expect_text(&run, "[\"\",\"+w==\",\"+/8=\",\"+//+\",\"+//+AQ==\"]");
    slab_chain_clear(&values);
}

static void threads_change_nothing(void **)
{
    slab_error err;
    slab_pool *pool;
    assert_ok(slab_pool_new(3, 0, &pool, &err));
    uint64_t seed = 2;
    slab_chain values = {};
    for (int i = 0; i < 101 * 997; i++)
        put_counted(&values, "some \"text\", more text", test_below(&seed, 23));
    const slab_type *types[] = {&variable_string, NUMBER(F64)};
    for (size_t i = 0; i < 2 * SLAB_COUNT_OF(types); i++) {
        trial serial = json_of(types[i / 2], SHAPE(101, 997), slab_chain_flatten(&values));
        serial.query.format = i % 2 ? "csv" : "json";
        trial parallel = serial;
        parallel.pool = pool;
        parallel.batch = 60000;
        assert_ok(run_trial(&serial, &err));
        assert_ok(run_trial(&parallel, &err));
        expect_written(&parallel.out, test_text(&serial.out));
        slab_chain_clear(&serial.out);
    }
    slab_chain_clear(&values);
    slab_pool_free(pool);
}

/* One row at a time is never taken by columns. There are more of them than are printed ahead. */
static void tables_are_the_same_by_columns(void **)
{
    enum { ROWS = 150, MEMBERS = 300 };
    slab_error err;
    uint64_t seed = 3;
    slab_member members[MEMBERS];
    for (size_t i = 0; i < MEMBERS; i++)
        members[i] =
            (slab_member){.name = i % 2 ? "m" : "a rather long member name",
                          .type = i % 12 == 5 ? &variable_string : slab_number_type(1 + i % 11)};
    slab_chain values = {};
    for (size_t i = 0; i < ROWS * MEMBERS; i++) {
        const slab_type *type = members[i % MEMBERS].type;
        if (type == &variable_string)
            put_counted(&values, "text", test_below(&seed, 5));
        else
            slab_chain_write(&values, &(uint64_t){test_random(&seed)}, type->size);
    }
    slab_type row = compound_of(members, MEMBERS);
    for (int i = 0; i < 4; i++) {
        trial whole =
            json_of(&row, i / 2 ? SHAPE(ROWS) : SHAPE(2, ROWS / 2), slab_chain_flatten(&values));
        whole.query.format = i % 2 ? "csv" : "json";
        trial singly = whole;
        singly.batch = 1;
        assert_ok(run_trial(&whole, &err));
        assert_ok(run_trial(&singly, &err));
        expect_written(&whole.out, test_text(&singly.out));
        slab_chain_clear(&singly.out);
    }
    slab_chain_clear(&values);
}

static void nested_members_keep_their_brackets(void **)
{
    slab_type square = array_of(NUMBER(U8), 2, (uint64_t[]){2, 2});
    slab_member inner[] = {{.name = "on", .type = &boolean}, {.name = "m", .type = &square}};
    slab_type pose = compound_of(inner, 2);
    slab_member outer[] = {{.name = "a", .type = &pose}, {.name = "b", .type = &pose}};
    slab_type row = compound_of(outer, 2);
    uint8_t values[5][10];
    slab_chain expected = {};
    for (uint8_t i = 0; i < 5; i++) {
        memcpy(values[i], (uint8_t[]){1, i, 2, 3, 4, 0, 5, 6, 7, i}, 10);
        slab_chain_printf(&expected,
                          "%c{\"a\":{\"on\":true,\"m\":[[%d,2],[3,4]]},"
                          "\"b\":{\"on\":false,\"m\":[[5,6],[7,%d]]}}",
                          i ? ',' : '[', i, i);
    }
    slab_chain_text(&expected, "]");
    trial run = json_of(&row, SHAPE(5), values);
    expect_text(&run, test_text(&expected));
    slab_chain_clear(&expected);
}

static void a_vast_type_is_not_laid_out_flat(void **)
{
    enum { MEMBERS = 600 };
    slab_type pair = array_of(NUMBER(U8), 1, (uint64_t[]){2});
    slab_member members[MEMBERS];
    slab_chain expected = {};
    slab_chain_text(&expected, "[{\"all\":");
    for (size_t i = 0; i < MEMBERS; i++) {
        members[i] = (slab_member){.name = "m", .type = &pair};
        slab_chain_text(&expected, i ? ",\"m\":[0,0]" : "{\"m\":[0,0]");
    }
    slab_chain_text(&expected, "}}]");
    slab_type inner = compound_of(members, MEMBERS);
    slab_member all = {.name = "all", .type = &inner};
    slab_type row = compound_of(&all, 1);
    trial run = json_of(&row, SHAPE(1), (uint8_t[2 * MEMBERS]){});
    expect_text(&run, test_text(&expected));
    slab_chain_clear(&expected);

    slab_arena arena = {};
    slab_text_plan plan;
    assert_true(slab_json_prepare(&plan, &row, SLAB_JSON_PLAIN, &arena));
    assert_ptr_equal(plan.parts[0].type, &inner);
    slab_arena_clear(&arena);
}

static void expect_dtype(const slab_type *type, const char *expected)
{
    slab_chain out = {};
    slab_json_dtype(&out, type);
    expect_written(&out, expected);
}

static void dtypes_are_numpys(void **)
{
    slab_type grid = array_of(NUMBER(F32), 2, (uint64_t[]){2, 3});
    slab_type row = compound_of(
        (slab_member[]){{.name = "é", .type = &grid}, {.name = "s", .type = &variable_string}}, 2);
    expect_dtype(NUMBER(U8), "\"|u1\"");
    expect_dtype(NUMBER(F16), "\"<f2\"");
    expect_dtype(&boolean, "\"|b1\"");
    expect_dtype(&(slab_type){.kind = SLAB_STRING, .size = 10}, "\"|S10\"");
    expect_dtype(&(slab_type){.kind = SLAB_OPAQUE, .size = 3}, "\"|V3\"");
    expect_dtype(&(slab_type){.kind = SLAB_COMPLEX, .size = 16, .base = NUMBER(F64)}, "\"<c16\"");
    expect_dtype(&(slab_type){.kind = SLAB_COMPLEX, .size = 4, .base = NUMBER(F16)},
                 "[[\"r\",\"<f2\"],[\"i\",\"<f2\"]]");
    expect_dtype(&grid, "\"(2,3)<f4\"");
    expect_dtype(&row, "[[\"\\u00e9\",\"<f4\",[2,3]],[\"s\",\"|O\"]]");
}

static void stored_types_are_described(void **)
{
    slab_type odd = {
        .kind = SLAB_INTEGER,
        .size = 2,
        .number = SLAB_I16,
        .stored = {.size = 3, .order = SLAB_BIG_ENDIAN, .is_signed = true, .precision = 12}};
    slab_type colour = {.kind = SLAB_ENUM,
                        .size = 2,
                        .number = SLAB_I16,
                        .base = &odd,
                        .count = 1,
                        .labels = &(slab_label){"RED", (const uint8_t *)"\xff\xff"},
                        .stored = {.size = 3}};
    slab_type row =
        compound_of(&(slab_member){.name = "c", .type = &colour, .stored_offset = 5}, 1);
    row.stored.size = 8;
    slab_chain out = {};
    slab_json_type(&out, &row);
    expect_written(
        &out,
        "{\"class\":\"compound\",\"size\":8,\"members\":[{\"name\":\"c\",\"offset\":5,\"type\":"
        "{\"class\":\"enum\",\"size\":3,\"order\":\"big\",\"names\":{\"RED\":-1},\"base\":"
        "{\"class\":\"integer\",\"size\":3,\"order\":\"big\",\"signed\":true,"
        "\"precision\":12,\"bit_offset\":0}}}]}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_are_always_valid),
        cmocka_unit_test(padded_strings_are_escaped_at_any_place),
        cmocka_unit_test(documents_are_written_in_pieces),
        cmocka_unit_test(any_shape_nests),
        cmocka_unit_test(emptiness_is_bounded),
        cmocka_unit_test(a_filtered_reply_ends_early),
        cmocka_unit_test(flattening_opens_array_types),
        cmocka_unit_test(numbers_follow_the_style),
        cmocka_unit_test(every_class_has_a_form),
        cmocka_unit_test(records_are_base64),
        cmocka_unit_test(threads_change_nothing),
        cmocka_unit_test(tables_are_the_same_by_columns),
        cmocka_unit_test(a_vast_type_is_not_laid_out_flat),
        cmocka_unit_test(nested_members_keep_their_brackets),
        cmocka_unit_test(dtypes_are_numpys),
        cmocka_unit_test(stored_types_are_described),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
