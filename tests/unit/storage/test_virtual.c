/* Virtual datasets, compared with what libhdf5 reads from them. */
#include "oracle.h"

#include "hdf5/storage/storage.h"

#include <stdlib.h>
#include <unistd.h>

#define VIRTUAL "virtual_newest.h5"

static const char *const files[] = {"virtual_oldest.h5", VIRTUAL, "virtual_shared.h5"};
static const slab_query everything, filled = {.missing = "fill"};

static void expect_as_libhdf5(bench *b, const char *file, const char *name)
{
    slab_error err;
    assert_ok(bench_read(b, file, test_path("expected", name), everything, &err));
    slab_shape shape = b->node.object->shape;
    slab_chain expected = {};
    slab_chain_move(&expected, &b->chain);
    const slab_object *object = bench_node(b, file, name)->object;
    assert_string_equal(object->layout, "virtual");
    assert_int_equal(object->shape.rank, shape.rank);
    assert_memory_equal(object->shape.dims, shape.dims, shape.rank * sizeof shape.dims[0]);
    expect_elements(b, slab_chain_flatten(&expected), 80);
    slab_chain_clear(&expected);
}

static void every_kind_of_mapping_reads_as_in_libhdf5(void **)
{
    static const char *const names[] = {
        "stacked", "interleaved", "blocks", "thinned", "reshaped", "irregular", "overlapping",
        "nested",  "recast",      "grown",  "scalar",  "growing",  "widening",  "numbered"};
    bench *b = bench_open(STORAGE, NULL);
    for (size_t file = 0; file < SLAB_COUNT_OF(files); file++)
        for (size_t i = 0; i < SLAB_COUNT_OF(names); i++)
            expect_as_libhdf5(b, files[file], names[i]);
}

static void strings_come_from_the_heap_of_their_source(void **)
{
    bench *b = bench_open(STORAGE, NULL);
    assert_contains(bench_json(b, VIRTUAL, "words", everything),
                    "[\"one\",\"\",\"two\",\"\",\"three\",\"\"]");
    assert_contains(bench_json(b, VIRTUAL, "words", (slab_query){.rows = "2::2"}),
                    "[\"two\",\"three\"]");
}

static void a_missing_source_spoils_only_its_own_elements(void **)
{
    static const struct {
        const char *name, *words, *filled;
    } cases[] = {
        {"absent_file", "absent.h5:data", "[1,2,-7,-7]"},
        {"absent_dataset", "source0.h5:absent", "[1,2,-7,-7]"},
        {"elsewhere", "source absent.h5:data", "[1,2,-7,-7]"},
        {"too_small", "too small", "[1,2,8,-7]"},
        {"misshapen", "does not have the shape", "[1,2,-7,-7]"},
    };
    slab_error err;
    slab_stream *stream;
    bench *b = bench_open(STORAGE, NULL);
    for (size_t i = 0; i < SLAB_COUNT_OF(cases); i++) {
        assert_contains(bench_json(b, VIRTUAL, cases[i].name, (slab_query){.rows = ":2"}), "[1,2]");
        assert_contains(bench_json(b, VIRTUAL, cases[i].name, filled), cases[i].filled);
        assert_fails(slab_stream_open(&b->node, &everything, &stream, &err), SLAB_MISSING_SOURCE,
                     cases[i].words);
    }
}

static void sources_stay_inside_the_root(void **)
{
    slab_error err;
    bench *b = bench_open(STORAGE, NULL);
    assert_contains(bench_json(b, VIRTUAL, "moved", everything), "[1,2,9,10]");
    assert_fails(bench_read(b, VIRTUAL, "outside", filled, &err), SLAB_FORBIDDEN, "outside");
}

static void circles_and_multiplying_layers_are_refused(void **)
{
    slab_error err;
    bench *b = bench_open(STORAGE, NULL);
    assert_fails(bench_read(b, VIRTUAL, "circle", filled, &err), SLAB_CORRUPT, "in a circle");
    slab_box last = {1, {{3, 1, 1}}};
    assert_fails(h5_dataset_read(&b->node, &last, &(slab_read_options){}, &b->chain, &err),
                 SLAB_CORRUPT, "in a circle");
    assert_fails(bench_lookup(b, VIRTUAL, "endless_circle", &err), SLAB_CORRUPT, "in a circle");
    assert_fails(bench_read(b, VIRTUAL, "layer0", everything, &err), SLAB_LIMIT, "within virtual");
    assert_contains(bench_json(b, VIRTUAL, "layer9", everything), "[1,2]");
}

static void bring(const char *folder, const char *fixture, const char *name)
{
    test_copy_file(test_path(STORAGE, fixture), test_path(folder, name));
}

static uint64_t rows_of(bench *b, const char *name)
{
    return bench_node(b, VIRTUAL, name)->object->shape.dims[0];
}

static void the_shape_follows_the_sources(void **)
{
    slab_error err;
    const char *folder = test_folder();
    bring(folder, VIRTUAL, VIRTUAL);
    bench *b = bench_open(folder, NULL);
    assert_int_equal(rows_of(b, "numbered"), 0);
    assert_int_equal(rows_of(b, "growing"), 0);

    bring(folder, "source2.h5", "source0.h5");
    bring(folder, "source2.h5", "source2.h5");
    assert_int_equal(rows_of(b, "numbered"), 7);
    assert_int_equal(rows_of(b, "growing"), 5);
    assert_fails(bench_read(b, VIRTUAL, "growing", everything, &err), SLAB_MISSING_SOURCE,
                 "source1.h5");

    bring(folder, "source1.h5", "source1.h5");
    assert_int_equal(rows_of(b, "numbered"), 21);
    assert_contains(bench_json(b, VIRTUAL, "growing", (slab_query){.select = "4:,0"}),
                    "[205,105,-7,107]");
    assert_int_equal(unlink(test_path(folder, "source0.h5")), 0);
    assert_int_equal(rows_of(b, "numbered"), 0);
}

static void one_source_can_be_an_extent_and_no_source_is_vacant(void **)
{
    slab_error err;
    slab_extent extent;
    bench *b = bench_open(STORAGE, NULL);
    const slab_node *node = bench_node(b, VIRTUAL, "interleaved");
    slab_box first = {2, {{0, 3, 6}, {0, 1, 8}}}, last = {2, {{18, 1, 1}, {0, 1, 8}}};
    assert_ok(h5_dataset_extent(node, &first, SLAB_AS_BIN, &(slab_read_options){}, &extent, &err));
    assert_string_equal(extent.file->path, "source0.h5");
    assert_int_equal(extent.size, 6 * 8 * 4);
    slab_release(extent.file);
    bool vacant;
    assert_ok(h5_dataset_vacant(node, &first, &vacant, &err));
    assert_false(vacant);
    assert_ok(h5_dataset_vacant(node, &last, &vacant, &err));
    assert_true(vacant);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_mapping_reads_as_in_libhdf5),
        cmocka_unit_test(strings_come_from_the_heap_of_their_source),
        cmocka_unit_test(a_missing_source_spoils_only_its_own_elements),
        cmocka_unit_test(sources_stay_inside_the_root),
        cmocka_unit_test(circles_and_multiplying_layers_are_refused),
        cmocka_unit_test(the_shape_follows_the_sources),
        cmocka_unit_test(one_source_can_be_an_extent_and_no_source_is_vacant),
    };
    return cmocka_run_group_tests(tests, NULL, bench_close);
}
