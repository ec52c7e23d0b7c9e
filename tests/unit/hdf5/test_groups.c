#include "specimen.h"

#include "hdf5/paths.h"

#include <stdio.h>

static slab_error err;
static const char *const twins[] = {"oldest.h5", "newest.h5"};

/* "n7___", or with no number "LLLLL". Valid until the next call. */
static const char *long_name(const char *group, int number, size_t length)
{
    static char path[5100];
    size_t start = (size_t)sprintf(path, "%s/", group);
    size_t digits = number < 0 ? 0 : (size_t)sprintf(path + start, "n%d", number);
    length = slab_max(length, digits);
    memset(path + start + digits, number < 0 ? 'L' : '_', length - digits);
    path[start + length] = '\0';
    return path;
}

/* Links n0, n1, ... all lead to /values, and `others` more are listed. */
static void assert_numbered(specimen *s, const char *group, int count, size_t length, size_t others)
{
    uint64_t values = specimen_node(s, "values")->object->id;
    for (int number = 0; number < count; number++)
        assert_int_equal(specimen_node(s, long_name(group, number, length))->object->id, values);
    assert_fails(specimen_lookup(s, long_name(group, count, length), &err), SLAB_NOT_FOUND, "");
    size_t listed = 0;
    assert_ok(specimen_list(s, group, &listed, &err));
    assert_int_equal(listed, (size_t)count + others);
}

static void every_name_is_found_through_its_index(void **)
{
    for (size_t i = 0; i < SLAB_COUNT_OF(twins); i++) {
        specimen *s = specimen_load(twins[i]);
        assert_numbered(s, "wide", 300, 0, 0);
        assert_fails(specimen_lookup(s, "wide/!", &err), SLAB_NOT_FOUND, "");
        assert_fails(specimen_lookup(s, "wide/n1000", &err), SLAB_NOT_FOUND, "");
        assert_fails(specimen_lookup(s, "wide/~", &err), SLAB_NOT_FOUND, "");
        assert_ok(specimen_lookup(s, "odd/20\260C", &err));
    }
    assert_numbered(specimen_load("deep_trees.h5"), "deep", 500, 0, 2);
}

static uint64_t misses_for(specimen *s, const char *path)
{
    uint64_t before = slab_catalog_statistics(s->catalog).cache_misses;
    specimen_node(s, path);
    return slab_catalog_statistics(s->catalog).cache_misses - before;
}

static void a_lookup_reads_one_path_through_the_tree(void **)
{
    specimen *s = specimen_load("deep_trees.h5"); /* its index has more than 60 nodes */
    specimen_node(s, "deep");
    assert_in_range(misses_for(s, "deep/n250"), 4, 16);
}

static void names_with_one_hash_are_told_apart(void **)
{
    const char *names[] = {"twin43015", "twin106304"};
    assert_int_equal(h5_checksum(names[0], 9), h5_checksum(names[1], 10));
    const slab_node *group = specimen_node(specimen_load("deep_trees.h5"), "deep");
    for (size_t i = 0; i < SLAB_COUNT_OF(names); i++) {
        const slab_listing *found;
        assert_ok(slab_node_find(group, names[i], &found, &err));
        assert_int_equal(found->count, 1);
        assert_string_equal(found->links[0].target + 1, names[i]);
        slab_release(found);
    }
}

static void soft_and_external_links_keep_their_targets(void **)
{
    for (size_t i = 0; i < SLAB_COUNT_OF(twins); i++) {
        specimen *s = specimen_load(twins[i]);
        const slab_listing *soft, *far;
        assert_ok(slab_node_find(&s->root, "soft", &soft, &err));
        assert_int_equal(soft->links[0].kind, SLAB_SOFT_LINK);
        assert_string_equal(soft->links[0].target, "/a/b");
        assert_ok(slab_node_find(specimen_node(s, "odd"), "far", &far, &err));
        assert_int_equal(far->links[0].kind, SLAB_EXTERNAL_LINK);
        assert_string_equal(far->links[0].file, "/elsewhere/sizes_4_4.h5");
        assert_string_equal(far->links[0].target, "/values");
        slab_release(soft);
        slab_release(far);
    }
}

/* Across pages of a local heap; as a huge object found by key, and one whose id is its place. */
static void very_long_names_are_found(void **)
{
    const char *names[] = {"oldest.h5", "newest.h5", "sizes_2_4.h5"};
    for (size_t i = 0; i < SLAB_COUNT_OF(names); i++)
        assert_string_equal(specimen_values(specimen_load(names[i]), long_name("many", -1, 5000)),
                            "[[0,1,2],[3,4,5]]");
}

static void filtered_heaps_are_undone(void **)
{
    specimen *s = specimen_load("filtered_heap.h5");
    assert_int_equal(specimen_search(s, 0, "FHDB"), 0);
    assert_numbered(s, "small", 10, 5, 1);
    assert_numbered(s, "large", 220, 3600, 1);
    assert_string_equal(specimen_values(s, long_name("large", -1, 5000)), "1");
}

static void assert_path(specimen *s, uint64_t address, const char *expected)
{
    const h5_paths *paths;
    slab_arena arena = {};
    const char *path;
    assert_ok(h5_paths_load(s->session, s->root.file, &paths, &err));
    assert_ok(h5_paths_find(paths, address, &arena, &path, &err));
    assert_string_equal(path ? path : "none", expected);
    slab_arena_clear(&arena);
    slab_release(paths);
}

/* The expected paths are h5py's. */
static void an_address_gets_the_first_path_that_reaches_it(void **)
{
    specimen *s = specimen_load("oldest.h5");
    assert_path(s, s->root.object->id, "/");
    assert_path(s, specimen_node(s, "a/b/up")->object->id, "/a");
    assert_path(s, specimen_node(s, "values")->object->id, long_name("/many", -1, 5000));
    assert_path(s, 12345, "none");
}

static void a_reference_into_a_damaged_group_is_not_called_dangling(void **)
{
    specimen *s = specimen_load("newest.h5");
    s->bytes[specimen_node(s, "a/b")->object->id + 8] ^= 1;
    assert_ok(specimen_reopen(s, &err));
    assert_contains(specimen_attribute(s, "/", "target"), "object header fails its checksum");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_name_is_found_through_its_index),
        cmocka_unit_test(a_lookup_reads_one_path_through_the_tree),
        cmocka_unit_test(names_with_one_hash_are_told_apart),
        cmocka_unit_test(soft_and_external_links_keep_their_targets),
        cmocka_unit_test(very_long_names_are_found),
        cmocka_unit_test(filtered_heaps_are_undone),
        cmocka_unit_test(an_address_gets_the_first_path_that_reaches_it),
        cmocka_unit_test(a_reference_into_a_damaged_group_is_not_called_dangling),
    };
    return cmocka_run_group_tests(tests, NULL, specimen_unload);
}
