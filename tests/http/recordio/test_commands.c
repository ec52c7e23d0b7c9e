/* slabd pack and slabd index, run in a scratch folder. */
#include "../../unit/recordio/samples.h"
#include "server.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define PACK_LIST "pack", "out.rec", "--list", "images/a.lst", "--force"

static int enter_folder(void **)
{
    assert_int_equal(chdir(test_folder()), 0);
    for (const char *const *name = LIST("images", "images/dog", "images/cat", "images/cat/more");
         *name; name++)
        assert_int_equal(mkdir(*name, 0700), 0);
    save_text(JPEG, "images/cat", "1 a.jpg");
    save_text(PNG, "images/cat/more", "2.png");
    save_text(JPEG "!", "images/dog", "3.jpg");
    save_text("litter", "images/dog", ".DS_Store");
    save_text("about", "images", "README");
    return 0;
}

static void expect_run(const char *const *arguments, int status, const char *words)
{
    const test_outcome *outcome = test_run(arguments);
    assert_contains(status ? outcome->err : outcome->out, words);
    assert_int_equal(outcome->status, status);
}

static void expect_file(const char *path, const void *expected, size_t expected_size)
{
    size_t size;
    uint8_t *bytes = test_read_file(path, &size);
    assert_int_equal(size, expected_size);
    assert_memory_equal(bytes, expected, size);
    free(bytes);
}

static void expect_records(slab_chain *expected)
{
    expect_file("out.rec", slab_chain_flatten(expected), expected->length);
    slab_chain_clear(expected);
}

static void expect_none(const char *pattern)
{
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), GLOB_NOMATCH);
}

static void packs_a_folder_of_classes(void **)
{
    expect_run(LIST("pack", "out.rec", "images"), 0, "label 0: cat\nlabel 1: dog\nout.rec: 3 rec");
    slab_chain expected = {};
    add_image(&expected, 0, 0, &(float){}, PNG);
    add_image(&expected, 1, 0, &(float){}, JPEG);
    add_image(&expected, 2, 0, &(float){1}, JPEG "!");
    expect_records(&expected);
    expect_file("out.idx", BYTES("0\t0\n1\t44\n2\t88\n"));
    expect_run(LIST("pack", "out.rec", "images"), 1, "out.rec exists; --force");
    expect_run(LIST("pack", "--force", "out.rec", "images/dog"), 0, "1 record");
}

static void packs_a_list_however_it_is_spelled(void **)
{
    static const char *const spellings[] = {
        "9\t1.500000\tcat/1 a.jpg\n4\t2\t-3e2\tdog/3.jpg\n",
        "\xef\xbb\xbf\x39\t1.5\tcat/1 a.jpg\r\n\r\n4 \t 2\t-300\tdog/3.jpg\t",
        "9 1.5 cat/1 a.jpg\r4  2 -300 dog/3.jpg\r",
    };
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        save_text(spellings[i], "images", "a.lst");
        expect_run(LIST(PACK_LIST), 0, "2 records");
        slab_chain expected = {};
        add_image(&expected, 9, 0, &(float){1.5F}, JPEG);
        add_image(&expected, 4, 2, (float[]){2, -300}, JPEG "!");
        expect_records(&expected);
        expect_file("out.idx", BYTES("9\t0\n4\t44\n"));
    }
    save_text("0\t0\t3.jpg\n", "images", "a.lst");
    expect_run(LIST(PACK_LIST, "images/dog"), 0, "1 record");
}

static void names_the_faulty_line_and_writes_nothing(void **)
{
    static const char *const faults[][2] = {
        {"0\t0\tdog/3.jpg\r\n\r\n1\t0\tgone.jpg\r\n", "a.lst: line 3: images/gone.jpg"},
        {"0\t0\tdog\n", "images/dog is not a regular file"},
        {"0\tdog/3.jpg\n", "line 1: expected a key, a label and a path"},
        {"0\t1,5\tdog/3.jpg\n", "the label '1,5' is not a number"},
        {"0\t1\t\t2\tdog/3.jpg\n", "the label '' is not a number"},
        {"0\t1 500\tdog/3.jpg\n", "the label '1 500' is not a number"},
        {"x\t1\tdog/3.jpg\n", "line 1: key=x must be"},
        {"\n", "no files to pack"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        save_text(faults[i][0], "images", "a.lst");
        expect_run(LIST(PACK_LIST), 1, faults[i][1]);
        expect_none("out.*");
        expect_none(".slabd-*");
    }
    expect_run(LIST("pack", "out.rec"), 2, "a folder or --list");
}

static void keeps_the_old_files_when_the_disk_fills(void **)
{
    static char large[1 << 20];
    test_write_file("images/dog/large", large, sizeof large);
    save_text("old", ".", "out.rec");
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){sizeof large, limit.rlim_max}), 0);
    const test_outcome *outcome = test_run(LIST("pack", "--force", "out.rec", "images"));
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_int_equal(outcome->status, 1);
    assert_contains(outcome->err, "out.rec: cannot write records");
    expect_file("out.rec", BYTES("old"));
    expect_none("out.idx");
    expect_none(".slabd-*");
}

static void indexes_the_whole_records(void **)
{
    slab_chain file = {};
    add_part(&file, 1, BYTES(""));
    add_part(&file, 3, BYTES("x"));
    add_text(&file, "y");
    slab_chain_text(&file, MAGIC);
    save(&file, ".", "a.rec");
    expect_run(LIST("index", "a.rec"), 0, "a.idx: 2 records");
    expect_file("a.idx", BYTES("0\t0\n1\t20\n"));
    expect_run(LIST("index", "a.rec"), 1, "a.idx exists; --force");
    assert_contains(test_run(LIST("index", "--force", "a.rec"))->err, "truncated");
    expect_run(LIST("index", "images/README"), 1, "is not a RecordIO file");
    expect_none("images/*.idx");
    expect_run(LIST("index"), 2, "one file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(packs_a_folder_of_classes, enter_folder),
        cmocka_unit_test_setup(packs_a_list_however_it_is_spelled, enter_folder),
        cmocka_unit_test_setup(names_the_faulty_line_and_writes_nothing, enter_folder),
        cmocka_unit_test_setup(keeps_the_old_files_when_the_disk_fills, enter_folder),
        cmocka_unit_test_setup(indexes_the_whole_records, enter_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
