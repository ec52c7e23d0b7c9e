/* Any bytes, as strings or numbers, must become JSON that an independent parser accepts. */
#include "slab/json.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Clears the chain. */
static json_t *parse(slab_chain *text)
{
    const char *flat = (const char *)slab_chain_flatten(text);
    size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL;
    json_t *value = json_loadb(flat, text->length, flags, NULL);
    if (!value)
        abort();
    slab_chain_clear(text);
    return value;
}

static void check_string(const uint8_t *bytes, size_t size)
{
    slab_chain text = {};
    slab_json_bytes(&text, bytes, size, SLAB_JSON_PLAIN);
    json_t *plain = parse(&text);
    slab_json_bytes(&text, bytes, size, SLAB_JSON_ASCII);
    json_t *escaped = parse(&text);
    json_t *original = json_stringn((const char *)bytes, size); /* NULL unless valid UTF-8 */
    if (!json_equal(plain, escaped) || (original && !json_equal(plain, original)))
        abort();
    json_decref(plain);
    json_decref(escaped);
    json_decref(original);
}

static void check_numbers(slab_number number, const uint8_t *bytes, size_t size)
{
    const slab_type *type = slab_number_type(number);
    slab_shape shape = {.rank = 1, .dims = {size / type->size}};
    slab_chain text = {};
    slab_json_values(&text, type, &shape, bytes, SLAB_JSON_PLAIN);
    json_t *array = parse(&text);
    if (json_array_size(array) != shape.dims[0])
        abort();
    for (size_t i = 0; i < shape.dims[0]; i++) {
        const json_t *item = json_array_get(array, i);
        double stored, read = json_real_value(item);
        slab_numbers_to_doubles(number, bytes + i * type->size, 1, &stored);
        if (number == SLAB_F16 || number == SLAB_F32)
            read = (float)read;
        if (isfinite(stored) && read != stored)
            abort();
    }
    json_decref(array);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    size = size < 4096 ? size : 4096; /* enough for several blocks and segments */
    check_string(bytes, size);
    check_numbers(SLAB_I8 + size % SLAB_F64, bytes, size);
    return 0;
}
