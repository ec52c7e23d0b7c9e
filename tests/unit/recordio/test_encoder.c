/* format=recordio, for batches that end anywhere in a row. */
#include "encode/encoder.h"
#include "samples.h"

static slab_error err;
static const slab_type text = {.kind = SLAB_STRING};

static void expect_encoding(const slab_type *type, slab_shape shape, const char *values,
                            const char *expected, size_t expected_size)
{
    uint64_t total = slab_shape_count(&shape);
    for (uint64_t most = 1; most <= total; most++) {
        slab_stream_info info = {.type = type, .shape = shape};
        slab_encoding encoding = {.info = &info};
        slab_chain out = {};
        assert_ok(slab_recordio_encoder.open(&encoding, &err));
        for (const uint8_t *at = (const uint8_t *)values; encoding.position < total;) {
            slab_batch batch = {};
            for (; batch.count < most && encoding.position + batch.count < total; batch.count++) {
                slab_chain_write(&batch.bytes, at, slab_value_size(type, at));
                at += slab_value_size(type, at);
            }
            assert_ok(slab_recordio_encoder.write(&encoding, &batch, &out, &err));
            encoding.position += batch.count;
            slab_chain_clear(&batch.bytes);
        }
        assert_int_equal(out.length, expected_size);
        assert_memory_equal(test_text(&out), expected, expected_size);
        slab_chain_clear(&out);
        slab_release(encoding.state);
    }
}

static void makes_a_record_of_each_row(void **)
{
    expect_encoding(slab_number_type(SLAB_U8), (slab_shape){3, false, {2, 3, 2}},
                    "uvwxyz" MAGIC "!?",
                    BYTES(MAGIC "\6\0\0\0uvwxyz\0\0" MAGIC "\0\0\0\x20" MAGIC "\2\0\0\x60!?\0\0"));
    expect_encoding(slab_number_type(SLAB_U16), (slab_shape){}, "xy",
                    BYTES(MAGIC "\2\0\0\0xy\0\0"));
}

static void drops_the_count_of_a_lone_value(void **)
{
    static const char values[] = "\1\0\0\0x\3\0\0\0xyz";
    expect_encoding(&text, (slab_shape){1, false, {2}}, values,
                    BYTES(MAGIC "\1\0\0\0x\0\0\0" MAGIC "\3\0\0\0xyz\0"));
    expect_encoding(&text, (slab_shape){2, false, {1, 2}}, values,
                    BYTES(MAGIC "\x0c\0\0\0\1\0\0\0x\3\0\0\0xyz"));
}

static void refuses_rows_that_no_record_can_hold(void **)
{
    slab_stream_info info = {.type = slab_number_type(SLAB_F64), .shape = {2, false, {2, 1 << 26}}};
    slab_encoding encoding = {.info = &info};
    assert_fails(slab_recordio_encoder.open(&encoding, &err), SLAB_LIMIT, "512 MiB");
    info.shape.dims[1] = 0;
    assert_fails(slab_recordio_encoder.open(&encoding, &err), SLAB_UNACCEPTABLE, "format=npy");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(makes_a_record_of_each_row),
        cmocka_unit_test(drops_the_count_of_a_lone_value),
        cmocka_unit_test(refuses_rows_that_no_record_can_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
