/* Index files, as people have them and as they go wrong. */
#include "served.h"

#include <stdio.h>
#include <unistd.h>

/* Three records, at offsets 0, 12 and 24. */
static void save_indexed(const char *index)
{
    add_text(&file, "a");
    add_text(&file, "bb");
    add_text(&file, "ccc");
    save(&file, folder, "a.rec");
    save_text(index, folder, "a.idx");
}

static void reads_every_spelling_alike(void **)
{
    static const char *const spellings[] = {
        "7\t0\n3\t12\n900\t24\n",        "7\t0\r\n3\t12\r\n900\t24\r\n",
        "7\t0\r3\t12\r900\t24\r",        "\xef\xbb\xbf\x37\t0\n3\t12\n900\t24",
        "7 0\n  3   12 \n900 \t 24\t\n", "\n7\t0\n\n \t\r\n3\t12\n900\t24\n\n",
        "900\t24\n7\t0\n3\t12\n",        "7\t0\n3\t12\n3\t12\n900\t24\n7\t0\n",
    };
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        save_indexed(spellings[i]);
        assert_json("[7,3,900]", "keys", ALL);
        assert_json("[1,2,3]", "sizes", ALL);
        assert_bytes("bb", "records", .key = "3");
        assert_fails(READ("records", .key = "1"), SLAB_NOT_FOUND, "no record has the key '1'");
    }
}

static void keeps_keys_as_they_are_written(void **)
{
    save_indexed("18446744073709551615\t0\n0\t12\n");
    assert_json("[18446744073709551615,0]", "keys", ALL);
    save_indexed("5\t0\n-9223372036854775808\t12\n");
    assert_json("[5,-9223372036854775808]", "keys", ALL);
    assert_bytes("bb", "records", .key = "-9223372036854775808");
    save_indexed("18446744073709551615\t0\n-1\t12\n");
    assert_json("[\"18446744073709551615\",\"-1\"]", "keys", ALL);
    save_indexed("7\t0\n007\t12\nmy cat.jpg\t24\n");
    assert_json("[\"7\",\"007\",\"my cat.jpg\"]", "keys", ALL);
    assert_bytes("bb", "records", .key = "007");
    assert_bytes("ccc", "records", .key = "my cat.jpg");
}

static void resolves_repeats_as_mxnet_does(void **)
{
    save_indexed("1\t24\n1\t0\n2\t12\n3\t12\n");
    assert_json("[1,3,1]", "keys", ALL);
    assert_bytes("a", "records", .key = "1");
    assert_bytes("bb", "records", .key = "2");
}

/* In one session, so that the index is read once and comes to have a hash table. */
static void expect_steady_keys(const char *index, const char *repeated, const char *alias)
{
    save_indexed(index);
    slab_session *session = slab_session_new(catalog);
    slab_node sizes;
    assert_ok(slab_lookup(session, "a.rec/sizes", &sizes, &err));
    for (int i = 0; i < 20; i++) {
        slab_chain_clear(&reply);
        assert_ok(
            slab_read(&sizes, &(slab_query){.key = repeated, .format = "json"}, &reply, &err));
        assert_ok(slab_read(&sizes, &(slab_query){.key = alias, .format = "json"}, &reply, &err));
        assert_string_equal(test_text(&reply), "12");
        assert_fails(slab_read(&sizes, &(slab_query){.key = "9"}, &reply, &err), SLAB_NOT_FOUND,
                     "'9'");
    }
    slab_node_release(&sizes);
    slab_session_free(session);
}

static void finds_keys_alike_with_a_hash_table(void **)
{
    expect_steady_keys("1\t24\n1\t0\n2\t12\n3\t12\n", "1", "2");
    expect_steady_keys("a\t24\na\t0\nb\t12\nc\t12\n", "a", "b");
}

static void shows_only_listed_records(void **)
{
    save_indexed("0\t0\n2\t24\n");
    assert_bytes(MAGIC "\1\0\0\0a\0\0\0" MAGIC "\3\0\0\0ccc\0", "records", .format = "recordio");
    assert_json("[0]", "keys", .part = "0/3");
    assert_json("[]", "keys", .part = "1/3");
    assert_json("[2]", "keys", .part = "2/3");
    save_text("", folder, "a.idx");
    assert_json("[0,1,2]", "keys", ALL);
    assert_contains(notice(), "index is empty");
    assert_int_equal(unlink(test_path(folder, "a.idx")), 0);
    assert_string_equal(notice(), "");
}

static void names_the_line_that_points_at_no_record(void **)
{
    static const char *const wrong[] = {"13", "16", "36", "18446744073709551615"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        char index[64];
        snprintf(index, sizeof index, "0\t0\r\n\r\n1\t%s\r\n", wrong[i]);
        save_indexed(index);
        assert_bytes("a", "records", .rows = "0");
        assert_fails(READ("records", .key = "1"), SLAB_CORRUPT, "a.idx: line 3 points at no");
        assert_fails(READ("records", .format = "recordio"), SLAB_CORRUPT, "slabd index");
        assert_fails(READ("sizes", .part = "0/1"), SLAB_CORRUPT, "line 3");
    }
}

static void names_the_line_that_is_malformed(void **)
{
    static const char *const wrong[] = {
        "0\t0\n12\n",     "0\t0\n1\t-12\n", "0\t0\n1\t0\t12\n",
        "0\t0\n1 0 12\n", "0\t0\n1,12\n",   "0\t0\n1\t18446744073709551616\n",
    };
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        save_indexed(wrong[i]);
        assert_fails(READ("records", ALL), SLAB_CORRUPT, "a.idx: line 2 is not a key");
    }
    save_indexed("\xff\xfe\x30");
    assert_fails(READ("records", ALL), SLAB_CORRUPT, "UTF-16");
}

/* Records of 12 bytes, so that 120 cut short is another record's offset, and 132 is nobody's. */
static void save_dozen(void)
{
    for (int i = 0; i < 12; i++)
        add_part(&file, 0, &(char){(char)('a' + i)}, 1);
    save(&file, folder, "a.rec");
}

static void leaves_out_a_line_until_its_offset_is_whole(void **)
{
    static const char *const prefixes[] = {"", "-1", "cat "};
    save_dozen();
    for (size_t kind = 0; kind < sizeof prefixes / sizeof *prefixes; kind++) {
        char index[256];
        int size = sprintf(index, "%s0\t0\n", prefixes[kind]);
        for (size_t row = 1; row < 12; row++) {
            int start = size;
            size += sprintf(index + size, "%s%zu\t%zu\n", prefixes[kind], row, 12 * row);
            for (int written = start + 1; written <= size; written++) {
                test_write_file(test_path(folder, "a.idx"), index, (size_t)written);
                bool whole = written >= size - 1;
                assert_ok(READ("sizes", ALL));
                assert_int_equal(reply.length / sizeof(uint64_t), row + whole);
                assert_contains(notice(), whole ? "" : "is half written");
            }
        }
    }
}

static void gives_no_record_for_a_half_written_line(void **)
{
    save_dozen();
    save_text("1\t12\n9\t108\n10\t12", folder, "a.idx");
    assert_json("[1,9]", "keys", ALL);
    assert_fails(READ("records", .key = "10"), SLAB_NOT_FOUND, "no record has the key");
    assert_contains(notice(), "line 3 of the index is half written");
    save_text("8\t96\n9\t108\n10\t12", folder, "a.idx");
    assert_json("[8,9]", "keys", ALL);
    save_text("1\t12\n11\t132\n12\t144\n13\t15", folder, "a.idx"); /* ahead of the records */
    assert_fails(READ("records", .key = "13"), SLAB_NOT_FOUND, "no record has the key");
}

static void takes_a_whole_last_line_without_its_end(void **)
{
    static const char *const indexes[] = {"11\t132\n7\t12", "3\t36\n7\t12", "9\t108\n0\t0\n7\t12",
                                          "1\t12\n11\t132\n7\t12", "7\t12"};
    save_dozen();
    for (size_t i = 0; i < sizeof indexes / sizeof *indexes; i++) {
        save_text(indexes[i], folder, "a.idx");
        assert_bytes("b", "records", .key = "7");
        assert_string_equal(notice(), "");
    }
    save_text("0\t0\n7\t50", folder, "a.idx"); /* no further digit could mend it */
    assert_fails(READ("records", .key = "7"), SLAB_CORRUPT, "line 2 points at no record");
    save_text("0\t0\n7,12", folder, "a.idx");
    assert_fails(READ("records", ALL), SLAB_CORRUPT, "line 2 is not a key");
}

static void leaves_out_what_a_truncation_took(void **)
{
    save_indexed("0\t0\n1\t12\n2\t24\n");
    assert_int_equal(truncate(test_path(folder, "a.rec"), 21), 0);
    assert_json("[1]", "sizes", ALL);
    assert_contains(notice(), "truncated: the record at offset 12");
    assert_fails(READ("records", .key = "2"), SLAB_CORRUPT, "truncated");
}

/* Long enough that lines, and CRLF pairs, straddle the pieces in which it is read. */
static void sorts_a_long_shuffled_index(void **)
{
    enum { COUNT = 50000, STRIDE = 7919 };
    slab_chain index = {};
    for (uint32_t i = 0; i < COUNT; i++) {
        add_part(&file, 0, &i, sizeof i);
        uint32_t row = i * STRIDE % COUNT;
        slab_chain_printf(&index, "%u\t%u\r\n", 3 * row, 12 * row);
    }
    slab_chain_text(&index, "1\t9999999\r\n");
    save(&file, folder, "a.rec");
    save(&index, folder, "a.idx");
    assert_ok(READ("keys", .rows = ":50000"));
    for (uint64_t row = 0, key = 0; row < COUNT; row++) {
        assert_int_equal(slab_chain_read(&reply, &key, sizeof key), sizeof key);
        assert_int_equal(key, 3 * row);
    }
    assert_bytes("\x34\x12\0\0", "records", .key = "13980");
    assert_fails(READ("records", .key = "1"), SLAB_CORRUPT, "line 50001");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        served_test(reads_every_spelling_alike),
        served_test(keeps_keys_as_they_are_written),
        served_test(resolves_repeats_as_mxnet_does),
        served_test(finds_keys_alike_with_a_hash_table),
        served_test(shows_only_listed_records),
        served_test(names_the_line_that_points_at_no_record),
        served_test(names_the_line_that_is_malformed),
        served_test(leaves_out_a_line_until_its_offset_is_whole),
        served_test(gives_no_record_for_a_half_written_line),
        served_test(takes_a_whole_last_line_without_its_end),
        served_test(leaves_out_what_a_truncation_took),
        served_test(sorts_a_long_shuffled_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
