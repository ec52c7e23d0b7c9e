/* What the selecting parameters mean. Values in every layout are tested with the storage. */
#include "support.h"

#include "model/selection.h"
#include "slab/parameter.h"

static slab_catalog *catalog;
static slab_chain reply;

static int set_up(void **)
{
    slab_error err;
    return slab_catalog_open(FIXTURES "/core", NULL, &catalog, &err);
}

static int tear_down(void **)
{
    slab_chain_clear(&reply);
    slab_catalog_close(catalog);
    return 0;
}

/* The JSON reply, or the error's message. */
static const char *ask(const char *path, slab_query query)
{
    static slab_error err;
    query.format = "json";
    if (test_query(catalog, path, &query, &reply, &err) != SLAB_OK)
        return err.message;
    slab_chain_slice(&reply, 0, strcspn(test_text(&reply), "\n"));
    return test_text(&reply);
}

#define ROWS(text) ask("tree.h5/a b+c%", (slab_query){.rows = (text)})
#define SELECT(text) ask("tree.h5/g/grid", (slab_query){.select = (text)})
#define PART(text) ask("tree.h5/a b+c%", (slab_query){.part = (text)})

static void rows_are_python_slices(void **)
{
    static const char *const cases[][2] = {
        {"", "[0,1,2]"},
        {":", "[0,1,2]"},
        {"1:", "[1,2]"},
        {":-1", "[0,1]"},
        {"-99:99", "[0,1,2]"},
        {"::2", "[0,2]"},
        {"2:1", "[]"},
        {"-0:1", "[0]"},
        {"1::99999999999999999999999", "[1]"},
        {"1", "1"},
        {"-3", "0"},
        {"1,", "[1]"},
        {"2,0,0:2,5:", "[2,0,0,1]"},
        {" [ 2 , 1 ] ", "[2,1]"},
        {"3:,3:", "[]"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        assert_string_equal(ROWS(cases[i][0]), cases[i][1]);
}

static void select_is_numpy_indexing(void **)
{
    assert_string_equal(SELECT("1,2"), "[40,41,42,43,44]");
    assert_string_equal(SELECT("[-1, ..., -1]"), "[574,579,584,589,594,599]");
    assert_string_equal(SELECT("...,19:,0,0"), "[570]");
    assert_string_equal(SELECT("0,0,3,..."), "3");
    assert_string_equal(SELECT("0:2,0:0"), "[[],[]]");
    assert_string_equal(ask("tree.h5/scalar", (slab_query){.select = "()"}), "2.5");
    assert_string_equal(ask("tree.h5/scalar", (slab_query){.rows = ":"}), "2.5");
}

static void parts_share_the_rows(void **)
{
    assert_string_equal(PART("0/2"), "[0]");
    assert_string_equal(PART("1/2"), "[1,2]");
    assert_string_equal(PART("0/4"), "[]");
    assert_string_equal(PART("9223372036854775806/9223372036854775807"), "[2]");
}

static void mistakes_are_explained(void **)
{
    assert_contains(ROWS("3"), "rows=3: an index is out of range; the shape is [3]");
    assert_contains(ROWS("-4"), "out of range");
    assert_contains(ROWS("::0"), "step must be 1 or more");
    assert_contains(ROWS("::-1"), "step must be 1 or more");
    static const char *const malformed[] = {"a", "1.5", "1 2", ",", "1,,2", "1:2:3:4", "-", "[1"};
    for (size_t i = 0; i < sizeof malformed / sizeof malformed[0]; i++)
        assert_contains(ROWS(malformed[i]), "expected indexes or slices");
    assert_contains(SELECT("0,0,0,0"), "more indexes than axes; the shape is [20, 6, 5]");
    assert_contains(SELECT("...,0,..."), "only one ...");
    assert_contains(PART("2/2"), "from 0 to N-1");
    assert_contains(PART("1"), "expected i/N");
    assert_contains(ask("tree.h5/scalar", (slab_query){.rows = "0"}), "a scalar has no rows");
    assert_contains(ask("tree.h5/g/grid", (slab_query){.key = "0"}), "RecordIO");
    assert_contains(ask("tree.h5/g/grid", (slab_query){.rows = "0", .part = "0/1"}), "exclude");
    assert_contains(ask("tree.h5/g", (slab_query){}), "a group holds no data");
    assert_string_equal(slab_nearest("Fromat", (const char *const[]){"rows", "format", NULL}),
                        "format");
}

/* Where element `position` of the box lies in an array whose axes all have 100 indexes. */
static uint64_t address_of(const slab_box *box, uint64_t position)
{
    uint64_t address = 0, stride = 1;
    for (unsigned i = box->rank; i--; stride *= 100) {
        address +=
            (box->axes[i].start + position % box->axes[i].count * box->axes[i].step) * stride;
        position /= box->axes[i].count;
    }
    return address;
}

static void cuts_continue_a_box_in_c_order(void **)
{
    uint64_t seed = 2;
    for (int round = 0; round < 2000; round++) {
        slab_box box = {.rank = (unsigned)test_below(&seed, 5)}, cut;
        uint64_t chunks[4];
        for (unsigned i = 0; i < box.rank; i++) {
            box.axes[i] = (slab_slice){test_below(&seed, 9), 1 + test_below(&seed, 4),
                                       1 + test_below(&seed, 6)};
            chunks[i] = 1 + test_below(&seed, 7);
        }
        for (uint64_t at = 0; at < slab_box_count(&box); at += slab_box_count(&cut)) {
            uint64_t most = 1 + test_below(&seed, 60);
            slab_box_cut(&box, at, most, round % 2 ? chunks : NULL, &cut);
            assert_in_range(slab_box_count(&cut), 1, most);
            for (uint64_t i = 0; i < slab_box_count(&cut); i++)
                assert_int_equal(address_of(&cut, i), address_of(&box, at + i));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_python_slices),
        cmocka_unit_test(select_is_numpy_indexing),
        cmocka_unit_test(parts_share_the_rows),
        cmocka_unit_test(mistakes_are_explained),
        cmocka_unit_test(cuts_continue_a_box_in_c_order),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
