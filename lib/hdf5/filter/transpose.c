#include "hdf5/filter/transpose.h"

#include "base/bytes.h"
#include "base/checked.h"
#include "base/simd.h"

SLAB_INLINE void gather_bytes(const uint8_t *restrict from, size_t count, size_t element_size,
                              size_t first, uint8_t *restrict to)
{
    for (size_t element = first; element < count; element++)
        for (size_t byte = 0; byte < element_size; byte++)
            to[element * element_size + byte] = from[byte * count + element];
}

void h5_unshuffle_portable(const uint8_t *from, size_t count, size_t element_size, size_t first,
                           uint8_t *to)
{
    if (element_size == 2)
        gather_bytes(from, count, 2, first, to);
    else if (element_size == 4)
        gather_bytes(from, count, 4, first, to);
    else if (element_size == 8)
        gather_bytes(from, count, 8, first, to);
    else
        gather_bytes(from, count, element_size, first, to);
}

/* Transposes eight rows of eight bits, by exchanging ever larger squares across the diagonal. */
static uint64_t transpose_square(uint64_t bits)
{
    static const uint64_t squares[] = {0x00aa00aa00aa00aa, 0x0000cccc0000cccc, 0x00000000f0f0f0f0};
    for (unsigned round = 0; round < 3; round++) {
        unsigned distance = 7U << round;
        uint64_t differ = (bits ^ bits >> distance) & squares[round];
        bits ^= differ | differ << distance;
    }
    return bits;
}

void h5_unshuffle_bits_portable(const uint8_t *from, size_t size, size_t first, uint8_t *to)
{
    size_t row_size = size / 8;
    for (size_t column = first / 8; column < row_size; column++) {
        uint64_t bits = 0;
        for (size_t row = 0; row < 8; row++)
            bits |= (uint64_t)from[row * row_size + column] << 8 * row;
        bits = transpose_square(bits);
        memcpy(to + 8 * column, &bits, 8);
    }
}

#ifdef SLAB_AVX2
#include <immintrin.h>

#define TILE sizeof(__m256i) /* the bytes of each row that are done at once */
#define MOST_ROWS 8

SLAB_INLINE SLAB_AVX2 void load_rows(const uint8_t *from, size_t row_size, size_t count,
                                     __m256i *rows)
{
    for (size_t i = 0; i < count; i++)
        rows[i] = _mm256_loadu_si256((const __m256i *)(from + i * row_size));
}

/* Writes byte 0 of each of 2, 4 or 8 rows, then byte 1, and so on. Each round is a perfect shuffle
 * within 128-bit lanes; the low lanes end up with the first half of the result. */
SLAB_INLINE SLAB_AVX2 void store_interleaved(__m256i *rows, size_t count, uint8_t *to)
{
    size_t half = count / 2;
    for (int round = 0; round < __builtin_ctzll(count); round++) {
        __m256i mixed[MOST_ROWS];
        for (size_t i = 0; i < half; i++) {
            mixed[2 * i] = _mm256_unpacklo_epi8(rows[i], rows[half + i]);
            mixed[2 * i + 1] = _mm256_unpackhi_epi8(rows[i], rows[half + i]);
        }
        for (size_t i = 0; i < count; i++)
            rows[i] = mixed[i];
    }
    for (size_t i = 0; i < half; i++)
        _mm256_storeu_si256((__m256i *)(to + i * TILE),
                            _mm256_permute2x128_si256(rows[2 * i], rows[2 * i + 1], 0x20));
    for (size_t i = 0; i < half; i++)
        _mm256_storeu_si256((__m256i *)(to + (half + i) * TILE),
                            _mm256_permute2x128_si256(rows[2 * i], rows[2 * i + 1], 0x31));
}

/* Elements wider than `width` are done in pieces of that width, of which the last may overlap. */
SLAB_INLINE SLAB_AVX2 void unshuffle_wide_tile(const uint8_t *from, size_t count,
                                               size_t element_size, size_t width, uint8_t *to)
{
    for (size_t next = 0; next < element_size; next += width) {
        size_t byte = slab_min(next, element_size - width);
        __m256i rows[MOST_ROWS];
        uint8_t pieces[MOST_ROWS * TILE];
        load_rows(from + byte * count, count, width, rows);
        store_interleaved(rows, width, pieces);
        for (size_t i = 0; i < TILE; i++)
            memcpy(to + i * element_size + byte, pieces + i * width, width);
    }
}

SLAB_INLINE SLAB_AVX2 void unshuffle_tiles(const uint8_t *from, size_t count, size_t element_size,
                                           size_t width, uint8_t *to)
{
    for (size_t element = 0; element + TILE <= count; element += TILE) {
        if (element_size == width) {
            __m256i rows[MOST_ROWS];
            load_rows(from + element, count, width, rows);
            store_interleaved(rows, width, to + element * width);
        } else {
            unshuffle_wide_tile(from + element, count, element_size, width,
                                to + element * element_size);
        }
    }
}

/* Returns how many elements it did. */
SLAB_AVX2 static size_t unshuffle_avx2(const uint8_t *from, size_t count, size_t element_size,
                                       uint8_t *to)
{
    if (element_size >= 8)
        unshuffle_tiles(from, count, element_size, 8, to);
    else if (element_size >= 4)
        unshuffle_tiles(from, count, element_size, 4, to);
    else
        unshuffle_tiles(from, count, element_size, 2, to);
    return count - count % TILE;
}

/* One round of transpose_square, with a register for each row and a square in each byte. */
SLAB_INLINE SLAB_AVX2 void exchange_squares(__m256i *rows, int side, char low_bits)
{
    for (int i = 0; i < 8; i++) {
        if (i & side)
            continue;
        __m256i differ = _mm256_xor_si256(_mm256_srli_epi64(rows[i], side), rows[i + side]);
        differ = _mm256_and_si256(differ, _mm256_set1_epi8(low_bits));
        rows[i + side] = _mm256_xor_si256(rows[i + side], differ);
        rows[i] = _mm256_xor_si256(rows[i], _mm256_slli_epi64(differ, side));
    }
}

/* Returns how many bytes it did. */
SLAB_AVX2 static size_t unshuffle_bits_avx2(const uint8_t *from, size_t size, uint8_t *to)
{
    size_t row_size = size / 8, column = 0;
    for (; column + TILE <= row_size; column += TILE) {
        __m256i rows[8];
        load_rows(from + column, row_size, 8, rows);
        exchange_squares(rows, 1, 0x55);
        exchange_squares(rows, 2, 0x33);
        exchange_squares(rows, 4, 0x0f);
        store_interleaved(rows, 8, to + 8 * column);
    }
    return 8 * column;
}
#endif

void h5_unshuffle(const uint8_t *from, size_t size, size_t element_size, uint8_t *to)
{
    size_t count = element_size > 1 ? size / element_size : 0, done = 0;
#ifdef SLAB_AVX2
    if (slab_has_avx2())
        done = unshuffle_avx2(from, count, element_size, to);
#endif
    h5_unshuffle_portable(from, count, element_size, done, to);
    size_t whole = count * element_size;
    memcpy(to + whole, from + whole, size - whole);
}

void h5_unshuffle_bits(const uint8_t *from, size_t size, uint8_t *to)
{
    size_t done = 0;
#ifdef SLAB_AVX2
    if (slab_has_avx2())
        done = unshuffle_bits_avx2(from, size, to);
#endif
    h5_unshuffle_bits_portable(from, size, done, to);
}
