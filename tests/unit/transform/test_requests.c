/* Transforms and reductions on real files: their replies, and what they refuse. */
#include "support.h"

#include <stdio.h>

#define QUERY(...) ((slab_query){__VA_ARGS__})

static slab_catalog *catalog;
static slab_chain reply;

static int open_catalog(void **)
{
    slab_error err;
    return slab_catalog_open(FIXTURES "/transform", NULL, &catalog, &err);
}

static int close_catalog(void **)
{
    slab_chain_clear(&reply);
    slab_catalog_close(catalog);
    return 0;
}

static slab_status ask(const char *dataset, slab_query query, slab_error *err)
{
    char path[64];
    snprintf(path, sizeof path, "dashboards.h5/%s", dataset);
    return test_query(catalog, path, &query, &reply, err);
}

/* The JSON reply, with single quotes for double ones and no line ending. */
static const char *json(const char *dataset, slab_query query)
{
    static char text[1000];
    slab_error err;
    query.format = "json";
    assert_ok(ask(dataset, query, &err));
    snprintf(text, sizeof text, "%s", test_text(&reply));
    for (char *quote = text; (quote = strchr(quote, '"'));)
        *quote = '\'';
    text[strcspn(text, "\n")] = '\0';
    return text;
}

static void fields_pick_and_order_members(void **)
{
    assert_string_equal(json("trades", QUERY(.rows = "0", .fields = "price,note,t")),
                        "{'price':0.1,'note':'','t':9007199254740992}");
    assert_string_equal(
        json("trades", QUERY(.rows = "2:", .fields = "pos.label,pos,depth")),
        "[{'pos.label':'south','pos':{'x':3.5,'label':'south','y':-3},'depth':[5,6]},"
        "{'pos.label':'east','pos':{'x':4.5,'label':'east','y':-4},'depth':[7,8]}]");
    assert_string_equal(json("trades", QUERY(.rows = "3", .fields = "pos.y,a<b,c,pos.x")),
                        "{'pos.y':13,'a<b,c':7,'pos.x':4.5}");
}

static void dtype_casts_the_numbers_of_any_element(void **)
{
    slab_error err;
    assert_ok(
        ask("trades", QUERY(.rows = "1", .fields = "depth,symbol,side", .dtype = "f4"), &err));
    assert_int_equal(reply.length, 16);
    assert_memory_equal(test_text(&reply),
                        "\0\0\x40\x40\0\0\x80\x40"
                        "AAAB\0\0\x80\xbf",
                        16);
    assert_contains(json("trades", QUERY(.rows = "3", .dtype = "f8")),
                    "'note':'last','price':250.5,");
    assert_ok(ask("complex", QUERY(.dtype = "f4"), &err));
    assert_memory_equal(test_text(&reply), ((const float[]){1, 2, 3, -4}), 16);
}

/* The rows of `trades` that pass, as digits. */
static const char *passing(const char *test)
{
    static char digits[5];
    slab_error err;
    assert_ok(ask("trades", QUERY(.where = {test}, .fields = "pos.y"), &err));
    assert_in_range(reply.length, 0, 4);
    memcpy(digits, test_text(&reply), reply.length + 1);
    for (char *digit = digits; *digit; digit++)
        *digit = (char)(*digit - 10 + '0');
    return digits;
}

static void where_compares_in_the_members_own_type(void **)
{
    static const char *const cases[][2] = {
        {"t=9007199254740993", "1"},
        {"a<b,c>18446744073709551614", "0"},
        {"price=0.1", "0"},
        {"price>0.1", "13"},
        {"price!=100", "023"},
        {"price<1e39", "013"},
        {"price=nan", ""},
        {"symbol=AAA", "03"},
        {"symbol>AAA", "12"},
        {"symbol=AAABB", ""},
        {"note=", "0"},
        {"note=a=b", "1"},
        {"note=été", "2"},
        {"pos.label<=north", "013"},
        {"side=SELL", "1"},
        {"side=1", "03"},
        {"side>=HOLD", "023"},
        {"open=true", "02"},
        {"open=0", "13"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(passing(cases[i][0]), cases[i][1]);
}

static void reductions_take_any_source_and_shape(void **)
{
    assert_contains(
        json("trades", QUERY(.reduce = "stats", .fields = "price", .where = {"side<1"})),
        "'count':1,'missing':1,");
    assert_string_equal(json("trades", QUERY(.reduce = "max", .every = "2", .fields = "pos.x",
                                             .where = {"side>=0"})),
                        "[3.5,4.5]");
    assert_string_equal(
        json("trades", QUERY(.reduce = "max", .to = "2", .fields = "t", .where = {"t<0"})), "[]");
    assert_string_equal(json("virtual", QUERY(.rows = "990:", .reduce = "mean", .to = "2")),
                        "[994.5,null]");
    assert_contains(json("sparse", QUERY(.reduce = "stats")), "'count':25000000000,'missing':0,");
    assert_contains(json("sparse", QUERY(.reduce = "stats")), "'mean':1.000000001,");
    assert_contains(json("half", QUERY(.reduce = "stats")), "'count':3,'missing':1,");
    assert_contains(json("scalar", QUERY(.reduce = "stats")), "'count':1,'missing':0,'min':2.5,");
    assert_string_equal(json("null", QUERY(.reduce = "stats")),
                        "{'count':0,'missing':0,'min':null,'max':null,'mean':null,'std':null}");
    assert_string_equal(json("empty", QUERY(.reduce = "mean", .to = "5")), "[]");
}

static void h5grove_has_its_own_dialect(void **)
{
    slab_error err;
    assert_string_equal(
        json("image", QUERY(.reduce = "stats", .h5grove = true)),
        "{'strict_positive_min':1,'positive_min':0,'min':0,'max':3071,'mean':1535,'std':886}");
    assert_ok(ask("image", QUERY(.rows = "1", .reduce = "stats", .h5grove = true), &err));
    assert_contains(test_text(&reply), "\"max\":127,");
    assert_contains(json("half", QUERY(.rows = "1:3", .reduce = "stats", .h5grove = true)),
                    "{'strict_positive_min':null,'positive_min':null,'min':-2");
    assert_ok(ask("half", QUERY(.rows = "1", .dtype = "safe", .h5grove = true), &err));
    assert_memory_equal(test_text(&reply), &(const float){-2}, 4);
    assert_ok(ask("image", QUERY(.select = "4,2", .dtype = "safe", .h5grove = true), &err));
    assert_string_equal(test_text(&reply), "\2\1");
    assert_ok(ask("image", QUERY(.select = "4,2", .h5grove = true), &err));
    assert_string_equal(test_text(&reply), "\1\2");
}

static void bad_requests_say_what_to_ask_instead(void **)
{
    static const struct {
        const char *dataset, *words;
        slab_query query;
    } cases[] = {
        {"trades", "choose from t, symbol", {.fields = "t,cost"}},
        {"trades", "choose from x, label, y", {.fields = "pos.z"}},
        {"trades", "no member ''", {.fields = "t,"}},
        {"trades", "twice", {.fields = "t,price,t"}},
        {"trades", "no member 'cost'", {.where = {"cost>1"}}},
        {"trades", "no operator", {.where = {"price"}}},
        {"trades", "give a number", {.where = {"price==1"}}},
        {"trades", "give a number", {.where = {"t>"}}},
        {"trades", "true or false", {.where = {"open=maybe"}}},
        {"trades", "outer.inner", {.where = {"pos=1"}}},
        {"trades", "one axis", {.rows = "1", .where = {"t>1"}}},
        {"trades", "fields=NAME", {.reduce = "stats"}},
        {"trades", "fields=NAME", {.reduce = "stats", .fields = "t,price"}},
        {"trades", "fields=NAME", {.reduce = "stats", .fields = "symbol"}},
        {"words", "needs numbers", {.reduce = "stats"}},
        {"words", "dtype is for numbers", {.dtype = "f4"}},
        {"words", "non-numeric", {.dtype = "safe", .h5grove = true}},
        {"ragged", "cannot reach", {.decode = "cf"}},
        {"ramp", "for compounds", {.fields = "t"}},
        {"ramp", "for compounds", {.where = {"t>1"}}},
        {"ramp", "f4 or f8", {.dtype = "i4"}},
        {"ramp", "use cf", {.decode = "yes"}},
        {"ramp", "minmax", {.reduce = "median"}},
        {"ramp", "to=BINS", {.reduce = "mean"}},
        {"ramp", "either", {.reduce = "mean", .to = "2", .every = "2"}},
        {"ramp", "positive", {.reduce = "mean", .to = "0"}},
        {"ramp", "positive", {.reduce = "mean", .every = "1.5"}},
        {"ramp", "more axes", {.reduce = "mean", .to = "2,2"}},
        {"scalar", "more axes", {.reduce = "mean", .to = "1"}},
        {"ramp", "needs reduce=mean", {.to = "2"}},
        {"ramp", "needs reduce=mean", {.reduce = "stats", .every = "2"}},
        {"ramp", "needs reduce=histogram", {.bins = "2"}},
        {"ramp", "needs reduce=histogram", {.reduce = "min", .to = "2", .bins = "2"}},
        {"ramp", "range", {.reduce = "stats", .range = "0:1"}},
        {"ramp", "range", {.reduce = "min", .to = "2", .range = "0:1"}},
        {"ramp", "colormap", {.reduce = "stats", .colormap = "gray"}},
        {"ramp", "float64", {.reduce = "stats", .dtype = "f4"}},
        {"ramp", "from 1", {.reduce = "histogram", .bins = "0"}},
        {"ramp", "fewer bins", {.reduce = "histogram", .range = "1e20:1e20"}},
    };
    slab_error err;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(ask(cases[i].dataset, cases[i].query, &err), SLAB_INVALID, cases[i].words);
    assert_fails(ask("ramp", QUERY(.reduce = "stats", .format = "npy"), &err), SLAB_UNACCEPTABLE,
                 "JSON");
    assert_fails(ask("ramp", QUERY(.reduce = "histogram", .bins = "100001"), &err), SLAB_LIMIT,
                 "100000");
    assert_fails(ask("sparse", QUERY(.reduce = "mean", .to = "1000"), &err), SLAB_LIMIT,
                 "fewer bins");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_pick_and_order_members),
        cmocka_unit_test(dtype_casts_the_numbers_of_any_element),
        cmocka_unit_test(where_compares_in_the_members_own_type),
        cmocka_unit_test(reductions_take_any_source_and_shape),
        cmocka_unit_test(h5grove_has_its_own_dialect),
        cmocka_unit_test(bad_requests_say_what_to_ask_instead),
    };
    return cmocka_run_group_tests(tests, open_catalog, close_catalog);
}
