/* What the text formats share. */
#ifndef SLAB_ENCODE_TEXT_H
#define SLAB_ENCODE_TEXT_H

#include "encode/encoder.h"

static inline void slab_put_char(slab_chain *out, char character)
{
    slab_chain_write(out, &character, 1);
}

/* The parts of a compound, complex number or array; any other value has none. */
static inline size_t slab_count_parts(const slab_type *type)
{
    if (type->kind == SLAB_COMPOUND || type->kind == SLAB_ARRAY)
        return type->count;
    return type->kind == SLAB_COMPLEX ? 2 : 0;
}

static inline const slab_type *slab_part_type(const slab_type *type, size_t index)
{
    return type->kind == SLAB_COMPOUND ? type->members[index].type : type->base;
}

/* Decodes one character and returns its length. A byte that is not part of valid UTF-8 is the code
 * point of its value. `size` is at least 1. */
size_t slab_take_character(const uint8_t *bytes, size_t size, uint32_t *code_point);
/* How many bytes from `start` on are valid UTF-8 beyond ASCII. Stops once it is past `end`. */
size_t slab_wide_length(slab_bytes text, size_t start, size_t end);
/* Writes up to four bytes, and returns their end. */
uint8_t *slab_put_utf8(uint8_t *to, uint32_t code_point);

void slab_put_base64(slab_chain *out, slab_bytes content);

/* Writes `count` elements, the first of which is number `position` of the reply. */
typedef void slab_text_fn(const slab_encoding *encoding, const uint8_t *from, uint64_t position,
                          uint64_t count, slab_chain *out);

/* Cuts a batch into pieces, and writes them on all cores. */
slab_status slab_write_text(const slab_encoding *encoding, slab_batch *batch, slab_text_fn *write,
                            slab_chain *out, slab_error *err);
/* Sets what a text format costs, and that it is text. */
void slab_open_text(slab_encoding *encoding, const char *media_type);

#endif
