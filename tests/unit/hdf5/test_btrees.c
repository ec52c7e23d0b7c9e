/* Walks over random ranges, against a plain scan of every record. */
#include "specimen.h"

#include "hdf5/dense.h"
#include "hdf5/storage/storage.h"

#define MOST_RECORDS 600

typedef struct {
    uint64_t (*key_of)(slab_cursor record);
    uint64_t low, high;
    size_t wanted; /* after so many records the walk is ended */
    size_t count;
    bool done;
    uint64_t keys[MOST_RECORDS];
} range;

typedef slab_status (*walk_fn)(specimen *s, const h5_walk *walk, slab_error *err);

static int locate(void *context, slab_cursor record)
{
    const range *r = context;
    uint64_t key = r->key_of(record);
    return (key > r->high) - (key < r->low);
}

static slab_status gather(void *context, slab_cursor record, slab_error *err)
{
    range *r = context;
    if (r->done)
        return slab_fail(err, SLAB_INVALID, "the walk went on after it was done");
    r->keys[r->count++] = r->key_of(record);
    r->done = r->count == r->wanted;
    return SLAB_OK;
}

static void compare_ranges(specimen *s, walk_fn walk, uint64_t (*key_of)(slab_cursor), size_t total)
{
    slab_error err;
    range all = {.key_of = key_of, .wanted = MOST_RECORDS};
    assert_ok(walk(s, &(h5_walk){.visit = gather, .context = &all}, &err));
    assert_int_equal(all.count, total);
    for (size_t i = 1; i < total; i++)
        assert_true(all.keys[i - 1] < all.keys[i]);

    uint64_t seed = 1, span = all.keys[total - 1] + 3;
    for (int round = 0; round < 500; round++) {
        range some = {.key_of = key_of, .low = test_below(&seed, span)};
        some.high = some.low + test_below(&seed, round % 2 ? 3 : span);
        some.wanted = 1 + test_below(&seed, total);
        assert_ok(walk(s, &(h5_walk){locate, gather, &some, &some.done, s->session}, &err));
        size_t matched = 0;
        for (size_t i = 0; i < total && matched < some.wanted; i++)
            if (all.keys[i] >= some.low && all.keys[i] <= some.high)
                assert_int_equal(some.keys[matched++], all.keys[i]);
        assert_int_equal(some.count, matched);
    }
}

static uint64_t creation_order(slab_cursor record)
{
    return slab_cursor_uint(&record, 8);
}

static slab_status walk_link_order(specimen *s, const h5_walk *walk, slab_error *err)
{
    size_t at = specimen_message(s, "deep", H5_LINK_INFO_MESSAGE);
    h5_message info = {H5_LINK_INFO_MESSAGE, 0, slab_cursor_over(s->bytes + at, s->size - at, at)};
    h5_dense dense;
    SLAB_TRY(h5_dense_parse(s->root.file, &info, &dense, err));
    return h5_btree2_walk_at(s->root.file, dense.order_index, dense.order_type, walk, err);
}

static void version_2_gives_exactly_the_range(void **)
{
    compare_ranges(specimen_load("deep_trees.h5"), walk_link_order, creation_order, 502);
}

static uint64_t first_element(slab_cursor key)
{
    slab_cursor_take(&key, 8);
    uint64_t row = slab_cursor_uint(&key, 8);
    return 20 * row + slab_cursor_uint(&key, 8);
}

static slab_status walk_grid(specimen *s, const h5_walk *walk, slab_error *err)
{
    h5_btree1 tree = {.type = H5_CHUNK_NODES, .key_size = 32};
    h5_dataset_index(specimen_node(s, "grid")->object, &tree.root);
    return h5_btree1_walk(s->root.file, &tree, walk, err);
}

static void version_1_gives_exactly_the_range(void **)
{
    compare_ranges(specimen_load("oldest.h5"), walk_grid, first_element, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_gives_exactly_the_range),
        cmocka_unit_test(version_1_gives_exactly_the_range),
    };
    return cmocka_run_group_tests(tests, NULL, specimen_unload);
}
