#include "specimen.h"

#include "slab/inspect.h"

#include <stdio.h>

static slab_error err;
static slab_verify_counts counts;

static void note_problem(void *context, const char *path, const slab_error *problem)
{
    slab_chain_printf(&((specimen *)context)->text, "%s: %s\n", path, problem->message);
}

static void check_progress(void *context, uint64_t done, uint64_t total)
{
    assert_int_equal(total, ((specimen *)context)->size);
    assert_true(done <= total);
}

/* One line for each. */
static const char *problems_of(specimen *s)
{
    if (specimen_reopen(s, &err) != SLAB_OK)
        return err.message;
    assert_ok(slab_verify(&s->root, &(slab_verify_observer){note_problem, check_progress, s},
                          &counts, &err));
    return test_text(&s->text);
}

static const char *const sound[] = {
    "oldest.h5",      "newest.h5",      "deep_trees.h5", "filtered_heap.h5", "free_space.h5",
    "shared_list.h5", "shared_tree.h5", "sizes_2_4.h5",  "user_block.h5",    "scales.nc",
};

static void sound_files_pass(void **)
{
    for (size_t i = 0; i < SLAB_COUNT_OF(sound); i++)
        assert_string_equal(problems_of(specimen_load(sound[i])), "");
    assert_string_equal(problems_of(specimen_load("newest.h5")), "");
    assert_int_equal(counts.objects, 13);
}

static void every_checksummed_block_is_checked(void **)
{
    const char *names[] = {"newest.h5", "deep_trees.h5", "free_space.h5", "shared_list.h5",
                           "shared_tree.h5"};
    const char *signatures[] = {"OHDR", "OCHK", "BTHD", "BTIN", "BTLF", "FRHP",
                                "FHIB", "FHDB", "FSHD", "FSSE", "SMTB", "SMLI"};
    size_t tried = 0;
    for (size_t i = 0; i < SLAB_COUNT_OF(names); i++) {
        specimen *s = specimen_load(names[i]);
        for (size_t j = 0; j < SLAB_COUNT_OF(signatures); j++) {
            for (size_t at = 0; (at = specimen_search(s, at + 1, signatures[j])); tried++) {
                char words[32];
                sprintf(words, "offset %zu: ", at);
                s->bytes[at + 10] ^= 0x10;
                assert_contains(problems_of(s), words);
                s->bytes[at + 10] ^= 0x10;
            }
        }
    }
    assert_true(tried > 300);
}

static size_t chunk_address(specimen *s, const char *path, uint64_t position)
{
    slab_extent chunk;
    uint32_t skipped;
    assert_ok(slab_node_stored_chunk(specimen_node(s, path), &position, &chunk, &skipped, &err));
    slab_release(chunk.file);
    return chunk.offset;
}

static void each_bad_chunk_is_named(void **)
{
    specimen *s = specimen_load("newest.h5");
    size_t bad[] = {chunk_address(s, "checked", 1), chunk_address(s, "checked", 3)};
    s->bytes[bad[0]] ^= 1;
    s->bytes[bad[1]] ^= 1;
    const char *problems = problems_of(s);
    for (size_t i = 0; i < SLAB_COUNT_OF(bad); i++) {
        char words[32];
        sprintf(words, "offset %zu: ", bad[i]);
        assert_contains(problems, words);
    }
    assert_contains(problems, "/checked: ");
    assert_int_equal(counts.damaged, 2);
}

static void a_wrong_count_of_records_is_found(void **)
{
    specimen *s = specimen_load("deep_trees.h5");
    size_t header = specimen_search(s, 0, "BTHD");
    specimen_forge(s, header, header + 26, 8, 7);
    assert_contains(problems_of(s), "counts 7 records, but its nodes hold 502");
}

static void a_lost_fill_value_is_found(void **)
{
    specimen *s = specimen_load("../storage/oldest.h5");
    size_t heap_index = specimen_message(s, "unwritten_text", H5_FILL_MESSAGE) + 20;
    specimen_set(s, heap_index, 4, 999);
    assert_contains(problems_of(s), "/unwritten_text: fill value: offset ");
}

static void truncation_is_reported_first(void **)
{
    specimen *s = specimen_load("oldest.h5");
    s->size -= 3000;
    char words[64];
    size_t length = (size_t)sprintf(words, "/: offset %zu: the file is truncated", s->size);
    assert_memory_equal(problems_of(s), words, length);
}

/* Whatever is hit, reading ends in an orderly way; the sanitizers watch the rest. */
static void random_damage_is_survived(void **)
{
    uint64_t seed = 3, noticed = 0;
    for (int round = 0; round < 400; round++) {
        specimen *s = specimen_load(sound[test_below(&seed, SLAB_COUNT_OF(sound))]);
        for (int hit = 0; hit < 20; hit++)
            s->bytes[test_below(&seed, s->size)] = (uint8_t)test_random(&seed);
        noticed += *problems_of(s) != '\0';
    }
    assert_true(noticed > 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_files_pass),
        cmocka_unit_test(every_checksummed_block_is_checked),
        cmocka_unit_test(each_bad_chunk_is_named),
        cmocka_unit_test(a_wrong_count_of_records_is_found),
        cmocka_unit_test(a_lost_fill_value_is_found),
        cmocka_unit_test(truncation_is_reported_first),
        cmocka_unit_test(random_damage_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, specimen_unload);
}
