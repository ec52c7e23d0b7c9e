/* The public writer, reader and chunk reader. */
#include "samples.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { RECORDS = 60, LONGEST = 9000 };

static slab_error err;

typedef struct {
    uint8_t bytes[RECORDS][LONGEST];
    size_t sizes[RECORDS];
    uint64_t offsets[RECORDS + 1];
} payloads;

/* Often empty, mostly short, and dense in magic words, aligned or not, and in false headers. */
static payloads *make_payloads(uint64_t seed)
{
    static payloads made;
    for (size_t i = 0; i < RECORDS; i++) {
        size_t size = made.sizes[i] = test_below(&seed, i % 10 ? 14 * (i % 5) + 1 : LONGEST);
        for (size_t at = 0; at < size; at++)
            made.bytes[i][at] = test_below(&seed, 2) ? (uint8_t)test_random(&seed) : 0;
        for (size_t at = 0; at + 4 <= size; at += test_below(&seed, 8) ? 4 : 2)
            if (test_below(&seed, size > 100 ? 500 : 2) == 0)
                memcpy(made.bytes[i] + at, MAGIC, 4); // NOLINT(bugprone-not-null-terminated-result)
    }
    return &made;
}

static int scratch_file(void)
{
    int fd = open(test_path(test_folder(), "a.rec"), O_RDWR | O_CREAT, 0600);
    assert_true(fd >= 0);
    return fd;
}

static int write_payloads(payloads *all)
{
    int fd = scratch_file();
    slab_record_writer *writer = slab_record_writer_new(fd);
    all->offsets[0] = 0;
    for (size_t i = 0; i < RECORDS; i++) {
        assert_ok(slab_record_write(writer, all->bytes[i], all->sizes[i], &err));
        all->offsets[i + 1] = slab_record_writer_tell(writer);
    }
    assert_true(slab_record_writer_splits(writer) > RECORDS / 2);
    assert_ok(slab_record_writer_flush(writer, &err));
    assert_int_equal(lseek(fd, 0, SEEK_END), all->offsets[RECORDS]);
    slab_record_writer_free(writer);
    return fd;
}

static void expect_record(slab_record_reader *reader, const void *bytes, size_t size)
{
    slab_record record;
    assert_ok(slab_record_read(reader, &record, &err));
    assert_int_equal(record.size, size);
    assert_memory_equal(record.bytes, bytes, size);
}

/* Each record comes once, in order, and in the part where dmlc puts it. */
static void expect_parts(slab_record_reader *reader, const payloads *all)
{
    for (uint64_t parts = 1; parts < RECORDS + 20; parts++) {
        uint64_t step = ((all->offsets[RECORDS] + parts - 1) / parts + 3) / 4 * 4;
        size_t next = 0;
        for (uint64_t index = 0; index < parts; index++) {
            assert_ok(slab_record_reader_part(reader, index, parts, &err));
            for (; !slab_record_reader_done(reader); next++) {
                assert_true(next < RECORDS);
                assert_int_equal(all->offsets[next] / step, index);
                expect_record(reader, all->bytes[next], all->sizes[next]);
            }
        }
        assert_int_equal(next, RECORDS);
    }
}

static void writes_the_bytes_that_dmlc_does(void **)
{
    static const char expected[] = MAGIC "\0\0\0\0" /* empty */
        MAGIC "\5\0\0\0x" MAGIC "\0\0\0"            /* not aligned, so not split */
        MAGIC "\4\0\0\x20wxyz" MAGIC "\0\0\0\x40" MAGIC "\1\0\0\x60!\0\0\0";
    int fd = scratch_file();
    slab_record_writer *writer = slab_record_writer_new(fd);
    assert_ok(slab_record_write(writer, NULL, 0, &err));
    assert_ok(slab_record_write(writer, BYTES("x" MAGIC), &err));
    assert_fails(slab_record_write(writer, "", SLAB_RECORD_LIMIT, &err), SLAB_LIMIT, "2^29");
    assert_ok(slab_record_write(writer, BYTES("wxyz" MAGIC MAGIC "!"), &err));
    assert_int_equal(slab_record_writer_splits(writer), 2);
    assert_ok(slab_record_writer_flush(writer, &err));
    slab_record_writer_free(writer);

    char written[sizeof expected];
    assert_int_equal(pread(fd, written, sizeof written, 0), sizeof expected - 1);
    assert_memory_equal(written, expected, sizeof expected - 1);
    close(fd);
}

static void reads_back_seeks_and_divides(void **)
{
    for (uint64_t seed = 1; seed <= 5; seed++) {
        payloads *all = make_payloads(seed);
        int fd = write_payloads(all);
        slab_record_reader *reader;
        assert_ok(slab_record_reader_open(fd, &reader, &err));
        for (size_t i = RECORDS; i-- > 0;) {
            slab_record_reader_seek(reader, all->offsets[i]);
            expect_record(reader, all->bytes[i], all->sizes[i]);
            assert_int_equal(slab_record_reader_tell(reader), all->offsets[i + 1]);
        }
        expect_parts(reader, all);
        assert_fails(slab_record_read(reader, NULL, &err), SLAB_NOT_FOUND, "no more");
        assert_fails(slab_record_reader_part(reader, 3, 3, &err), SLAB_INVALID, "no part 3 of 3");
        slab_record_reader_free(reader);
        close(fd);
    }
}

static void divides_memory_with_unescaped_magic_words(void **)
{
    payloads *all = make_payloads(9);
    slab_chain file = {};
    all->offsets[0] = 0;
    for (size_t i = 0; i < RECORDS; i++) {
        add_part(&file, 0, all->bytes[i], all->sizes[i]);
        all->offsets[i + 1] = file.length;
    }
    slab_record_reader *reader;
    assert_ok(slab_record_reader_over(slab_chain_flatten(&file), file.length, &reader, &err));
    expect_parts(reader, all);
    slab_record_reader_free(reader);
    slab_chain_clear(&file);
}

static void joins_parts_by_their_lengths_or_as_told(void **)
{
    slab_chain file = {};
    add_part(&file, 1, BYTES("wxyz"));
    add_part(&file, 3, BYTES("!"));
    add_part(&file, 1, BYTES("xyz"));
    add_part(&file, 3, BYTES("!"));
    slab_record_reader *reader;
    assert_ok(slab_record_reader_over(slab_chain_flatten(&file), file.length, &reader, &err));
    expect_record(reader, BYTES("wxyz" MAGIC "!"));
    expect_record(reader, BYTES("xyz!"));
    slab_record_reader_seek(reader, 0);
    slab_record_reader_set_join(reader, false);
    expect_record(reader, BYTES("wxyz!"));
    slab_record_reader_set_join(reader, true);
    expect_record(reader, BYTES("xyz" MAGIC "!"));
    slab_record_reader_free(reader);
    slab_chain_clear(&file);
}

static void expect_failure(const void *bytes, size_t size, bool truncated, const char *words)
{
    slab_record_reader *reader;
    assert_ok(slab_record_reader_over(bytes, size, &reader, &err));
    assert_fails(slab_record_read(reader, NULL, &err), SLAB_CORRUPT, words);
    assert_int_equal(slab_record_reader_truncated(reader), truncated);
    assert_int_equal(slab_record_reader_tell(reader), 0);
    slab_record_reader_free(reader);
}

static void tells_truncation_from_damage(void **)
{
    static const char split[] = MAGIC "\4\0\0\x20wxyz" MAGIC "\1\0\0\x60!\0\0\0";
    for (size_t size = 1; size < sizeof split - 1; size++)
        expect_failure(split, size, true, "ends inside");
    expect_failure(BYTES("not a record"), false, "offset 0: record header lacks the magic");
    expect_failure(BYTES("no"), false, "lacks the magic");
    expect_failure(BYTES(MAGIC "\0\0\0\x60"), false, "flag 3, which cannot start");
    expect_failure(BYTES(MAGIC "\0\0\0\x20" MAGIC "\0\0\0\0"), false, "offset 8");
}

static void reports_a_failed_write(void **)
{
    slab_record_writer *writer = slab_record_writer_new(-1);
    assert_ok(slab_record_write(writer, BYTES("x"), &err));
    assert_fails(slab_record_writer_flush(writer, &err), SLAB_IO, "cannot write records");
    slab_record_writer_free(writer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_the_bytes_that_dmlc_does),
        cmocka_unit_test(reads_back_seeks_and_divides),
        cmocka_unit_test(divides_memory_with_unescaped_magic_words),
        cmocka_unit_test(joins_parts_by_their_lengths_or_as_told),
        cmocka_unit_test(tells_truncation_from_damage),
        cmocka_unit_test(reports_a_failed_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
