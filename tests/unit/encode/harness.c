#include "harness.h"

const slab_type variable_string = {.kind = SLAB_STRING, .stored = {.size = 16, .utf8 = true}};
const slab_type boolean = {.kind = SLAB_ENUM, .size = 1, .number = SLAB_I8, .boolean = true};

slab_type compound_of(const slab_member *members, size_t count)
{
    slab_type type = {.kind = SLAB_COMPOUND, .members = members, .count = count};
    bool varies = false;
    for (size_t i = 0; i < count; i++) {
        type.size += members[i].type->size;
        varies |= members[i].type->size == 0;
    }
    type.size = varies ? 0 : type.size;
    return type;
}

slab_type array_of(const slab_type *base, unsigned rank, const uint64_t *dims)
{
    slab_type type = {.kind = SLAB_ARRAY, .base = base, .rank = rank, .dims = dims, .count = 1};
    for (unsigned axis = 0; axis < rank; axis++)
        type.count *= dims[axis];
    type.size = type.count * base->size;
    return type;
}

void put_counted(slab_chain *values, const void *bytes, size_t size)
{
    slab_chain_write(values, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    slab_chain_write(values, bytes, size);
}

static slab_status write_batches(trial *run, slab_encoding *encoding, slab_error *err)
{
    uint64_t total = run->info.filtered ? run->kept : slab_shape_count(&run->info.shape);
    const uint8_t *from = run->values;
    while (encoding->position < total) {
        slab_batch batch = {
            .count = slab_min(run->batch ? run->batch : total, total - encoding->position)};
        size_t size = 0;
        for (uint64_t i = 0; i < batch.count; i++)
            size += slab_value_size(run->info.type, from + size);
        slab_chain_share(&batch.bytes, NULL, from, size);
        slab_status status = encoding->encoder->write(encoding, &batch, &run->out, err);
        slab_chain_clear(&batch.bytes);
        SLAB_TRY(status);
        from += size;
        encoding->position += batch.count;
    }
    return SLAB_OK;
}

static slab_status encode(trial *run, slab_encoding *encoding, slab_error *err)
{
    SLAB_TRY(slab_encoder_find(&run->query, &encoding->encoder, err));
    const slab_encoder *encoder = encoding->encoder;
    SLAB_TRY(encoder->open(encoding, err));
    if (encoder->begin)
        encoder->begin(encoding, &run->out);
    SLAB_TRY(write_batches(run, encoding, err));
    return encoder->finish ? encoder->finish(encoding, &run->out, err) : SLAB_OK;
}

slab_status run_trial(trial *run, slab_error *err)
{
    slab_options options = slab_default_options();
    options.pool = run->pool;
    slab_encoding encoding = {.query = &run->query, .options = &options, .info = &run->info};
    run->info.length = SLAB_UNKNOWN_LENGTH;
    slab_chain_clear(&run->out);
    slab_status status = encode(run, &encoding, err);
    slab_release(encoding.state);
    return status;
}

void expect_text(trial *run, const char *expected)
{
    slab_error err;
    for (run->batch = 0; run->batch < 12; run->batch++) {
        assert_ok(run_trial(run, &err));
        assert_string_equal(test_text(&run->out), expected);
    }
    slab_chain_clear(&run->out);
}
