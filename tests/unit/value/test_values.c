/* Values of every class, as libhdf5 wrote them. Expected values agree with h5dump's. */
#include "fixtures.h"

#include "base/checked.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void expect_json(slab_catalog *catalog, const char *path, const char *rows,
                        const char *wanted)
{
    slab_error err;
    slab_chain body = {};
    assert_ok(
        test_query(catalog, path, &(slab_query){.format = "json", .rows = rows}, &body, &err));
    assert_string_equal(test_text(&body), wanted);
    slab_chain_clear(&body);
}

/* As npy, which also shows the dtype, then as JSON, in which all NaNs look alike. */
static void compare_with_expected(slab_catalog *catalog, const char *path)
{
    const char *expected = test_path("numbers.h5/expected", strrchr(path, '/') + 1);
    slab_error err;
    slab_chain got = {}, wanted = {};
    slab_query query = {.format = "npy", .rows = "0:0"};
    assert_ok(test_query(catalog, path, &query, &got, &err));
    assert_ok(test_query(catalog, expected, &query, &wanted, &err));
    assert_int_equal(got.length, wanted.length);
    assert_memory_equal(test_text(&got), test_text(&wanted), got.length);
    assert_ok(test_query(catalog, expected, &(slab_query){.format = "json"}, &wanted, &err));
    expect_json(catalog, path, NULL, test_text(&wanted));
    slab_chain_clear(&got);
    slab_chain_clear(&wanted);
}

static void unusual_numbers_become_standard_ones(void **state)
{
    assert_int_equal(for_each_child(*state, "numbers.h5/stored", compare_with_expected), 22);
}

static const char *const classes[][2] = {
    {"terminated", "['a','full','']"},
    {"padded", "['a\\u0000b','ab  ']"},
    {"spaced", "['a b','','full']"},
    {"opaque", "['YWJj','AP8A']"},
    {"bitfield", "[32769,2]"},
    {"time", "[-1,1700000000]"},
    {"boolean", "[true,false]"},
    {"enum", "[-2,300]"},
    {"array", "[[[0,1],[2,3]],[[4,5],[6,7]]]"},
    {"nested", "[{'flag':1,'points':[{'x':0.5,'y':2},{'x':-1.5,'y':3}],'id':-4,'name':'ab'},"
               "{'flag':5,'points':[{'x':6.0,'y':7},{'x':8.0,'y':9}],'id':1099511627776,"
               "'name':'cde'}]"},
    {"strings", "['héllo','','x','']"},
    {"sequences", "[[1.5,2.0],[],[3.0]]"},
    {"nested_sequences", "[[[1,-2],[],[300]],[]]"},
    {"records",
     "[{'id':1,'names':['a','bc'],'weight':0.5},{'id':2,'names':['','d'],'weight':-1.0}]"},
    {"object", "['/array',null]"},
};

/* `wanted` has ' for ", to be legible. */
static void expect(slab_catalog *catalog, const char *path, const char *rows, const char *wanted)
{
    char text[256];
    snprintf(text, sizeof text, "%s", wanted);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    expect_json(catalog, path, rows, text);
}

/* The second file also has 4-byte addresses and a user block. */
static void every_class_reads_in_old_and_new_files(void **state)
{
    for (size_t i = 0; i < SLAB_COUNT_OF(classes); i++) {
        expect(*state, test_path("types_earliest.h5", classes[i][0]), NULL, classes[i][1]);
        expect(*state, test_path("types_latest.h5", classes[i][0]), NULL, classes[i][1]);
    }
    expect(*state, "types_latest.h5/complex", NULL, "[[1.5,-2.0],[0.0,3.0]]");
    expect(*state, "types_latest.h5/complex_half", NULL, "[[1.0,-2.0]]");
}

#define REGION(selection) "{'path':'/group/grid','selection':{'type':" selection "}}"
#define POINTS REGION("'points','points':[[3,1],[0,5]]")
#define BLOCKS                                                                                     \
    REGION("'blocks','blocks':[{'start':[1,0],'stop':[3,4]},{'start':[3,5],'stop':[4,6]}]")

static void original_references_resolve(void **state)
{
    expect(*state, "references.h5/objects", NULL, "['/','/group/grid',null,null]");
    expect(*state, "references.h5/regions", "0:2", "[" REGION("'all'") "," REGION("'none'") "]");
    expect(*state, "references.h5/regions", "2", POINTS);
    expect(*state, "references.h5/regions", "3", BLOCKS);
    expect(*state, "references.h5/regions", "5", "null");
}

static void revised_references_resolve(void **state)
{
    const char *path = "references.h5/revised";
    expect(*state, path, "0:2", "['/group',{'path':'/group/grid','attribute':'units'}]");
    expect(*state, path, "2:4", "[" REGION("'all'") "," REGION("'none'") "]");
    expect(*state, path, "4", POINTS);
    expect(*state, path, "5", BLOCKS);
    expect(*state, path, "6",
           REGION("'hyperslab','start':[0,1],'stride':[2,3],'count':[2,2],'block':[1,2]"));
    expect(*state, path, "7:", "[{'path':'/long','file':'long.h5'},null,null]");
}

static void a_reference_into_an_absent_file_is_null(void **)
{
    slab_error err;
    slab_catalog *catalog;
    const char *folder = test_folder();
    test_copy_file(FIXTURES "/value/references.h5", test_path(folder, "references.h5"));
    assert_ok(slab_catalog_open(folder, NULL, &catalog, &err));
    expect(catalog, "references.h5/revised", "7", "null");
    slab_catalog_close(catalog);
}

/* Of a session that has planned a reply, and read none of it. 0 if it cannot be relied on. */
static uint64_t planned_digest(slab_catalog *catalog, const char *path, const char *rows)
{
    slab_error err;
    slab_session *session = slab_session_new(catalog);
    slab_node node;
    slab_stream *stream;
    uint64_t digest;
    assert_ok(slab_lookup(session, path, &node, &err));
    assert_ok(slab_stream_open(&node, &(slab_query){.rows = rows}, &stream, &err));
    bool reliable = slab_session_digest(session, &digest);
    slab_stream_close(stream);
    slab_node_release(&node);
    slab_session_free(session);
    return reliable ? digest : 0;
}

static void expect_attribute(slab_catalog *catalog, const char *wanted)
{
    slab_error err;
    slab_session *session = slab_session_new(catalog);
    slab_node root;
    const slab_attributes *attributes;
    assert_ok(slab_lookup(session, "references.h5", &root, &err));
    assert_ok(slab_node_attributes(&root, &attributes, &err));
    const slab_attribute *found = slab_attributes_find(attributes, "elsewhere");
    assert_int_equal(found->size, sizeof(uint32_t) + strlen(wanted));
    assert_memory_equal(found->bytes + sizeof(uint32_t), wanted, strlen(wanted));
    slab_release(attributes);
    slab_node_release(&root);
    slab_session_free(session);
}

static void a_reference_follows_the_file_that_it_names(void **)
{
    slab_error err;
    slab_catalog *catalog;
    const char *folder = test_folder(), *path = "references.h5/revised";
    test_copy_file(FIXTURES "/value/long.h5", test_path(folder, "long.h5"));
    test_copy_file(FIXTURES "/value/references.h5", test_path(folder, "references.h5"));
    assert_ok(slab_catalog_open(folder, NULL, &catalog, &err));
    while (!planned_digest(catalog, path, "7"))
        usleep(20000);
    uint64_t outward = planned_digest(catalog, path, "0,7"),
             inward = planned_digest(catalog, path, ":7");
    expect_attribute(catalog, "{\"path\":\"/long\",\"file\":\"long.h5\"}");

    assert_int_equal(unlink(test_path(folder, "long.h5")), 0);
    assert_int_not_equal(planned_digest(catalog, path, "0,7"), outward);
    assert_int_equal(planned_digest(catalog, path, ":7"), inward);
    expect_attribute(catalog, "null");
    assert_int_equal(planned_digest(catalog, "references.h5/many_unset", ":"), 0);
    slab_catalog_close(catalog);
}

static void join_is_refused(void **state)
{
    slab_error err;
    slab_chain body = {};
    assert_fails(test_query(*state, "long.h5/long", &(slab_query){.join = "plain"}, &body, &err),
                 SLAB_INVALID, "join= is for RecordIO");
}

static slab_catalog *open_with_limits(uint64_t cache_bytes, uint64_t element_bytes)
{
    slab_error err;
    slab_catalog *catalog;
    slab_options options = slab_default_options();
    options.cache_bytes = cache_bytes;
    options.limits.chunk_bytes = element_bytes;
    assert_ok(slab_catalog_open(FIXTURES "/value", &options, &catalog, &err));
    return catalog;
}

static void strings_scattered_over_many_collections_read_without_a_cache(void **)
{
    slab_error err;
    slab_chain body = {};
    slab_catalog *catalog = open_with_limits(0, 1 << 20);
    assert_ok(test_query(catalog, "heaps.h5/scattered", &(slab_query){}, &body, &err));
    assert_int_equal(body.length, 260 * 304);
    for (int row = 0; row < 260; row++) {
        char got[304], wanted[305] = {U32(300)};
        snprintf(wanted + 4, 301, "%0300d", row);
        slab_chain_read(&body, got, sizeof got);
        assert_memory_equal(got, wanted, sizeof got);
    }
    slab_chain_clear(&body);
    slab_catalog_close(catalog);
}

/* Rows of long.h5's dataset, whose sequences have 1, 70000 and 1 bytes. */
static slab_status read_long(slab_catalog *catalog, slab_slice rows, uint64_t most_bytes,
                             slab_chain *into, slab_error *err)
{
    slab_session *session = slab_session_new(catalog);
    slab_node node;
    assert_int_equal(slab_lookup(session, "long.h5/long", &node, err), SLAB_OK);
    slab_chain_clear(into);
    slab_status status =
        slab_hdf5_format.read(&node, &(slab_box){.rank = 1, .axes = {rows}},
                              &(slab_read_options){.most_bytes = most_bytes}, into, err);
    slab_node_release(&node);
    slab_session_free(session);
    return status;
}

static void a_batch_keeps_to_its_allowance(void **state)
{
    slab_error err;
    slab_chain body = {};
    assert_int_equal(read_long(*state, (slab_slice){0, 1, 3}, 70013, &body, &err), SLAB_OVERSIZE);
    assert_ok(read_long(*state, (slab_slice){1, 1, 1}, 100, &body, &err));
    assert_ok(read_long(*state, (slab_slice){0, 1, 3}, 70014, &body, &err));
    const uint8_t *bytes = slab_chain_flatten(&body);
    assert_memory_equal(bytes, ((uint8_t[]){U32(1), 1, U32(70000)}), 9);
    for (size_t i = 0; i < 70000; i++)
        assert_int_equal(bytes[9 + i], i % 251);
    assert_memory_equal(bytes + 70009, ((uint8_t[]){U32(1), 2}), 5);
    slab_chain_clear(&body);
}

static void an_element_keeps_to_the_limit(void **)
{
    slab_error err;
    slab_chain body = {};
    slab_catalog *catalog = open_with_limits(1 << 20, 1000);
    assert_ok(read_long(catalog, (slab_slice){0, 2, 2}, 0, &body, &err));
    assert_fails(read_long(catalog, (slab_slice){0, 1, 3}, 0, &body, &err), SLAB_LIMIT, "1000");
    slab_chain_clear(&body);
    slab_catalog_close(catalog);
}

/* Reads the first string, "héllo", after changing bytes at a distance from a landmark. */
static slab_status read_changed(slab_cursor landmark, int distance, slab_cursor change,
                                slab_error *err)
{
    size_t size;
    uint8_t *bytes = test_read_file(FIXTURES "/value/types_earliest.h5", &size);
    uint8_t *found = memmem(bytes, size, landmark.bytes, landmark.size);
    assert_non_null(found);
    memcpy(found + distance, change.bytes, change.size);
    const char *folder = test_folder();
    test_write_file(test_path(folder, "a.h5"), bytes, size);
    free(bytes);

    slab_catalog *catalog;
    slab_chain body = {};
    assert_int_equal(slab_catalog_open(folder, NULL, &catalog, err), SLAB_OK);
    slab_status status =
        test_query(catalog, "a.h5/strings", &(slab_query){.rows = "0"}, &body, err);
    if (status == SLAB_OK)
        assert_string_equal(test_text(&body), "héllo");
    slab_chain_clear(&body);
    slab_catalog_close(catalog);
    return status;
}

#define COLLECTION BYTES('G', 'C', 'O', 'L')
#define TEXT BYTES('h', 0xc3, 0xa9)

static void an_undersized_collection_reads(void **)
{
    slab_error err;
    assert_ok(read_changed(COLLECTION, 8, BYTES(U32(200)), &err));
}

static void damaged_heaps_are_refused(void **)
{
    slab_error err;
    assert_fails(read_changed(COLLECTION, 0, BYTES('X'), &err), SLAB_CORRUPT, "signature");
    assert_fails(read_changed(COLLECTION, 14, BYTES(1), &err), SLAB_CORRUPT, "global heap");
    assert_fails(read_changed(COLLECTION, 8, BYTES(U32(0)), &err), SLAB_CORRUPT, "no object");
    assert_fails(read_changed(TEXT, -8, BYTES(U32(5000)), &err), SLAB_CORRUPT, "no object");
    assert_fails(read_changed(TEXT, -8, BYTES(5), &err), SLAB_CORRUPT, "too short");
}

/* Each level is a sequence of sequences, and all are the one heap object, which names itself. */
static void a_sequence_bomb_stops_early(void **state)
{
    enum { LEVELS = 8, WIDTH = 200, ID_SIZE = 16 };
    size_t size;
    uint8_t *bytes = test_read_file(FIXTURES "/value/types_earliest.h5", &size);
    uint8_t *heap = memmem(bytes, size, "GCOL", 4);
    assert_non_null(heap);
    const uint8_t id[ID_SIZE] = {U32(WIDTH), U32(heap - bytes), U32(0), U32(1)};
    memcpy(heap + 16, (uint8_t[]){U32(1), U32(0), U32(WIDTH * ID_SIZE)}, 12);
    for (size_t i = 0; i < WIDTH; i++)
        memcpy(heap + 32 + i * ID_SIZE, id, ID_SIZE);

    slab_error err;
    slab_arena arena = {};
    slab_chain message = {}, body = {};
    for (int level = 0; level < LEVELS; level++)
        put(&message, BYTES(TYPE(1, SLAB_SEQUENCE, 0, ID_SIZE)));
    put(&message, BYTES(FLOAT32));
    h5_datatype datatype = parse_datatype(cursor_over(&message), &arena);
    slab_session *session = slab_session_new(*state);
    slab_node root;
    assert_ok(slab_open_memory(session, bytes, size, &root, &err));
    assert_fails(h5_convert(session, root.file, &datatype, id, 1, 0, &body, &err), SLAB_LIMIT,
                 "a file of this size");
    slab_node_release(&root);
    slab_session_free(session);
    slab_chain_clear(&body);
    slab_chain_clear(&message);
    slab_arena_clear(&arena);
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unusual_numbers_become_standard_ones),
        cmocka_unit_test(every_class_reads_in_old_and_new_files),
        cmocka_unit_test(original_references_resolve),
        cmocka_unit_test(join_is_refused),
        cmocka_unit_test(revised_references_resolve),
        cmocka_unit_test(a_reference_follows_the_file_that_it_names),
        cmocka_unit_test(a_reference_into_an_absent_file_is_null),
        cmocka_unit_test(strings_scattered_over_many_collections_read_without_a_cache),
        cmocka_unit_test(a_batch_keeps_to_its_allowance),
        cmocka_unit_test(an_element_keeps_to_the_limit),
        cmocka_unit_test(an_undersized_collection_reads),
        cmocka_unit_test(damaged_heaps_are_refused),
        cmocka_unit_test(a_sequence_bomb_stops_early),
    };
    return cmocka_run_group_tests(tests, open_fixtures, close_fixtures);
}
