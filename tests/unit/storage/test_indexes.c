/* Every chunk index: lookups, and walks that stop and resume. */
#include "oracle.h"

#include "hdf5/storage/storage.h"

#include <stdlib.h>

enum { MOST_CHUNKS = 300, RANK = 3 };

static const struct {
    const char *name;
    h5_index_kind kind; /* in the newer formats */
    size_t chunks;
} datasets[] = {
    {"single", H5_INDEX_SINGLE, 1},
    {"single_packed", H5_INDEX_SINGLE, 1},
    {"implicit", H5_INDEX_IMPLICIT, 9},
    {"fixed", H5_INDEX_FIXED_ARRAY, 27},
    {"fixed_packed", H5_INDEX_FIXED_ARRAY, 27},
    {"swapped_packed", H5_INDEX_FIXED_ARRAY, 12},
    {"extensible", H5_INDEX_EXTENSIBLE_ARRAY, 260},
    {"extensible_packed", H5_INDEX_EXTENSIBLE_ARRAY, 260},
    {"swizzled", H5_INDEX_EXTENSIBLE_ARRAY, 30},
    {"swizzled_packed", H5_INDEX_EXTENSIBLE_ARRAY, 30},
    {"tree", H5_INDEX_BTREE2, 120},
    {"tree_packed", H5_INDEX_BTREE2, 120},
};
static const char *const formats[] = {"oldest.h5", "newest.h5", "version5.h5"};

static void every_index_gives_the_elements(void **)
{
    bench *b = bench_open(STORAGE, NULL);
    for (size_t format = 0; format < SLAB_COUNT_OF(formats); format++) {
        for (size_t i = 0; i < SLAB_COUNT_OF(datasets); i++) {
            uint64_t address;
            expect_counting(b, formats[format], datasets[i].name, 40);
            assert_int_equal(h5_dataset_index(b->node.object, &address),
                             format ? datasets[i].kind : H5_INDEX_BTREE1);
        }
    }
}

typedef struct {
    const slab_node *node;
    size_t count, most;
    uint64_t positions[MOST_CHUNKS][RANK];
} listing;

/* Each chunk of a walk is also the one that a lookup finds. */
static slab_status list_chunk(void *context, const uint64_t *position, const h5_chunk *chunk,
                              bool *stop, slab_error *err)
{
    listing *list = context;
    slab_extent extent;
    uint32_t skipped;
    SLAB_TRY(slab_node_stored_chunk(list->node, position, &extent, &skipped, err));
    assert_int_equal(extent.offset, chunk->address);
    assert_int_equal(extent.size, chunk->size);
    slab_release(extent.file);
    memcpy(list->positions[list->count++], position,
           list->node->object->shape.rank * sizeof *position);
    *stop = list->count == list->most;
    return SLAB_OK;
}

static listing list_chunks(const slab_node *node, const uint64_t *from, size_t most)
{
    slab_error err;
    listing list = {.node = node, .most = most};
    assert_ok(h5_chunks_walk(node, from, list_chunk, &list, &err));
    return list;
}

static void walks_resume_at_any_chunk(void **)
{
    bench *b = bench_open(STORAGE, NULL);
    for (size_t format = 0; format < SLAB_COUNT_OF(formats); format++) {
        for (size_t i = 0; i < SLAB_COUNT_OF(datasets); i++) {
            const slab_node *node = bench_node(b, formats[format], datasets[i].name);
            listing all = list_chunks(node, NULL, MOST_CHUNKS);
            assert_int_equal(all.count, datasets[i].chunks);
            for (size_t first = 0; first < all.count; first++) {
                listing some = list_chunks(node, all.positions[first], 2);
                assert_int_equal(some.count, slab_min(2, all.count - first));
                assert_memory_equal(some.positions, all.positions[first],
                                    some.count * sizeof all.positions[0]);
            }
        }
    }
}

static bool is_vacant(const slab_node *node, slab_box box)
{
    slab_error err;
    bool vacant;
    assert_ok(h5_dataset_vacant(node, &box, &vacant, &err));
    return vacant;
}

static void expect_sparse(bench *b, const char *file, const char *name, const int32_t *written,
                          size_t count)
{
    const slab_shape *shape = &bench_node(b, file, name)->object->shape;
    size_t length = slab_shape_count(shape);
    int32_t *expected = malloc(length * sizeof *expected);
    assert_non_null(expected);
    for (size_t i = 0; i < length; i++)
        expected[i] = FILL;
    listing all = list_chunks(&b->node, NULL, MOST_CHUNKS);
    assert_int_equal(all.count, count);
    for (size_t i = 0; i < count; i++) {
        const uint64_t *at = all.positions[i];
        assert_int_equal(shape->rank == 1 ? at[0] : at[0] * shape->dims[1] + at[1], written[i]);
        expected[written[i]] = written[i] + 1;
    }
    expect_elements(b, (const uint8_t *)expected, 5);
    free(expected);
}

static void sparse_indexes_skip_what_was_never_written(void **)
{
    static const char *const files[] = {"sparse_oldest.h5", "sparse_newest.h5"};
    bench *b = bench_open(STORAGE, NULL);
    for (size_t i = 0; i < SLAB_COUNT_OF(files); i++) {
        expect_sparse(b, files[i], "tree", (int32_t[]){10, 17, 40, 79}, 4);
        expect_sparse(b, files[i], "fixed", (int32_t[]){3, 1023, 2048, 2499}, 4);
        expect_sparse(b, files[i], "extensible",
                      (int32_t[]){0, 3, 4, 20, 243, 244, 3000, 132100, 135200}, 9);
        assert_true(is_vacant(&b->node, (slab_box){1, {{245, 1, 2755}}}));
        assert_true(is_vacant(&b->node, (slab_box){1, {{245, 2, 2000}}}));
        assert_false(is_vacant(&b->node, (slab_box){1, {{245, 1, 2756}}}));
    }
}

static void vacancy_is_found_from_what_is_stored(void **)
{
    static const char *const files[] = {"vast_btree1.h5", "vast_btree2.h5"};
    bench *b = bench_open(STORAGE, NULL);
    for (size_t i = 0; i < SLAB_COUNT_OF(files); i++) {
        const slab_node *grid = bench_node(b, files[i], "grid");
        assert_true(is_vacant(grid, (slab_box){2, {{6, 1, 699994}, {0, 1, 1000000}}}));
        assert_false(is_vacant(grid, (slab_box){2, {{6, 1, 699995}, {0, 1, 1000000}}}));
        assert_true(is_vacant(grid, (slab_box){2, {{0, 1, 1000000}, {4, 1, 599996}}}));
        assert_false(is_vacant(grid, (slab_box){2, {{0, 1, 1000000}, {4, 1, 599997}}}));
    }
    const slab_node *grid = bench_node(b, "vast_array.h5", "grid");
    assert_true(is_vacant(grid, (slab_box){2, {{1, 1, 1}, {0, 1, 1000000000}}}));
    assert_false(is_vacant(grid, (slab_box){2, {{0, 1, 2}, {0, 1, 1000000000}}}));
}

static void one_lookup_reads_only_its_path(void **)
{
    slab_error err;
    slab_extent extent;
    uint32_t skipped;
    bench *b = bench_open(STORAGE, NULL);
    const slab_node *node = bench_node(b, "sparse_newest.h5", "extensible");
    uint64_t before = slab_catalog_statistics(b->catalog).cache_misses;
    assert_ok(slab_node_stored_chunk(node, &(uint64_t){135200}, &extent, &skipped, &err));
    slab_release(extent.file);
    /* The header, the index block, a secondary block and a page. */
    assert_int_equal(slab_catalog_statistics(b->catalog).cache_misses - before, 4);

    assert_ok(slab_node_stored_chunk(node, &(uint64_t){135201}, &extent, &skipped, &err));
    assert_null(extent.file);
    assert_fails(slab_node_stored_chunk(node, &(uint64_t){140000}, &extent, &skipped, &err),
                 SLAB_INVALID, "outside");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_index_gives_the_elements),
        cmocka_unit_test(walks_resume_at_any_chunk),
        cmocka_unit_test(sparse_indexes_skip_what_was_never_written),
        cmocka_unit_test(vacancy_is_found_from_what_is_stored),
        cmocka_unit_test(one_lookup_reads_only_its_path),
    };
    return cmocka_run_group_tests(tests, NULL, bench_close);
}
