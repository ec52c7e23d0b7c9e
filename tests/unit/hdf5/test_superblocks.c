#include "specimen.h"

#include "slab/effort.h"

#include <stdlib.h>

static slab_error err;

static void checksums_match_the_published_vectors(void **)
{
    assert_int_equal(h5_checksum("", 0), 0xdeadbeef);
    assert_int_equal(h5_checksum("Four score and seven years ago", 30), 0x17770551);
}

static void assert_basics(specimen *s)
{
    assert_string_equal(specimen_values(s, "values"), "[[0,1,2],[3,4,5]]");
    assert_string_equal(specimen_values(s, "many/n19"), "[[0,1,2],[3,4,5]]");
    assert_string_equal(specimen_values(s, "soft/up/b/points"), "[{\"x\":1,\"y\":0.5}]");
    assert_string_equal(specimen_attribute(s, "many/x", "units"), "\"metres\"");
    assert_string_equal(specimen_attribute(s, "/", "target"), "\"/a/b/points\"");
    assert_int_equal(specimen_node(s, "point")->object->kind, SLAB_DATATYPE);
    assert_string_equal(s->node.object->type->members[1].name, "y");
    size_t count = 0;
    assert_ok(specimen_list(s, "many", &count, &err));
    assert_int_equal(count, 22);
    assert_null(s->root.object->notice);
}

static void every_variant_reads_alike(void **)
{
    static const struct {
        const char *name;
        unsigned version, offset_size, length_size, base;
    } variants[] = {
        {"oldest.h5", 0, 8, 8, 0},        {"newest.h5", 3, 8, 8, 0},
        {"sizes_2_2.h5", 0, 2, 2, 0},     {"sizes_8_4.h5", 0, 8, 4, 0},
        {"sizes_2_4.h5", 3, 2, 4, 0},     {"sizes_4_4.h5", 2, 4, 4, 0},
        {"shared_list.h5", 2, 8, 8, 0},   {"shared_tree.h5", 2, 8, 8, 0},
        {"free_space.h5", 3, 8, 8, 0},    {"cache_image.h5", 3, 8, 8, 0},
        {"user_block.h5", 1, 8, 8, 1024},
    };
    for (size_t i = 0; i < SLAB_COUNT_OF(variants); i++) {
        specimen *s = specimen_load(variants[i].name);
        const h5_superblock *superblock = h5_superblock_of(s->root.file);
        assert_int_equal(superblock->version, variants[i].version);
        assert_int_equal(superblock->offset_size, variants[i].offset_size);
        assert_int_equal(superblock->length_size, variants[i].length_size);
        assert_int_equal(superblock->base, variants[i].base);
        assert_int_equal(superblock->end, s->size);
        assert_basics(s);
    }
}

static void a_user_block_may_be_added_later(void **)
{
    specimen *s = specimen_load("newest.h5");
    uint8_t *moved = calloc(1, 2048 + s->size), *original = s->bytes;
    assert_non_null(moved);
    memcpy(moved + 2048, original, s->size);
    s->bytes = moved;
    s->size += 2048;
    assert_ok(specimen_reopen(s, &err));
    free(original);
    assert_basics(s);
}

static void shared_messages_are_followed(void **)
{
    specimen *s = specimen_load("shared_tree.h5");
    assert_string_equal(specimen_values(s, "second"), "[1,2,9,9]");
    assert_string_equal(specimen_attribute(s, "second", "units"), "\"metres\"");
    size_t body = specimen_message(s, "second", H5_PIPELINE_MESSAGE);
    assert_int_equal(specimen_get(s, body, 2), 0x0103); /* a pointer into the table */
}

static void bad_superblocks_are_named(void **)
{
    specimen *s = specimen_load("newest.h5");
    s->bytes[20] ^= 1;
    assert_fails(specimen_reopen(s, &err), SLAB_CORRUPT, "offset 0: superblock fails its checksum");
    s->bytes[9] = 16;
    assert_fails(specimen_reopen(s, &err), SLAB_UNSUPPORTED, "16-byte offsets");
    s->bytes[9] = 0;
    assert_fails(specimen_reopen(s, &err), SLAB_CORRUPT, "a size of 0 bytes");
    s->bytes[8] = 4;
    assert_fails(specimen_reopen(s, &err), SLAB_CORRUPT, "unknown version 4");
}

static void a_part_of_a_split_file_is_refused(void **)
{
    specimen *s = specimen_load("oldest.h5");
    slab_node node;
    assert_fails(slab_lookup(s->session, "hdf5/family_member.h5", &node, &err), SLAB_UNSUPPORTED,
                 "family driver");
}

static void a_truncated_file_keeps_its_intact_part(void **)
{
    specimen *s = specimen_load("oldest.h5");
    s->size = specimen_node(s, "sparse")->object->id + 4;
    assert_ok(specimen_reopen(s, &err));
    assert_contains(s->root.object->notice, "the file is truncated");
    assert_string_equal(specimen_values(s, "values"), "[[0,1,2],[3,4,5]]");
    assert_fails(specimen_lookup(s, "sparse", &err), SLAB_CORRUPT, "past the end of the file");
    s->size = 20;
    assert_fails(specimen_reopen(s, &err), SLAB_CORRUPT, "superblock");
}

static void a_torn_read_under_a_writer_is_no_damage(void **)
{
    specimen *s = specimen_load("abandoned.h5");
    assert_true(s->root.file->source.growing);
    assert_string_equal(specimen_values(s, "values"), "[1,2,3]");
    size_t dataspace = specimen_message(s, "values", H5_DATASPACE_MESSAGE);
    s->bytes[dataspace + 4] ^= 1;
    assert_ok(specimen_reopen(s, &err));
    assert_fails(specimen_lookup(s, "values", &err), SLAB_BUSY, "SWMR writer");

    slab_effort_begin(UINT32_MAX, false); /* a thread that may not pause hands the request on */
    slab_status status = specimen_lookup(s, "values", &err);
    slab_effort_end();
    assert_int_equal(status, SLAB_DEFERRED);

    s->bytes[dataspace + 4] ^= 1; /* the write completes, and the failure was not cached */
    assert_string_equal(specimen_values(s, "values"), "[1,2,3]");
}

static void only_damage_under_a_writer_is_retried(void **)
{
    const slab_file *file = specimen_load("abandoned.h5")->root.file;
    unsigned attempts = 0;
    slab_status status = SLAB_CORRUPT;
    assert_true(h5_retry(file, &status, &attempts, &err));
    status = SLAB_UNSUPPORTED;
    assert_false(h5_retry(file, &status, &attempts, &err));
    status = SLAB_CORRUPT;
    assert_false(h5_retry(specimen_load("newest.h5")->root.file, &status, &attempts, &err));
    assert_int_equal(status, SLAB_CORRUPT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checksums_match_the_published_vectors),
        cmocka_unit_test(every_variant_reads_alike),
        cmocka_unit_test(a_user_block_may_be_added_later),
        cmocka_unit_test(shared_messages_are_followed),
        cmocka_unit_test(bad_superblocks_are_named),
        cmocka_unit_test(a_part_of_a_split_file_is_refused),
        cmocka_unit_test(a_truncated_file_keeps_its_intact_part),
        cmocka_unit_test(a_torn_read_under_a_writer_is_no_damage),
        cmocka_unit_test(only_damage_under_a_writer_is_retried),
    };
    return cmocka_run_group_tests(tests, NULL, specimen_unload);
}
