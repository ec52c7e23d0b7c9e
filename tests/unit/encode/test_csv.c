#include "harness.h"

#include <math.h>

static trial csv_of(const slab_type *type, slab_shape shape, const void *values)
{
    return (trial){
        .query = {.format = "csv"}, .info = {.type = type, .shape = shape}, .values = values};
}

static void numbers_fill_rows(void **)
{
    const float values[] = {0.1F, -2, NAN, INFINITY, -INFINITY, 1e20F};
    trial run = csv_of(NUMBER(F32), SHAPE(2, 3), values);
    expect_text(&run, "0.1,-2.0,NaN\r\nInfinity,-Infinity,1e20\r\n");
    run.info.shape = SHAPE(2);
    expect_text(&run, "0.1\r\n-2.0\r\n");
    run.info.shape = (slab_shape){};
    expect_text(&run, "0.1\r\n");
    run.info.shape = SHAPE(1000000000000, 0);
    expect_text(&run, "");
    run.info.shape = SHAPE(1, 5);
    run.query.h5grove = true;
    expect_text(&run, "0.10000000149011612,-2.0,nan,inf,-inf\n");
}

static void text_is_quoted_and_disarmed(void **)
{
    const char *texts[] = {"plain",      "",     " ",    "a,b", "say \"x\"",
                           "two\nlines", "\xb0", "=1+1", "-1",  "\rx"};
    slab_chain values = {};
    for (size_t i = 0; i < SLAB_COUNT_OF(texts); i++)
        put_counted(&values, texts[i], strlen(texts[i]));
    trial run =
        csv_of(&variable_string, SHAPE(1, SLAB_COUNT_OF(texts)), slab_chain_flatten(&values));
    expect_text(&run, "plain,, ,\"a,b\",\"say \"\"x\"\"\",\"two\nlines\",°,'=1+1,'-1,\"'\rx\"\r\n");
    run.query.escape = "none";
    expect_text(&run, "plain,, ,\"a,b\",\"say \"\"x\"\"\",\"two\nlines\",°,=1+1,-1,\"\rx\"\r\n");
    run.info.shape = SHAPE(3);
    expect_text(&run, "plain\r\n\"\"\r\n\" \"\r\n");
    slab_chain_clear(&values);
}

static void parts_become_columns(void **)
{
    slab_type pair = array_of(NUMBER(I8), 1, (uint64_t[]){2});
    slab_type wave = {.kind = SLAB_COMPLEX, .size = 4, .base = NUMBER(F16)};
    slab_type list = {.kind = SLAB_SEQUENCE, .base = NUMBER(U8)},
              reference = {.kind = SLAB_REFERENCE};
    slab_type inner = compound_of(
        (slab_member[]){{.name = "x,y", .type = &pair}, {.name = "z", .type = &wave}}, 2);
    const slab_member members[] = {{.name = "=ok", .type = &boolean},
                                   {.name = "at", .type = &inner},
                                   {.name = "list", .type = &list},
                                   {.name = "to", .type = &reference}};
    slab_type row = compound_of(members, SLAB_COUNT_OF(members));
    trial run = csv_of(&row, SHAPE(1), "\1\xff\2\0\x3c\0\xc0\2\0\0\0\7\6\4\0\0\0\"/a\"");
    expect_text(&run, "'=ok,\"at.x,y.0\",\"at.x,y.1\",at.z.r,at.z.i,list,to\r\n"
                      "true,-1,2,1.0,-2.0,\"[7,6]\",/a\r\n");
    run = csv_of(&wave, SHAPE(1, 2), "\0\x3c\0\0\0\0\0\x3c");
    expect_text(&run, "0.r,0.i,1.r,1.i\r\n1.0,0.0,0.0,1.0\r\n");
    run.info.shape = SHAPE(0);
    expect_text(&run, "r,i\r\n");
}

static void what_does_not_fit_is_refused(void **)
{
    slab_error err;
    trial run = csv_of(NUMBER(U8), SHAPE(1, 1, 1), "");
    assert_fails(run_trial(&run, &err), SLAB_UNACCEPTABLE, "select=");
    run.query.escape = "all";
    assert_fails(run_trial(&run, &err), SLAB_INVALID, "none");
    char name[1000] = {};
    memset(name, 'n', sizeof name - 1);
    slab_type row = compound_of(&(slab_member){.name = name, .type = NUMBER(U8)}, 1);
    run = csv_of(&row, SHAPE(0, 1000000000000), NULL);
    assert_fails(run_trial(&run, &err), SLAB_LIMIT, "header row");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_fill_rows),
        cmocka_unit_test(text_is_quoted_and_disarmed),
        cmocka_unit_test(parts_become_columns),
        cmocka_unit_test(what_does_not_fit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
