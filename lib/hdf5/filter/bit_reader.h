/* Numbers packed most significant bit first, as the n-bit and scale-offset filters write them. */
#ifndef SLAB_HDF5_FILTER_BIT_READER_H
#define SLAB_HDF5_FILTER_BIT_READER_H

#include "base/cursor.h"

typedef struct {
    const uint8_t *bytes;
    size_t size;
    uint64_t position; /* in bits */
} h5_bit_reader;

/* Over what the cursor has left. */
static inline h5_bit_reader h5_bit_reader_over(const slab_cursor *c)
{
    return (h5_bit_reader){.bytes = c->bytes + c->pos, .size = slab_cursor_left(c)};
}

/* Ask before reading. */
static inline bool h5_bits_remain(const h5_bit_reader *reader, uint64_t bits)
{
    return bits <= 8 * (uint64_t)reader->size - reader->position;
}

/* At most 56 bits, which one load covers wherever they begin. */
static inline uint64_t h5_read_few_bits(h5_bit_reader *reader, unsigned bits)
{
    size_t at = reader->position / 8;
    uint64_t word = 0;
    if (reader->size - at >= sizeof word)
        memcpy(&word, reader->bytes + at, sizeof word);
    else
        for (size_t i = reader->size; i > at; i--)
            word = word << 8 | reader->bytes[i - 1];
    word = __builtin_bswap64(word) << reader->position % 8;
    reader->position += bits;
    return word >> 1 >> (63 - bits);
}

/* At most 64 bits. */
static inline uint64_t h5_read_bits(h5_bit_reader *reader, unsigned bits)
{
    if (bits <= 56)
        return h5_read_few_bits(reader, bits);
    uint64_t high = h5_read_few_bits(reader, bits - 32);
    return high << 32 | h5_read_few_bits(reader, 32);
}

#endif
