/* Each test damages one field, and repairs the checksum over it so that the check behind is met. */
#include "specimen.h"

#include <stdio.h>

static slab_error err;

static slab_status list_afresh(specimen *s, const char *path)
{
    SLAB_TRY(specimen_reopen(s, &err));
    return specimen_list(s, path, NULL, &err);
}

static slab_status look_afresh(specimen *s, const char *path)
{
    SLAB_TRY(specimen_reopen(s, &err));
    return specimen_lookup(s, path, &err);
}

/* A field of a block, and what must be said when it has this value. */
typedef struct {
    size_t at, width;
    uint64_t value;
    const char *words;
} forgery;

static void try_forgeries(const char *name, size_t (*find_block)(specimen *s), const char *group,
                          const forgery *forgeries, size_t count)
{
    for (const forgery *f = forgeries; f < forgeries + count; f++) {
        specimen *s = specimen_load(name);
        size_t block = find_block(s);
        if (h5_superblock_of(s->root.file)->version == 0)
            specimen_set(s, block + f->at, f->width, f->value);
        else
            specimen_forge(s, block, block + f->at, f->width, f->value);
        assert_fails(list_afresh(s, group), SLAB_CORRUPT, f->words);
        assert_string_equal(specimen_values(s, "values"),
                            strcmp(group, "deep") ? "[[0,1,2],[3,4,5]]" : "1");
    }
}

static size_t link_heap(specimen *s)
{
    return specimen_get(s, specimen_message(s, "deep", H5_LINK_INFO_MESSAGE) + 10, 8);
}

static size_t name_index(specimen *s)
{
    return specimen_get(s, specimen_message(s, "deep", H5_LINK_INFO_MESSAGE) + 18, 8);
}

static size_t name_index_root(specimen *s)
{
    return specimen_get(s, name_index(s) + 16, 8);
}

static size_t heap_root(specimen *s)
{
    return specimen_get(s, link_heap(s) + 132, 8);
}

static void version_2_headers_are_checked(void **)
{
    const forgery forgeries[] = {
        {0, 1, 'X', "lacks its signature BTHD"},
        {4, 1, 1, "unknown version 1"},
        {5, 1, 8, "has type 8 instead of 5"},
        {6, 4, 12, "nodes of 12 bytes"},
        {10, 2, 0, "records of 0"},
        {12, 2, 60000, "absurd depth 60000"},
        {12, 2, 0, "lacks its signature BTLF"},
        {16, 8, UINT64_MAX, "counts records but has no root"},
        {16, 8, UINT64_MAX - 1, "past the end of the file"},
        {24, 2, 5000, "cannot hold 5000 records"},
    };
    try_forgeries("deep_trees.h5", name_index, "deep", forgeries, SLAB_COUNT_OF(forgeries));
}

static void heap_ids_are_checked(void **)
{
    const forgery forgeries[] = {
        {10, 1, 0xc0, "id is of an unknown kind"},
        {10, 1, 0x10, "B-tree header has no address"},
        {10, 1, 0x2f, "tiny heap object is truncated"},
        {11, 4, UINT32_MAX, "has no object at 4294967295"},
        {15, 2, UINT16_MAX, "has no object at"},
        {15, 2, 3, "link message is truncated"},
    };
    try_forgeries("deep_trees.h5", name_index_root, "deep", forgeries, SLAB_COUNT_OF(forgeries));
}

static void fractal_heaps_are_checked(void **)
{
    const forgery header[] = {
        {110, 2, 3, "impossible doubling table"},   {112, 8, 0, "impossible doubling table"},
        {128, 2, 200, "impossible doubling table"}, {140, 2, 9000, "impossible doubling table"},
        {132, 8, UINT64_MAX, "has no object"},
    };
    try_forgeries("deep_trees.h5", link_heap, "deep", header, SLAB_COUNT_OF(header));
    const forgery root[] = {
        {5, 8, 48, "indirect block belongs somewhere else"},
        {17, 8, 48, "lacks its signature FHDB"},
    };
    try_forgeries("deep_trees.h5", heap_root, "deep", root, SLAB_COUNT_OF(root));
}

static void a_version_2_cycle_ends(void **)
{
    specimen *s = specimen_load("deep_trees.h5");
    size_t root = name_index_root(s), records = specimen_get(s, name_index(s) + 24, 2);
    specimen_forge(s, root, root + 6 + 11 * records, 8, root);
    char words[64];
    sprintf(words, "offset %zu: B-tree internal node", root);
    assert_fails(list_afresh(s, "deep"), SLAB_CORRUPT, words);
}

static size_t old_tree(specimen *s)
{
    return specimen_get(s, specimen_message(s, "wide", H5_SYMBOL_TABLE_MESSAGE), 8);
}

static size_t old_heap(specimen *s)
{
    return specimen_get(s, specimen_message(s, "wide", H5_SYMBOL_TABLE_MESSAGE) + 8, 8);
}

static size_t symbol_node(specimen *s)
{
    return specimen_get(s, specimen_get(s, old_tree(s) + 32, 8) + 32, 8);
}

static void old_groups_are_checked(void **)
{
    const forgery tree[] = {
        {4, 1, 1, "has type 1 instead of 0"},
        {5, 1, 200, "parent expects 199"},
        {6, 2, 0, "has no children"},
        {6, 2, UINT16_MAX, "past the end of the file"},
    };
    try_forgeries("oldest.h5", old_tree, "wide", tree, SLAB_COUNT_OF(tree));
    const forgery heap[] = {{8, 8, 16, "has no name at"},
                            {24, 8, UINT64_MAX, "impossible address"}};
    try_forgeries("oldest.h5", old_heap, "wide", heap, SLAB_COUNT_OF(heap));
    const forgery node[] = {{0, 1, 0, "lacks its signature SNOD"}, {8, 8, 0, "entry has no name"}};
    try_forgeries("oldest.h5", symbol_node, "wide", node, SLAB_COUNT_OF(node));
}

static void a_bad_key_fails_a_lookup_rather_than_hiding_the_name(void **)
{
    specimen *s = specimen_load("oldest.h5");
    specimen_set(s, old_tree(s) + 40, 8, UINT32_MAX);
    assert_fails(look_afresh(s, "wide/n0"), SLAB_CORRUPT, "has no name at");
}

static void a_version_1_cycle_ends(void **)
{
    specimen *s = specimen_load("oldest.h5");
    size_t root = old_tree(s);
    specimen_set(s, root + 32, 8, root);
    assert_fails(list_afresh(s, "wide"), SLAB_CORRUPT, "at level 1, but its parent expects 0");
}

/* Forty levels whose two children are the same node would take 2^40 steps. */
static void nodes_that_share_children_end_the_walk(void **)
{
    specimen *s = specimen_load("oldest.h5");
    size_t message = specimen_message(s, "wide", H5_SYMBOL_TABLE_MESSAGE);
    size_t child = old_tree(s), at = specimen_search(s, 0, "LLLL");
    for (unsigned level = 2; level < 42; level++, child = at, at += 64) {
        memcpy(s->bytes + at, "TREE", sizeof "TREE");
        specimen_set(s, at + 5, 3, level | 2 << 8);
        specimen_set(s, at + 32, 8, child);
        specimen_set(s, at + 48, 8, child);
    }
    specimen_set(s, message, 8, child);
    assert_fails(list_afresh(s, "wide"), SLAB_CORRUPT, "the same nodes over and over");
}

static void continuations_cannot_circle(void **)
{
    specimen *s = specimen_load("oldest.h5");
    size_t body = specimen_message(s, "attributes", H5_CONTINUATION_MESSAGE);
    specimen_set(s, body, 8, body - 8);
    specimen_set(s, body + 8, 8, 24);
    assert_fails(look_afresh(s, "attributes"), SLAB_CORRUPT, "continuations form a cycle");
    specimen_set(s, body + 8, 8, UINT64_C(1) << 60);
    assert_fails(look_afresh(s, "attributes"), SLAB_CORRUPT, "past the end of the file");
}

static void messages_are_checked(void **)
{
    specimen *s = specimen_load("oldest.h5");
    size_t body = specimen_message(s, "values", H5_DATASPACE_MESSAGE);
    specimen_set(s, body + 8, 8, 3);
    assert_fails(look_afresh(s, "values"), SLAB_CORRUPT, "above its maximum");
    for (size_t size = 0; size < 4; size++)
        specimen_set(s, body + 8 + 8 * size, 8, UINT64_C(1) << 32);
    assert_fails(look_afresh(s, "values"), SLAB_CORRUPT, "2^63 elements");
    s->bytes[body + 1] = 33;
    assert_fails(look_afresh(s, "values"), SLAB_CORRUPT, "cannot have rank 33");
    specimen_set(s, body - 8, 2, 999);
    s->bytes[body - 4] = 0x80;
    assert_fails(look_afresh(s, "values"), SLAB_UNSUPPORTED, "messages of type 999");
    specimen_set(s, body - 6, 2, UINT16_MAX);
    assert_fails(look_afresh(s, "values"), SLAB_CORRUPT, "runs past its object header");
}

static void a_shared_message_cannot_point_to_itself(void **)
{
    specimen *s = specimen_load("newest.h5");
    size_t body = specimen_message(s, "a/b/points", H5_DATATYPE_MESSAGE);
    size_t header = s->node.object->id;
    specimen_forge(s, header, body + 2, 8, header);
    assert_fails(look_afresh(s, "a/b/points"), SLAB_CORRUPT, "yet another object header");
    specimen_forge(s, header, body + 2, 8, s->root.object->id);
    assert_fails(look_afresh(s, "a/b/points"), SLAB_CORRUPT, "lacks the datatype message");
    specimen_forge(s, header, body, 2, 0x0103);
    assert_fails(look_afresh(s, "a/b/points"), SLAB_CORRUPT, "no such table");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_headers_are_checked),
        cmocka_unit_test(heap_ids_are_checked),
        cmocka_unit_test(fractal_heaps_are_checked),
        cmocka_unit_test(a_version_2_cycle_ends),
        cmocka_unit_test(old_groups_are_checked),
        cmocka_unit_test(a_bad_key_fails_a_lookup_rather_than_hiding_the_name),
        cmocka_unit_test(a_version_1_cycle_ends),
        cmocka_unit_test(nodes_that_share_children_end_the_walk),
        cmocka_unit_test(continuations_cannot_circle),
        cmocka_unit_test(messages_are_checked),
        cmocka_unit_test(a_shared_message_cannot_point_to_itself),
    };
    return cmocka_run_group_tests(tests, NULL, specimen_unload);
}
