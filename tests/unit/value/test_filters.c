/* Every filter on chunks that libhdf5 and its plug-ins wrote, sound and damaged. */
#include "fixtures.h"

#include "base/checked.h"
#include "hdf5/filter/pipeline.h"
#include "slab/effort.h"
#include "slab/hash.h"

#include <libdeflate.h>
#include <stdio.h>

enum { OFFSET = 4136 };

static uint64_t last_result; /* a hash of what `undo` gave */

static slab_status undo(const h5_pipeline *pipeline, uint32_t skipped, slab_cursor stored,
                        uint64_t plain_size, slab_error *err)
{
    slab_block *block = slab_block_new(stored.size);
    assert_non_null(block);
    memcpy(block->bytes, stored.bytes, stored.size);
    slab_status status = h5_pipeline_undo(pipeline, skipped, OFFSET, plain_size, &block, err);
    last_result = status == SLAB_OK ? slab_hash(block->bytes, block->size, 0) : 0;
    slab_release(block);
    return status;
}

/* A dataset's first chunk, as it is stored. */
typedef struct {
    slab_session *session;
    slab_node node;
    h5_pipeline pipeline;
    uint32_t skipped;
    uint64_t plain_size;
    slab_block *stored; /* NULL unless the dataset is chunked */
} chunk;

static chunk open_chunk(slab_catalog *catalog, const char *path)
{
    slab_error err;
    chunk c = {.session = slab_session_new(catalog)};
    assert_ok(slab_lookup(c.session, path, &c.node, &err));
    const slab_object *dataset = c.node.object;
    if (!dataset->chunks)
        return c;
    c.pipeline = (h5_pipeline){dataset->filter_count, dataset->filters};
    c.plain_size = dataset->type->stored.size;
    for (unsigned axis = 0; axis < dataset->shape.rank; axis++)
        c.plain_size *= dataset->chunks[axis];
    slab_extent extent;
    assert_ok(slab_node_stored_chunk(&c.node, (uint64_t[]){0, 0}, &extent, &c.skipped, &err));
    assert_ok(slab_source_load(&extent.file->source, extent.offset, extent.size, "chunk", &c.stored,
                               &err));
    slab_release(extent.file);
    return c;
}

static void close_chunk(chunk *c)
{
    slab_release(c->stored);
    slab_node_release(&c->node);
    slab_session_free(c->session);
}

static slab_status undo_chunk(const chunk *c, size_t stored_size, uint64_t plain_size,
                              slab_error *err)
{
    return undo(&c->pipeline, c->skipped, slab_cursor_over(c->stored->bytes, stored_size, 0),
                plain_size, err);
}

static void compare_with_plain(slab_catalog *catalog, const char *path)
{
    char plain_path[128];
    snprintf(plain_path, sizeof plain_path, "%.*s/plain", (int)(strrchr(path, '/') - path), path);
    slab_error err;
    slab_chain got = {}, wanted = {};
    assert_ok(test_query(catalog, path, &(slab_query){}, &got, &err));
    assert_ok(test_query(catalog, plain_path, &(slab_query){}, &wanted, &err));
    assert_int_equal(got.length, wanted.length);
    if (memcmp(test_text(&got), test_text(&wanted), got.length) != 0)
        fail_msg("%s differs from %s", path, plain_path);
    slab_chain_clear(&got);
    slab_chain_clear(&wanted);
}

/* Some encoders end with padding, so a chunk that is cut may also decode as it did before. */
static void refuse_wrong_sizes(slab_catalog *catalog, const char *path)
{
    slab_error err;
    chunk c = open_chunk(catalog, path);
    if (c.stored) {
        assert_ok(undo_chunk(&c, c.stored->size, c.plain_size, &err));
        uint64_t sound = last_result;
        assert_fails(undo_chunk(&c, c.stored->size, c.plain_size - 1, &err), SLAB_CORRUPT, "4136");
        assert_fails(undo_chunk(&c, c.stored->size, c.plain_size + 1, &err), SLAB_CORRUPT, "4136");
        for (size_t size = 0; size < c.stored->size; size++)
            if (undo_chunk(&c, size, c.plain_size, &err) != SLAB_CORRUPT && last_result != sound)
                fail_msg("%s passed when cut to %zu of %zu bytes", path, size, c.stored->size);
    }
    close_chunk(&c);
}

/* Only a checksum can tell every change, so without one the chunk may also decode. */
static void survive_changed_bytes(slab_catalog *catalog, const char *path)
{
    chunk c = open_chunk(catalog, path);
    uint64_t seed = 3;
    for (size_t at = 0; c.stored && at < c.stored->size; at += 1 + at / 16) {
        slab_error err;
        uint8_t change = 1 << test_below(&seed, 8);
        c.stored->bytes[at] ^= change;
        slab_status status = undo_chunk(&c, c.stored->size, c.plain_size, &err);
        if (status != SLAB_OK || strstr(path, "fletcher32"))
            assert_fails(status, SLAB_CORRUPT, "offset 4136");
        c.stored->bytes[at] ^= change;
    }
    close_chunk(&c);
}

static void check_group(slab_catalog *catalog, const char *path)
{
    if (strstr(path, "zfp"))
        return;
    assert_true(for_each_child(catalog, path, compare_with_plain) > 1);
    for_each_child(catalog, path, refuse_wrong_sizes);
    for_each_child(catalog, path, survive_changed_bytes);
}

static void every_filter_restores_sound_chunks_and_refuses_damaged_ones(void **state)
{
    assert_int_equal(for_each_child(*state, "filters.h5", check_group), 20);
}

/* The reference filters stop at the end of their stream. */
static void bytes_after_a_stream_are_ignored(void **state)
{
    static const char *const names[] = {"deflate", "bzip2", "lz4", "bitshuffle_lz4", "blosc_lz4"};
    for (size_t i = 0; i < SLAB_COUNT_OF(names); i++) {
        slab_error err;
        chunk c = open_chunk(*state, test_path("filters.h5/i4", names[i]));
        assert_ok(undo_chunk(&c, c.stored->size, c.plain_size, &err));
        uint64_t sound = last_result;
        uint8_t padded[2048] = {};
        assert_true(c.stored->size < sizeof padded);
        memcpy(padded, c.stored->bytes, c.stored->size);
        assert_ok(undo(&c.pipeline, c.skipped, slab_cursor_over(padded, sizeof padded, 0),
                       c.plain_size, &err));
        assert_int_equal(last_result, sound);
        close_chunk(&c);
    }
}

static void an_unknown_filter_is_named(void **state)
{
    slab_error err;
    slab_chain body = {};
    assert_fails(test_query(*state, "filters.h5/zfp", &(slab_query){}, &body, &err),
                 SLAB_UNSUPPORTED, "filter 32013 (H5Z-ZFP");
    slab_chain_clear(&body);
}

static void an_unknown_filter_that_was_skipped_is_harmless(void **)
{
    slab_error err;
    h5_pipeline pipeline = {1, &(slab_filter){.id = 999, .name = "mine"}};
    assert_ok(undo(&pipeline, 1, BYTES(1, 2), 2, &err));
    assert_fails(undo(&pipeline, 0, BYTES(1, 2), 2, &err), SLAB_UNSUPPORTED, "999 (mine)");
}

static slab_block *deflate_block(slab_block *plain)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    slab_block *packed = slab_block_new(plain->size);
    packed->size = libdeflate_zlib_compress(compressor, plain->bytes, plain->size, packed->bytes,
                                            packed->size);
    libdeflate_free_compressor(compressor);
    slab_release(plain);
    return packed;
}

static void a_bomb_stops_at_the_size_of_its_chunk(void **)
{
    slab_error err;
    slab_block *bomb = slab_block_new(16 << 20);
    memset(bomb->bytes, 0, bomb->size);
    slab_filter deflates[] = {{.id = 1}, {.id = 1}};
    for (size_t layers = 1; layers <= 2; layers++) {
        bomb = deflate_block(bomb);
        slab_cursor stored = slab_cursor_over(bomb->bytes, bomb->size, 0);
        assert_ok(undo(&(h5_pipeline){layers, deflates}, 0, stored, 16 << 20, &err));
        assert_fails(undo(&(h5_pipeline){layers, deflates}, 0, stored, 100, &err), SLAB_CORRUPT,
                     "deflate data decodes to more than its chunk holds");
    }
    slab_release(bomb);
}

static void a_declared_size_needs_bytes_to_back_it(void **)
{
    slab_error err;
    h5_pipeline lz4 = {1, &(slab_filter){.id = 32004}};
    slab_cursor terabyte = BYTES(0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0);
    assert_fails(undo(&lz4, 0, terabyte, UINT64_C(1) << 40, &err), SLAB_CORRUPT, "lz4");
}

static void invalid_parameters_are_damage(void **)
{
    const slab_filter filters[] = {
        {.id = 2},
        {.id = 32008},
        {4, "", 4, (uint32_t[]){0, 0, 8, 16}},
        {4, "", 4, (uint32_t[]){0, 8, 33, 16}},
        {6, "", 5, (uint32_t[]){2, 0, 1, 0, 3}},
    };
    for (size_t i = 0; i < SLAB_COUNT_OF(filters); i++) {
        slab_error err;
        assert_fails(undo(&(h5_pipeline){1, &filters[i]}, 0, BYTES(U32(4)), 4, &err), SLAB_CORRUPT,
                     "invalid parameters");
    }
}

static void checksums_of_early_libraries_pass(void **)
{
    slab_error err;
    h5_pipeline pipeline = {1, &(slab_filter){.id = 3}};
    assert_ok(undo(&pipeline, 0, BYTES(1, 2, 3, 4, 6, 4, 8, 5), 4, &err));
    assert_ok(undo(&pipeline, 0, BYTES(1, 2, 3, 4, 4, 6, 5, 8), 4, &err));
}

static void costly_chunks_are_deferred(void **)
{
    slab_error err;
    slab_effort_begin(100000, false);
    slab_status status =
        undo(&(h5_pipeline){1, &(slab_filter){.id = 1}}, 0, BYTES(0), 1 << 30, &err);
    assert_true(slab_effort_end());
    assert_int_equal(status, SLAB_DEFERRED);
}

static void both_message_versions_parse(void **)
{
    slab_cursor messages[] = {
        BYTES(1, 2, 0, 0, U32(0), U16(1), U16(0), U16(0), U16(1), U32(9), U32(0), U16(300), U16(8),
              U16(1), U16(0), 'o', 'u', 'r', 's', U32(0)),
        BYTES(2, 2, U16(1), U16(0), U16(1), U32(9), U16(300), U16(5), U16(1), U16(0), 'o', 'u', 'r',
              's', 0),
    };
    for (size_t i = 0; i < SLAB_COUNT_OF(messages); i++) {
        slab_error err;
        slab_arena arena = {};
        h5_pipeline pipeline;
        slab_cursor cut = slab_cursor_over(messages[i].bytes, messages[i].size - 1, 0);
        assert_fails(h5_pipeline_parse(&cut, &arena, &pipeline, &err), SLAB_CORRUPT, "truncated");
        assert_ok(h5_pipeline_parse(&messages[i], &arena, &pipeline, &err));
        assert_int_equal(pipeline.count, 2);
        assert_string_equal(pipeline.filters[0].name, "deflate");
        assert_int_equal(pipeline.filters[0].parameters[0], 9);
        assert_string_equal(pipeline.filters[1].name, "ours");
        slab_arena_clear(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_filter_restores_sound_chunks_and_refuses_damaged_ones),
        cmocka_unit_test(bytes_after_a_stream_are_ignored),
        cmocka_unit_test(an_unknown_filter_is_named),
        cmocka_unit_test(an_unknown_filter_that_was_skipped_is_harmless),
        cmocka_unit_test(a_bomb_stops_at_the_size_of_its_chunk),
        cmocka_unit_test(a_declared_size_needs_bytes_to_back_it),
        cmocka_unit_test(invalid_parameters_are_damage),
        cmocka_unit_test(checksums_of_early_libraries_pass),
        cmocka_unit_test(costly_chunks_are_deferred),
        cmocka_unit_test(both_message_versions_parse),
    };
    return cmocka_run_group_tests(tests, open_fixtures, close_fixtures);
}
