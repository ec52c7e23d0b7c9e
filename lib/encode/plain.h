/* Finding the bytes of a text that need no escape, sixteen at a time. */
#ifndef SLAB_ENCODE_PLAIN_H
#define SLAB_ENCODE_PLAIN_H

#include "base/bytes.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { SLAB_STRETCH = 16 };

typedef uint64_t slab_stretch __attribute__((vector_size(SLAB_STRETCH)));

/* The first sixteen of `size` bytes. Fewer are taken by loads that overlap, and padded with NUL. */
SLAB_INLINE slab_stretch slab_load_stretch(const uint8_t *bytes, size_t size)
{
    if (size >= SLAB_STRETCH)
        return (slab_stretch){slab_load(bytes, 8), slab_load(bytes + 8, 8)};
    if (size >= 8)
        return (slab_stretch){slab_load(bytes, 8),
                              slab_load(bytes + size - 8, 8) >> 8 >> 8 * (15 - size)};
    if (size >= 4)
        return (slab_stretch){slab_load(bytes, 4) | slab_load(bytes + size - 4, 4)
                                                        << 8 * (size - 4)};
    if (size)
        return (slab_stretch){bytes[0] | (uint64_t)bytes[size / 2] << 8 * (size / 2) |
                              (uint64_t)bytes[size - 1] << 8 * (size - 1)};
    return (slab_stretch){};
}

#ifdef __SSE2__
/* How many leading bytes are 0, where each is 0 or 0xff. */
SLAB_INLINE size_t slab_count_clear(slab_stretch flags)
{
    return (size_t)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)flags) | 1U << SLAB_STRETCH);
}
#else
SLAB_INLINE size_t slab_count_clear(slab_stretch flags)
{
    if (flags[0])
        return (size_t)__builtin_ctzll(flags[0]) / 8;
    return flags[1] ? 8 + (size_t)__builtin_ctzll(flags[1]) / 8 : SLAB_STRETCH;
}
#endif

/* How many leading bytes are printable ASCII other than the double quote and `special`. */
SLAB_INLINE size_t slab_count_plain(slab_stretch stretch, char special)
{
    typedef int8_t bytes __attribute__((vector_size(SLAB_STRETCH)));
    bytes each = (bytes)stretch;
    return slab_count_clear(
        (slab_stretch)((each < ' ') | (each == 0x7f) | (each == '"') | (each == (int8_t)special)));
}

/* How many leading bytes of `size` are plain. `readable` bytes may be read, at least `size`. Unless
 * `to` is NULL they are copied there, with up to a stretch more. The last stretch overlaps the one
 * before, and so is a whole one. */
SLAB_INLINE size_t slab_take_plain(uint8_t *to, const uint8_t *bytes, size_t size, size_t readable,
                                   char special)
{
    size_t wanted = slab_min(size, SLAB_STRETCH), last = size - wanted;
    for (size_t at = 0;; at = slab_min(at + SLAB_STRETCH, last)) {
        slab_stretch stretch = slab_load_stretch(bytes + at, readable - at);
        if (to)
            memcpy(to + at, &stretch, sizeof stretch);
        size_t plain = slab_count_plain(stretch, special);
        if (__builtin_expect(plain < wanted, false))
            return at + plain;
        if (at == last)
            return size;
    }
}

#endif
