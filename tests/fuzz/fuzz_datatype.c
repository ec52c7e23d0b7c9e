/* Converts elements of a type to bin form, and encodes them. The input is a datatype message, a
 * count (1 byte), that many elements, and the objects of a global heap collection. Where a second
 * datatype message takes the place of those objects, the elements are recast to it. */
#include "hdf5/file.h"
#include "hdf5/value/datatype.h"
#include "hdf5/value/recast.h"
#include "slab/json.h"

#include <stdlib.h>

#define MOST_BYTES (1 << 18)
#define U32(value) value, 0, 0, 0
#define U64(value) U32(value), U32(0)
#define UNDEFINED 255, 255, 255, 255, 255, 255, 255, 255

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* clang-format off */
static const uint8_t file_start[] = {
    /* A superblock, whose checksum the fuzzing build ignores. */
    0x89, 'H', 'D', 'F', '\r', '\n', 0x1a, '\n', 2, 8, 8, 0, U64(0), UNDEFINED, U64(96), U64(48), U32(0),
    /* At 48, an empty root group. */
    1, 0, 1, 0, U32(1), U64(32), 2, 0, 24, 0, U32(0), 0, 0, UNDEFINED, UNDEFINED, 0, 0, U32(0),
    /* At 96, a collection up to its size. */
    'G', 'C', 'O', 'L', U32(1),
};
/* clang-format on */

static void require(bool holds)
{
    if (!holds)
        abort();
}

static slab_session *new_session(void)
{
    static slab_catalog *catalog;
    slab_error err;
    slab_options options = slab_default_options();
    options.limits.chunk_bytes = MOST_BYTES;
    require(catalog || slab_catalog_open(".", &options, &catalog, &err) == SLAB_OK);
    return slab_session_new(catalog);
}

/* Encoders trust that counts agree with the bytes. */
static void encode(const slab_type *type, size_t count, const uint8_t *bytes, size_t size)
{
    size_t walked = 0;
    for (size_t i = 0; i < count; i++)
        walked += slab_value_size(type, bytes + walked);
    require(walked == size);
    slab_chain text = {};
    slab_json_type(&text, type);
    slab_json_dtype(&text, type);
    slab_json_values(&text, type, &(slab_shape){.rank = 1, .dims = {count}}, bytes, 0);
    slab_chain_clear(&text);
}

static void recast(const slab_type *type, size_t count, const uint8_t *bytes, slab_cursor message,
                   slab_arena *arena)
{
    slab_error err;
    h5_datatype other;
    if (h5_datatype_parse(&message, 8, arena, &other, &err) != SLAB_OK ||
        count * other.type->size > MOST_BYTES || h5_recast_check(type, other.type, &err) != SLAB_OK)
        return;
    uint8_t *converted = malloc(count * other.type->size);
    require(converted);
    h5_recast(type, bytes, count, other.type, converted);
    free(converted);
}

static void convert(const h5_datatype *datatype, const uint8_t *stored, size_t count,
                    slab_cursor rest, slab_arena *arena)
{
    slab_chain file = {}, values = {};
    slab_chain_write(&file, file_start, sizeof file_start);
    slab_chain_write(&file, &(uint64_t){16 + rest.size}, sizeof(uint64_t));
    slab_chain_write(&file, rest.bytes, rest.size);

    slab_error err;
    slab_node root;
    slab_session *session = new_session();
    require(slab_open_memory(session, slab_chain_flatten(&file), file.length, &root, &err) ==
            SLAB_OK);
    if (h5_convert(session, root.file, datatype, stored, count, MOST_BYTES, &values, &err) ==
        SLAB_OK) {
        const uint8_t *bytes = slab_chain_flatten(&values);
        require(!datatype->plain || memcmp(bytes, stored, values.length) == 0);
        encode(datatype->type, count, bytes, values.length);
        recast(datatype->type, count, bytes, rest, arena);
    }
    slab_chain_clear(&values);
    slab_node_release(&root);
    slab_session_free(session);
    slab_chain_clear(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    slab_error err;
    slab_arena arena = {};
    slab_cursor input = slab_cursor_over(data, size, 0);
    h5_datatype datatype;
    if (h5_datatype_parse(&input, 8, &arena, &datatype, &err) == SLAB_OK) {
        size_t count = slab_cursor_uint(&input, 1);
        const uint8_t *stored = slab_cursor_take(&input, count * datatype.type->stored.size);
        if (stored && count)
            convert(&datatype, stored, count, slab_cursor_child(&input, slab_cursor_left(&input)),
                    &arena);
    }
    slab_arena_clear(&arena);
    return 0;
}
