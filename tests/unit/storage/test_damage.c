/* Damaged layouts, indexes and mappings. Checksums are repaired to reach the checks behind them. */
#include "../hdf5/specimen.h"

#include "hdf5/storage/dataset.h"

static slab_status read_damaged(specimen *s, const char *path, slab_error *err)
{
    SLAB_TRY(specimen_reopen(s, err));
    SLAB_TRY(specimen_lookup(s, path, err));
    return slab_read(&s->node, &(slab_query){}, &s->text, err);
}

static size_t address_of(specimen *s, const char *path)
{
    return h5_dataset_of(specimen_node(s, path))->layout.address;
}

typedef struct {
    const char *path;
    size_t at, width;
    uint64_t value;
    slab_status status;
    const char *words;
} damage;

/* A chunked layout of version 3 is version, class, rank + 1, address and 4-byte dimensions. */
static void absurd_layouts_are_refused(void **)
{
    static const damage cases[] = {
        {"tree", 0, 1, 9, SLAB_CORRUPT, "unknown version 9"},
        {"tree", 1, 1, 3, SLAB_CORRUPT, "unknown class 3"},
        {"tree", 2, 1, 200, SLAB_CORRUPT, "200 chunk dimensions"},
        {"tree", 2, 1, 2, SLAB_CORRUPT, "chunks of rank 1"},
        {"tree", 3, 8, UINT64_MAX - 9, SLAB_CORRUPT, "past the end"},
        {"tree", 11, 4, 0, SLAB_CORRUPT, "no size"},
        {"tree", 11, 8, UINT64_MAX, SLAB_CORRUPT, "2^63 bytes"},
        {"single", 11, 4, 7, SLAB_CORRUPT, "168 bytes in its index"},
        {"single_packed", 11, 4, 1 << 30, SLAB_LIMIT, "over the limit"},
        {"contiguous", 2, 8, UINT64_MAX - 9, SLAB_CORRUPT, "past the end"},
        {"contiguous", 10, 8, 839, SLAB_CORRUPT, "too little for 840 bytes"},
        {"compact", 2, 2, 239, SLAB_CORRUPT, "too little for 240 bytes"},
        {"compact", 2, 2, 60000, SLAB_CORRUPT, "truncated"},
    };
    slab_error err;
    for (const damage *d = cases; d < cases + SLAB_COUNT_OF(cases); d++) {
        specimen *s = specimen_load("../storage/oldest.h5");
        specimen_set(s, specimen_message(s, d->path, H5_LAYOUT_MESSAGE) + d->at, d->width,
                     d->value);
        assert_fails(read_damaged(s, d->path, &err), d->status, d->words);
    }
}

static void fill_messages_old_and_new(void **)
{
    slab_error err;
    specimen *s = specimen_load("../storage/oldest.h5");
    size_t body = specimen_message(s, "unwritten", H5_FILL_MESSAGE);
    specimen_set(s, body + 4, 4, 2);
    assert_fails(read_damaged(s, "unwritten", &err), SLAB_CORRUPT, "fill value has 2 bytes");
    specimen_set(s, body + 3, 1, 0);
    assert_ok(specimen_reopen(s, &err));
    assert_null(specimen_node(s, "unwritten")->object->fill);
    assert_contains(specimen_values(s, "unwritten"), "[[0,0],");
    specimen_set(s, body - 8, 2, H5_NIL_MESSAGE); /* which leaves the old message */
    assert_ok(specimen_reopen(s, &err));
    assert_contains(specimen_values(s, "unwritten"), "[[-7,-7],");
}

/* After 24 bytes of head, a record of rank 2 is size, mask, three offsets and a child. */
static void damaged_version_1_trees_are_refused(void **)
{
    slab_error err;
    specimen *s = specimen_load("../storage/oldest.h5");
    size_t root = address_of(s, "tree"), leaf = specimen_get(s, root + 56, 8);
    specimen_set(s, leaf + 24 + 40 + 16, 8, 3);
    assert_fails(read_damaged(s, "tree", &err), SLAB_CORRUPT, "not at a chunk border");
    specimen_set(s, root + 56, 8, root);
    assert_fails(read_damaged(s, "tree", &err), SLAB_CORRUPT, "B-tree");
    specimen_set(s, address_of(s, "single_packed") + 24, 4, UINT32_MAX);
    assert_fails(read_damaged(s, "single_packed", &err), SLAB_CORRUPT, "past the end");
}

static void absurd_index_headers_are_refused(void **)
{
    static const damage cases[] = {
        {"fixed", 4, 1, 1, SLAB_CORRUPT, "unknown version"},
        {"fixed", 5, 1, 1, SLAB_CORRUPT, "another array"},
        {"fixed", 6, 1, 0, SLAB_CORRUPT, "entries of a size"},
        {"fixed", 8, 8, 0, SLAB_CORRUPT, "fewer entries"},
        {"fixed", 8, 8, UINT64_MAX, SLAB_CORRUPT, "past the end"},
        {"fixed_packed", 6, 1, 30, SLAB_CORRUPT, "entries of a size"},
        {"extensible", 7, 1, 255, SLAB_CORRUPT, "impossible parameters"},
        {"extensible", 9, 1, 0, SLAB_CORRUPT, "impossible parameters"},
        {"extensible", 10, 1, 3, SLAB_CORRUPT, "impossible parameters"},
        {"extensible", 11, 1, 0, SLAB_CORRUPT, "impossible parameters"},
        {"tree", 10, 2, 8, SLAB_CORRUPT, "B-tree"},
    };
    slab_error err;
    for (const damage *d = cases; d < cases + SLAB_COUNT_OF(cases); d++) {
        specimen *s = specimen_load("../storage/newest.h5");
        size_t header = address_of(s, d->path);
        specimen_forge(s, header, header + d->at, d->width, d->value);
        assert_fails(read_damaged(s, d->path, &err), d->status, d->words);
    }
}

static void every_array_block_has_its_checksum_checked(void **)
{
    static const char *const signatures[] = {"FAHD", "FADB", "EAHD", "EAIB", "EASB", "EADB"};
    slab_error err;
    for (size_t i = 0; i < SLAB_COUNT_OF(signatures); i++) {
        specimen *s = specimen_load("../storage/sparse_newest.h5");
        s->bytes[specimen_search(s, 0, signatures[i]) + 8] ^= 1;
        assert_fails(read_damaged(s, i < 2 ? "fixed" : "extensible", &err), SLAB_CORRUPT,
                     "checksum");
    }
    specimen *s = specimen_load("../storage/sparse_newest.h5");
    s->bytes[specimen_search(s, 0, "FADB") + 100] ^= 1;
    assert_fails(read_damaged(s, "fixed", &err), SLAB_CORRUPT, "page fails its checksum");
}

static void a_torn_chunk_under_a_writer_is_busy(void **)
{
    enum { SUPERBLOCK_FLAGS = 11, SWMR_WRITER = 0x05 };
    slab_error err;
    specimen *s = specimen_load("../storage/newest.h5");
    s->bytes[address_of(s, "single_packed") + 9] ^= 0xff;
    assert_fails(read_damaged(s, "single_packed", &err), SLAB_CORRUPT, "offset");
    specimen_forge(s, 0, SUPERBLOCK_FLAGS, 1, SWMR_WRITER);
    assert_int_equal(read_damaged(s, "single_packed", &err), SLAB_BUSY);
    assert_contains(specimen_values(s, "tree"), "459,460]]");
}

/* The heap block of "stacked" comes first: a version, a count, and then the first file's name. */
static void damaged_mappings_are_refused(void **)
{
    slab_error err;
    specimen *s = specimen_load("../storage/virtual_newest.h5");
    size_t block = specimen_search(s, address_of(s, "stacked"), "source0.h5") - 9;
    specimen_forge(s, block, block + 1, 8, UINT64_MAX);
    assert_fails(read_damaged(s, "stacked", &err), SLAB_CORRUPT, "more mappings than it holds");
    specimen_forge(s, block, block + 1, 8, 4);
    assert_fails(read_damaged(s, "stacked", &err), SLAB_CORRUPT, "truncated");
    specimen_set(s, block + 1, 8, 2);
    assert_fails(read_damaged(s, "stacked", &err), SLAB_CORRUPT, "checksum");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(absurd_layouts_are_refused),
        cmocka_unit_test(fill_messages_old_and_new),
        cmocka_unit_test(damaged_version_1_trees_are_refused),
        cmocka_unit_test(absurd_index_headers_are_refused),
        cmocka_unit_test(every_array_block_has_its_checksum_checked),
        cmocka_unit_test(a_torn_chunk_under_a_writer_is_busy),
        cmocka_unit_test(damaged_mappings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, specimen_unload);
}
