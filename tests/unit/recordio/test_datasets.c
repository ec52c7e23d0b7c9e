/* A file's datasets: their values, and how they follow a file that changes. */
#include "recordio/column.h"

#include "served.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define LABELS(...) ((const float[]){__VA_ARGS__})

enum { LARGE_COUNT = 20000, LARGE_FRAME = 1024 };

static void serves_records_sizes_and_keys(void **)
{
    add_text(&file, "hi");
    add_text(&file, "");
    add_part(&file, 1, BYTES("wxyz"));
    add_part(&file, 3, BYTES("!"));
    save(&file, folder, "a.rec");
    assert_json("[2,0,9]", "sizes", ALL);
    assert_json("[2,0,5]", "sizes", .join = "plain");
    assert_json("[2,0]", "keys", .rows = "2,0");
    assert_json("[\"aGk=\",\"\"]", "records", .rows = ":2");
    assert_bytes("\2\0\0\0hi\x09\0\0\0wxyz" MAGIC "!", "records", .rows = "::2");
    assert_bytes("hi", "records", .key = "0");
    assert_bytes("", "records", .rows = "1");
    assert_bytes("wxyz!", "records", .rows = "-1", .join = "plain");
    assert_fails(READ("records", .key = "3"), SLAB_NOT_FOUND, "keys are row numbers");
    assert_fails(READ("labels", ALL), SLAB_NOT_FOUND, "labels");
    assert_fails(READ("records", .missing = "fill"), SLAB_INVALID, "missing= is for HDF5");
}

static void reframes_plain_splits_for_dmlc(void **)
{
    for (int indexed = 0; indexed < 2; indexed++) {
        add_part(&file, 1, BYTES("x"));
        add_part(&file, 3, BYTES("y"));
        add_text(&file, "");
        save(&file, folder, "a.rec");
        save_text(indexed ? "0\t0\n1\t24\n" : "", folder, "a.idx");
        assert_bytes(MAGIC "\2\0\0\0xy\0\0" MAGIC "\0\0\0\0", "records", .format = "recordio");
    }
}

static void shapes_labels_by_their_counts(void **)
{
    add_image(&file, 70, 0, LABELS(1.5F), JPEG);
    add_text(&file, "no header");
    add_image(&file, 72, 1, LABELS(2.5F), PNG);
    save(&file, folder, "a.rec");
    assert_json("[1.5,null,2.5]", "labels", ALL);
    assert_json("[70,0,72]", "ids", ALL);
    assert_bytes(PNG, "images", .rows = "2");
    assert_bytes("", "images", .rows = "1");

    add_image(&file, 0, 3, LABELS(1.5F, 2.5F, 3.5F), JPEG);
    add_image(&file, 1, 3, LABELS(4.5F, 5.5F, 6.5F), JPEG);
    save(&file, folder, "a.rec");
    assert_json("[[1.5,2.5,3.5],[4.5,5.5,6.5]]", "labels", ALL);
    assert_json("[[1.5,3.5],[4.5,6.5]]", "labels", .select = ":,::2");
    assert_json("[2.5,5.5]", "labels", .select = ":,1");
    assert_bytes(JPEG, "images", .rows = "1");
}

static void keeps_insightface_records_apart(void **)
{
    add_image(&file, 0, 2, LABELS(2.5F, 3.5F), "");
    add_image(&file, 1, 0, LABELS(0.5F), JPEG);
    add_image(&file, 2, 2, LABELS(1.5F, 2.5F), "");
    save(&file, folder, "a.rec");
    assert_json("[[2.5,3.5],[0.5],[1.5,2.5]]", "labels", ALL);
    assert_bytes("\0\0\0\0\x09\0\0\0" JPEG "\0\0\0\0", "images", ALL);
}

static void finds_a_header_that_was_split(void **)
{
    add_part(&file, 1, BYTES("\0\0\0\0\0\0\xc0\x3f"));
    add_part(&file, 3, BYTES("\0\0\0\0\0\0\0\0\0\0\0\0" JPEG));
    save(&file, folder, "a.rec");
    assert_json("[3470205706]", "ids", ALL);
    assert_json("[1.5]", "labels", ALL);
    assert_bytes(JPEG, "images", .rows = "0");
}

static void survives_truncation(void **)
{
    add_text(&file, "a");
    slab_chain_write(&file, BYTES(MAGIC "\4\0\0\0wx"));
    save(&file, folder, "a.rec");
    assert_json("[1]", "sizes", ALL);
    assert_contains(notice(), "truncated: the record at offset 12");
    slab_chain_text(&file, "yz");
    append(&file, folder, "a.rec");
    assert_json("[1,4]", "sizes", ALL);
    assert_string_equal(notice(), "");
}

static void serves_what_precedes_damage_but_never_as_the_whole(void **)
{
    static const char cause[] = "offset 24: record header lacks the magic";
    add_text(&file, "a");
    add_text(&file, "bb");
    slab_chain_text(&file, "bad header..");
    add_text(&file, "lost");
    save(&file, folder, "a.rec");
    assert_contains(notice(), cause);
    assert_contains(notice(), "rows=:2");
    assert_json("[1,2]", "sizes", .rows = ":2");
    assert_json("[2,1]", "sizes", .rows = "1,0");
    assert_json("[1,2]", "sizes", .part = "0/2");
    assert_bytes("bb", "records", .key = "1");

    const slab_query beyond[] = {{.format = "json"}, {.rows = "1:"},    {.rows = ":3"},
                                 {.rows = "-1"},     {.rows = ":-1"},   {.rows = "0,2"},
                                 {.rows = "7:9"},    {.select = "..."}, {.part = "1/2"},
                                 {.part = "3/4"},    {.key = "2"},      {.reduce = "stats"}};
    for (size_t i = 0; i < sizeof beyond / sizeof *beyond; i++)
        assert_fails(read_dataset("sizes", beyond[i]), SLAB_CORRUPT, cause);
    assert_fails(READ("sizes", .rows = "x"), SLAB_INVALID, "the shape is [2]");
}

/* Over 1 GiB, most of it a hole, so that labels are only sampled. */
static void finds_odd_labels_near_the_ends_of_a_huge_file(void **)
{
    enum { COUNT = 70000, FILLERS = 3, FILLER_SIZE = 400 << 20 };
    for (unsigned odd = 3; odd < COUNT; odd += COUNT - 7) {
        for (unsigned i = 0; i < COUNT; i++)
            add_image(&file, i, i == odd ? 2 : 0, LABELS(1.5F, 2.5F), i == odd ? "" : JPEG);
        off_t size = (off_t)file.length;
        save(&file, folder, "a.rec");
        for (unsigned i = 0; i < FILLERS; i++) {
            slab_chain_write(&file, BYTES(MAGIC));
            slab_chain_write(&file, &(uint32_t){FILLER_SIZE}, sizeof(uint32_t));
            size += (off_t)file.length + FILLER_SIZE;
            append(&file, folder, "a.rec");
            assert_int_equal(truncate(test_path(folder, "a.rec"), size), 0);
        }
        assert_json("[1.5,2.5]", "labels", .rows = odd == 3 ? "3" : "69996");
    }
}

/* Too large to be scanned afresh as a matter of course. Each record starts with its number. */
static void save_large(uint32_t count, size_t frame_size)
{
    uint32_t payload[LARGE_FRAME] = {};
    for (; payload[0] < count; payload[0]++)
        add_part(&file, 0, payload, frame_size - 8);
    save(&file, folder, "a.rec");
}

static void overwrite(off_t offset, const void *bytes, size_t size)
{
    int fd = open(test_path(folder, "a.rec"), O_WRONLY);
    assert_int_equal(pwrite(fd, bytes, size, offset), size);
    close(fd);
}

static void append_record(void)
{
    add_text(&file, "new");
    append(&file, folder, "a.rec");
}

/* Opens the file, and gives its audit the whole budget or none. Returns the laps that were left. */
static unsigned set_audit(bool funded, uint64_t next)
{
    slab_session *session = slab_session_new(catalog);
    slab_node root;
    assert_ok(slab_lookup(session, "a.rec", &root, &err));
    slab_audit *audit = &slab_node_table(&root)->audit;
    unsigned laps = audit->laps;
    audit->paid_until = funded ? 0 : UINT64_MAX;
    audit->next = next ? next : audit->next;
    slab_node_release(&root);
    slab_session_free(session);
    return laps;
}

static void finish_audit(void)
{
    while (set_audit(true, 0))
        continue;
}

/* Between the sampled rows. Every later row moves up by one, and keeps its bounds. */
static void let_row_30_swallow_the_next(void)
{
    overwrite(30 * LARGE_FRAME + 4, &(uint32_t){2 * LARGE_FRAME - 8}, 4);
}

static void renumbers_a_file_that_was_patched_and_grown(void **)
{
    save_large(LARGE_COUNT, LARGE_FRAME);
    assert_json("19999", "keys", .rows = "-1");
    let_row_30_swallow_the_next();
    append_record();
    assert_ok(READ("records", .rows = "100"));
    assert_memory_equal(test_text(&reply), &(uint32_t){101}, 4);
    assert_json("19999", "keys", .rows = "-1");

    overwrite(7 * LARGE_FRAME + 4, &(uint32_t){2 * LARGE_FRAME - 8}, 4); /* searched for images */
    append_record();
    assert_json("19999", "keys", .rows = "-1");
}

static void audits_the_rows_behind_a_lap_that_a_change_overtook(void **)
{
    save_large(LARGE_COUNT, LARGE_FRAME);
    set_audit(false, 0);
    append_record();
    assert_int_equal(set_audit(false, 5000), 1);
    let_row_30_swallow_the_next();
    append_record();
    assert_json("20001", "keys", .rows = "-1");
    finish_audit();
    assert_json("20000", "keys", .rows = "-1");
}

/* The damage to row 30 would stop a scan, and so shows when there is one. */
static void extends_a_grown_file_without_a_scan(void **)
{
    save_large(LARGE_COUNT, LARGE_FRAME);
    assert_json("19999", "keys", .rows = "-1");
    set_audit(false, 0);
    overwrite(30 * LARGE_FRAME, BYTES("gone"));
    append_record();
    assert_bytes("new", "records", .rows = "20000");
    assert_fails(READ("records", .rows = "30"), SLAB_BUSY, "rewritten");
    assert_fails(READ("records", .rows = "30"), SLAB_CORRUPT, "offset 30720");
}

static void checks_where_a_framed_range_starts(void **)
{
    save_large(LARGE_COUNT, LARGE_FRAME);
    assert_json("19999", "keys", .rows = "-1");
    set_audit(false, 0);
    overwrite(30 * LARGE_FRAME, BYTES("gone"));
    append_record();
    assert_fails(READ("records", .rows = "30:35", .format = "recordio"), SLAB_BUSY, "rewritten");
}

static bool has_reliable_digest(const char *path)
{
    slab_session *session = slab_session_new(catalog);
    slab_node root;
    uint64_t digest;
    assert_ok(slab_lookup(session, path, &root, &err));
    bool reliable = slab_session_digest(session, &digest);
    slab_node_release(&root);
    slab_session_free(session);
    return reliable;
}

static void vouches_for_no_reply_until_the_audit_ends(void **)
{
    save_large(LARGE_COUNT, LARGE_FRAME);
    set_audit(false, 0);
    append_record();
    add_text(&file, "a");
    save(&file, folder, "later.rec");
    while (!has_reliable_digest("later.rec"))
        usleep(20000);
    assert_false(has_reliable_digest("a.rec"));
    finish_audit();
    assert_true(has_reliable_digest("a.rec"));
}

static void numbered_shards_keep_their_own_index(void **)
{
    add_text(&file, "a");
    add_text(&file, "b");
    save(&file, folder, "a.001");
    save_text("7\t0\n", folder, "a.idx");
    save_text("8\t0\n9\t12\n", folder, "a.001.idx");
    assert_ok(test_query(catalog, "a.001/keys", &(slab_query){.format = "json"}, &reply, &err));
    assert_string_equal(test_text(&reply), "[8,9]");
}

static void scans_a_rewritten_file_afresh(void **)
{
    save_large(LARGE_COUNT, LARGE_FRAME);
    assert_json("19999", "keys", .rows = "-1");
    save_large(LARGE_COUNT * 3, LARGE_FRAME / 2); /* a record starts at every old offset */
    assert_json("59999", "keys", .rows = "-1");
    overwrite(LARGE_FRAME / 2 + 4, &(uint32_t){LARGE_FRAME - 8}, 4); /* row 1 swallows row 2 */
    assert_json("59998", "keys", .rows = "-1");
}

static void reads_many_records_in_order(void **)
{
    save_large(LARGE_COUNT, LARGE_FRAME);
    assert_ok(READ("records", .rows = "1::2"));
    assert_int_equal(reply.length, LARGE_COUNT / 2 * (LARGE_FRAME - 4));
    uint32_t value[LARGE_FRAME / 4 - 1];
    for (uint32_t row = 1; slab_chain_read(&reply, value, sizeof value); row += 2) {
        assert_int_equal(value[0], LARGE_FRAME - 8);
        assert_int_equal(value[1], row);
    }
}

static void a_session_outlives_an_append_but_not_a_rewrite(void **)
{
    save_large(3, LARGE_FRAME);
    slab_session *session = slab_session_new(catalog);
    slab_node root;
    assert_ok(slab_lookup(session, "a.rec", &root, &err));
    append_record();
    assert_ok(slab_session_conclude(session, SLAB_OK, &err));
    save_large(9, LARGE_FRAME / 2);
    assert_fails(slab_session_conclude(session, SLAB_OK, &err), SLAB_BUSY, "changed");
    slab_node_release(&root);
    slab_session_free(session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        served_test(serves_records_sizes_and_keys),
        served_test(reframes_plain_splits_for_dmlc),
        served_test(shapes_labels_by_their_counts),
        served_test(keeps_insightface_records_apart),
        served_test(finds_a_header_that_was_split),
        served_test(survives_truncation),
        served_test(serves_what_precedes_damage_but_never_as_the_whole),
        served_test(finds_odd_labels_near_the_ends_of_a_huge_file),
        served_test(renumbers_a_file_that_was_patched_and_grown),
        served_test(audits_the_rows_behind_a_lap_that_a_change_overtook),
        served_test(extends_a_grown_file_without_a_scan),
        served_test(checks_where_a_framed_range_starts),
        served_test(vouches_for_no_reply_until_the_audit_ends),
        served_test(numbered_shards_keep_their_own_index),
        served_test(scans_a_rewritten_file_afresh),
        served_test(reads_many_records_in_order),
        served_test(a_session_outlives_an_append_but_not_a_rewrite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
