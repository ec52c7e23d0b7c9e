#include "specimen.h"

#include <stdio.h>

static slab_error err;

static void attributes_read_alike_wherever_they_are_kept(void **)
{
    const char *names[] = {"oldest.h5", "newest.h5", "shared_list.h5", "shared_tree.h5"};
    const char *expected[][2] = {
        {"scalar", "1.5"},    {"matrix", "[[0,1],[2,3]]"},
        {"fixed", "\"abc\""}, {"words", "[\"one\",\"\",\"drei\302\260\"]"},
        {"null", "null"},     {"none", "[]"},
        {"flag", "true"},     {"point", "{\"x\":7,\"y\":2.5}"},
    };
    for (size_t i = 0; i < SLAB_COUNT_OF(names); i++) {
        specimen *s = specimen_load(names[i]);
        for (size_t j = 0; j < SLAB_COUNT_OF(expected); j++)
            assert_string_equal(specimen_attribute(s, "attributes", expected[j][0]),
                                expected[j][1]);
        assert_contains(specimen_attribute(s, "attributes", "large"), ",598,599]");
    }
}

static void a_deep_index_gives_every_attribute(void **)
{
    specimen *s = specimen_load("deep_trees.h5");
    for (int number = 0; number < 100; number++) {
        char name[16];
        sprintf(name, "n%d", number);
        assert_string_equal(specimen_attribute(s, "deep", name), name + 1);
    }
}

static void attributes_of_one_type_share_it(void **)
{
    const slab_attributes *all;
    assert_ok(
        slab_node_attributes(specimen_node(specimen_load("deep_trees.h5"), "deep"), &all, &err));
    assert_ptr_equal(slab_attributes_find(all, "n3")->type, slab_attributes_find(all, "n77")->type);
    slab_release(all);
}

/* Changes one byte at a distance from the name of an attribute, in a version 1 message. */
static specimen *spoil(const char *name, int distance, uint8_t value, size_t *message)
{
    specimen *s = specimen_load("oldest.h5");
    size_t at = specimen_search(s, 0, name);
    *message = at - 8;
    (s->bytes + at)[distance] = value;
    assert_ok(specimen_reopen(s, &err));
    assert_string_equal(specimen_attribute(s, "attributes", "scalar"), "1.5");
    return s;
}

static void a_bad_attribute_spoils_nothing_else(void **)
{
    size_t message;
    specimen *s = spoil("matrix", 8, 0x1f, &message); /* the class of its type */
    assert_contains(specimen_attribute(s, "attributes", "matrix"), "error: ");
    s = spoil("matrix", 12, 4, &message); /* the size of an element */
    assert_contains(specimen_attribute(s, "attributes", "matrix"), "attribute value is truncated");
}

static void an_attribute_without_a_name_is_known_by_its_offset(void **)
{
    size_t message;
    specimen *s = spoil("matrix", -8, 9, &message); /* the version */
    char name[48];
    sprintf(name, "(at offset %zu)", message);
    assert_contains(specimen_attribute(s, "attributes", name), "unknown version 9");
}

static void a_repeated_name_is_an_error(void **)
{
    specimen *s = specimen_load("oldest.h5");
    memcpy(s->bytes + specimen_search(s, 0, "matrix"), "scalar", sizeof "scalar");
    assert_ok(specimen_reopen(s, &err));
    assert_contains(specimen_attribute(s, "attributes", "scalar"), "several attributes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attributes_read_alike_wherever_they_are_kept),
        cmocka_unit_test(a_deep_index_gives_every_attribute),
        cmocka_unit_test(attributes_of_one_type_share_it),
        cmocka_unit_test(a_bad_attribute_spoils_nothing_else),
        cmocka_unit_test(an_attribute_without_a_name_is_known_by_its_offset),
        cmocka_unit_test(a_repeated_name_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, specimen_unload);
}
