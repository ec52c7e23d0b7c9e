#include "support.h"

enum { BAND_ROWS = 64, BAND_CHUNKS = 48, CHUNK_COLUMNS = 1 << 14 };

typedef struct {
    slab_catalog *catalog;
    slab_session *session;
    slab_node node;
} opened;

static opened open_dataset(const char *path, uint64_t cache_bytes)
{
    opened it = {};
    slab_error err;
    slab_options options = slab_default_options();
    options.cache_bytes = cache_bytes;
    assert_ok(slab_catalog_open(FIXTURES "/core", &options, &it.catalog, &err));
    it.session = slab_session_new(it.catalog);
    assert_ok(slab_lookup(it.session, path, &it.node, &err));
    return it;
}

static void close_dataset(opened *it)
{
    slab_node_release(&it->node);
    slab_session_free(it->session);
    slab_catalog_close(it->catalog);
}

static void any_range_at_any_allowance_is_part_of_the_whole(void **)
{
    static const slab_query queries[] = {
        {.format = "npy"},
        {.rows = "17,2:12:3,5:5,0", .dtype = "f8"},
        {.select = "1:,::2,1:4"},
        {.reduce = "max", .to = "7", .format = "npy"},
    };
    opened it = open_dataset("tree.h5/g/grid", 1 << 20);
    uint64_t seed = 3;
    slab_error err;
    for (int round = 0; round < 400; round++) {
        slab_chain whole = {}, part = {};
        slab_stream *stream;
        assert_ok(slab_read(&it.node, &queries[round % 4], &whole, &err));
        assert_ok(slab_stream_open(&it.node, &queries[round % 4], &stream, &err));
        assert_int_equal(slab_stream_about(stream)->length, whole.length);
        uint64_t first = test_below(&seed, whole.length);
        uint64_t size = 1 + test_below(&seed, whole.length - first);
        slab_stream_range(stream, first, size);
        while (!slab_stream_done(stream))
            assert_ok(slab_stream_next(stream, test_below(&seed, 300), &part, &err));
        assert_int_equal(part.length, size);
        assert_memory_equal(test_text(&part), test_text(&whole) + first, size);
        slab_stream_close(stream);
        slab_chain_clear(&whole);
        slab_chain_clear(&part);
    }
    close_dataset(&it);
}

static void assert_decoded_once(const char *path)
{
    opened it = open_dataset(path, 32 << 20);
    slab_error err;
    slab_stream *stream;
    uint64_t at = 0;
    assert_ok(slab_stream_open(&it.node, &(slab_query){}, &stream, &err));
    while (!slab_stream_done(stream)) {
        slab_chain piece = {};
        assert_ok(slab_stream_next(stream, 1 << 20, &piece, &err));
        assert_in_range(piece.length, 1, 1 << 20);
        const uint8_t *bytes = slab_chain_flatten(&piece);
        for (uint64_t i = 0; i < piece.length; i += 4093)
            assert_int_equal(bytes[i], (at + i) / CHUNK_COLUMNS % BAND_CHUNKS);
        at += piece.length;
        slab_chain_clear(&piece);
    }
    assert_int_equal(at, BAND_ROWS * BAND_CHUNKS * CHUNK_COLUMNS);
    assert_in_range(slab_catalog_statistics(it.catalog).cache_misses, BAND_CHUNKS,
                    BAND_CHUNKS + 20);
    slab_stream_close(stream);
    close_dataset(&it);
}

static void a_band_wider_than_the_cache_is_decoded_once(void **)
{
    assert_decoded_once("wide.h5/band");
    assert_decoded_once("wide.h5/virtual");
}

static void streams_take_turns_at_borrowed_memory(void **)
{
    opened it = open_dataset("wide.h5/band", 0);
    slab_error err;
    slab_stream *streams[3];
    slab_chain piece = {};
    for (int i = 0; i < 3; i++) {
        assert_ok(slab_stream_open(&it.node, &(slab_query){}, &streams[i], &err));
        assert_ok(slab_stream_next(streams[i], 1 << 20, &piece, &err));
    }
    assert_false(slab_stream_starved(streams[0]));
    assert_true(slab_stream_starved(streams[2]));
    slab_stream_close(streams[0]);
    assert_ok(slab_stream_next(streams[2], 1 << 20, &piece, &err));
    assert_false(slab_stream_starved(streams[2]));
    slab_stream_close(streams[1]);
    slab_stream_close(streams[2]);
    slab_chain_clear(&piece);
    close_dataset(&it);
}

static void padding_is_the_fill_value(void **)
{
    opened it = open_dataset("tree.h5/g/grid", 1 << 20);
    slab_error err;
    slab_chain out = {};
    slab_query query = {.select = "0,:2,3:", .pad_to = (uint64_t[]){3, 3}};
    const int32_t expected[] = {3, 4, -1, 8, 9, -1, -1, -1, -1};
    assert_ok(slab_read(&it.node, &query, &out, &err));
    assert_int_equal(out.length, sizeof expected);
    assert_memory_equal(test_text(&out), expected, sizeof expected);
    slab_chain_clear(&out);
    close_dataset(&it);
}

static void a_cancelled_or_late_session_stops(void **)
{
    opened it = open_dataset("tree.h5/sevens", 1 << 20);
    slab_error err;
    slab_chain out = {};
    slab_session_set_deadline(it.session, 1);
    assert_fails(slab_read(&it.node, &(slab_query){}, &out, &err), SLAB_TIMEOUT, "first byte");
    slab_session_cancel(it.session);
    assert_fails(slab_read(&it.node, &(slab_query){}, &out, &err), SLAB_CANCELLED, "cancelled");
    assert_int_equal(out.length, 0);
    close_dataset(&it);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_range_at_any_allowance_is_part_of_the_whole),
        cmocka_unit_test(a_band_wider_than_the_cache_is_decoded_once),
        cmocka_unit_test(streams_take_turns_at_borrowed_memory),
        cmocka_unit_test(padding_is_the_fill_value),
        cmocka_unit_test(a_cancelled_or_late_session_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
