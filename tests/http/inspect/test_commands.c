/* slabd inspect and slabd verify. */
#include "server.h"

#include <stdio.h>
#include <stdlib.h>

#define NEWEST FIXTURES "/hdf5/newest.h5"
#define DEEP FIXTURES "/hdf5/deep_trees.h5"

typedef struct {
    char path[256];
    char where[32]; /* "offset 1234: " */
} damaged_file;

/* A copy with one bit changed in block number `index` of those with that signature. */
static damaged_file damage(const char *original, const char *signature, int index)
{
    size_t size;
    uint8_t *bytes = test_read_file(original, &size);
    size_t at = 0;
    while (at + 9 < size && (memcmp(bytes + at, signature, 4) != 0 || index-- > 0))
        at++;
    assert_true(at + 9 < size);
    bytes[at + 9] ^= 1;
    damaged_file copy;
    snprintf(copy.where, sizeof copy.where, "offset %zu: ", at);
    snprintf(copy.path, sizeof copy.path, "%s", test_path(test_folder(), "damaged.h5"));
    test_write_file(copy.path, bytes, size);
    free(bytes);
    return copy;
}

static size_t occurrences(const char *text, const char *words)
{
    size_t count = 0;
    for (; (text = strstr(text, words)); text++)
        count++;
    return count;
}

static void the_text_is_indented_and_aligned(void **)
{
    const test_outcome *run = test_run(LIST("inspect", NEWEST "/grid"));
    assert_int_equal(run->status, 0);
    assert_contains(run->out, "\n  kind     dataset\n  version  2\n");
    assert_contains(run->out, "shape=[20, 20] maxshape=[-, -]");
    assert_contains(run->out, "\n  internal node at ");
    assert_contains(run->out, "\n    leaf node at ");
    assert_contains(run->out, "\n      offset   address  size  filter_mask\n      [0, 0]     2");
    assert_int_equal(occurrences(run->out, "     4            0\n"), 100);
    assert_null(strstr(run->out, " \n"));
}

static void chunks_are_listed_whatever_their_index(void **)
{
    const test_outcome *run = test_run(LIST("inspect", NEWEST "/checked"));
    assert_contains(run->out, "fixed array");
    assert_int_equal(occurrences(run->out, "    44            0\n"), 4);
}

static void it_says_where_unchunked_values_lie(void **)
{
    const test_outcome *run = test_run(LIST("inspect", NEWEST "/values"));
    assert_contains(run->out, "layout=contiguous address=");
    run = test_run(LIST("inspect", FIXTURES "/storage/external.h5/split"));
    assert_contains(run->out, "\nSources\n");
    assert_contains(run->out, "second.raw        0    80\n");
    run = test_run(LIST("inspect", FIXTURES "/storage/virtual_newest.h5/interleaved"));
    assert_contains(run->out, "source1.h5  ");
}

static void names_cannot_drive_the_terminal(void **)
{
    const test_outcome *run = test_run(LIST("inspect", NEWEST "/odd"));
    assert_contains(run->out, "[31mred");
    assert_null(strchr(run->out, '\033'));
}

static void json_has_nodes_on_request(void **)
{
    const test_outcome *run = test_run(LIST("inspect", "--json", DEEP "/deep"));
    json_t *object = json_loads(run->out, 0, NULL);
    assert_int_equal(json_array_size(json_object_get(object, "btrees")), 4);
    assert_int_equal(occurrences(run->out, "\"kind\": \"leaf\""), 0);
    json_decref(object);
    run = test_run(LIST("inspect", "--json", "--nodes", test_path(DEEP, "deep")));
    assert_int_equal(occurrences(run->out, "\"kind\": \"leaf\""), 146);
}

static void a_damaged_tree_shows_the_rest_and_where_it_stopped(void **)
{
    damaged_file file = damage(DEEP, "BTLF", 20);
    const test_outcome *run = test_run(LIST("inspect", test_path(file.path, "deep")));
    assert_int_equal(run->status, 1);
    assert_int_equal(occurrences(run->out, "STOPPED: "), 1);
    assert_contains(run->out, file.where);
    assert_int_equal(occurrences(run->out, "leaf node at "), 146);
    assert_contains(run->err, "B-tree leaf node fails its checksum");
}

static void a_damaged_heap_hides_no_record(void **)
{
    size_t records = occurrences(test_run(LIST("inspect", DEEP "/deep"))->out, "  00");
    assert_true(records >= 1000);
    damaged_file file = damage(DEEP, "FHDB", 1);
    const test_outcome *run = test_run(LIST("inspect", test_path(file.path, "deep")));
    assert_contains(run->out, file.where);
    assert_int_equal(occurrences(run->out, "  00"), records);
}

static void a_damaged_header_shows_the_messages_before_the_fault(void **)
{
    damaged_file file = damage(DEEP, "OCHK", 0);
    const test_outcome *run = test_run(LIST("inspect", test_path(file.path, "deep")));
    assert_int_equal(run->status, 1);
    assert_contains(run->out, "continuation");
    assert_contains(run->out, "STOPPED: ");
    assert_contains(run->out, file.where);
}

static void a_damaged_root_is_shown_and_judged(void **)
{
    damaged_file file = damage(NEWEST, "OHDR", 0);
    const test_outcome *run = test_run(LIST("inspect", file.path));
    assert_int_equal(run->status, 1);
    assert_contains(run->out, "\nSuperblock\n");
    assert_contains(run->out, "STOPPED: offset 48: object header fails its checksum");
    assert_contains(test_run(LIST("verify", file.path))->out, "DAMAGED, 1 problem in 1 object\n");
    assert_contains(test_run(LIST("get", file.path))->err, file.where);
}

static void a_damaged_superblock_is_judged(void **)
{
    damaged_file file = damage(NEWEST, "\211HDF", 0);
    const test_outcome *run = test_run(LIST("verify", file.path));
    assert_int_equal(run->status, 1);
    assert_contains(run->out, "/: offset 0: superblock");
    assert_contains(run->out, "DAMAGED");
}

static void verify_judges_each_file(void **)
{
    const test_outcome *run = test_run(LIST("verify", NEWEST, DEEP));
    assert_int_equal(run->status, 0);
    assert_string_equal(run->out, NEWEST ": ok, 13 objects\n" DEEP ": ok, 3 objects\n");
    assert_string_equal(run->err, "");

    damaged_file file = damage(DEEP, "BTLF", 20);
    const char *sound = NEWEST;
    run = test_run(LIST("verify", file.path, "/no/such.h5", sound));
    assert_int_equal(run->status, 1);
    assert_contains(run->out, "damaged.h5: /deep: ");
    assert_contains(run->out, file.where);
    assert_contains(run->out, "damaged.h5: DAMAGED, 1 problem in 3 objects\n");
    assert_contains(run->out, NEWEST ": ok");
    assert_contains(run->err, "/no/such.h5");
}

static void verify_names_each_fault_once(void **)
{
    size_t size;
    uint8_t *bytes = test_read_file(DEEP, &size);
    bytes[27062] = bytes[13750] = 0xaa; /* in two trees of one group */
    const char *path = test_path(test_folder(), "twice.h5");
    test_write_file(path, bytes, size);
    free(bytes);
    assert_contains(test_run(LIST("verify", path))->out, "DAMAGED, 2 problems");
}

static void verify_reads_recordio_too(void **)
{
    const uint32_t words[] = {0xced7230a, 4, 1, 0xced7230a, 8, 2, 3};
    const char *path = test_path(test_folder(), "records.rec");
    test_write_file(path, words, sizeof words);
    assert_int_equal(test_run(LIST("verify", path))->status, 0);
    test_write_file(path, words, sizeof words - 4);
    const test_outcome *run = test_run(LIST("verify", path));
    assert_int_equal(run->status, 1);
    assert_contains(run->out, "offset 12");
}

static void misuse_is_explained(void **)
{
    assert_int_equal(test_run(LIST("inspect"))->status, 2);
    assert_int_equal(test_run(LIST("inspect", NEWEST, DEEP))->status, 2);
    assert_int_equal(test_run(LIST("verify"))->status, 2);
    assert_contains(test_run(LIST("verify", NEWEST "/grid"))->err, "name a whole file");
    assert_contains(test_run(LIST("inspect", NEWEST "/nothing"))->err, "nothing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_text_is_indented_and_aligned),
        cmocka_unit_test(chunks_are_listed_whatever_their_index),
        cmocka_unit_test(it_says_where_unchunked_values_lie),
        cmocka_unit_test(names_cannot_drive_the_terminal),
        cmocka_unit_test(json_has_nodes_on_request),
        cmocka_unit_test(a_damaged_tree_shows_the_rest_and_where_it_stopped),
        cmocka_unit_test(a_damaged_heap_hides_no_record),
        cmocka_unit_test(a_damaged_header_shows_the_messages_before_the_fault),
        cmocka_unit_test(a_damaged_root_is_shown_and_judged),
        cmocka_unit_test(a_damaged_superblock_is_judged),
        cmocka_unit_test(verify_judges_each_file),
        cmocka_unit_test(verify_names_each_fault_once),
        cmocka_unit_test(verify_reads_recordio_too),
        cmocka_unit_test(misuse_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
