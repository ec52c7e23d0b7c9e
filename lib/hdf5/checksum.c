/* Bob Jenkins's lookup3 hash (2006), in the little-endian form and with the seed that HDF5 uses. */
#include "hdf5/file.h"

typedef struct {
    uint32_t a, b, c;
} state;

static inline uint32_t rotate(uint32_t word, unsigned bits)
{
    return word << bits | word >> (32 - bits);
}

static inline void absorb(state *s, const uint8_t *bytes)
{
    uint32_t words[3];
    memcpy(words, bytes, sizeof words);
    s->a += words[0];
    s->b += words[1];
    s->c += words[2];
}

static inline void mix(uint32_t *target, uint32_t *source, uint32_t other, unsigned bits)
{
    *target = (*target - *source) ^ rotate(*source, bits);
    *source += other;
}

static inline void finish(uint32_t *target, uint32_t source, unsigned bits)
{
    *target = (*target ^ source) - rotate(source, bits);
}

uint32_t h5_checksum(const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    uint32_t seed = 0xdeadbeef + (uint32_t)size;
    state s = {seed, seed, seed};
    if (size == 0)
        return s.c;

    uint8_t last[sizeof s] = {};
    for (; size > sizeof last; size -= sizeof last, next += sizeof last) {
        absorb(&s, next);
        mix(&s.a, &s.c, s.b, 4);
        mix(&s.b, &s.a, s.c, 6);
        mix(&s.c, &s.b, s.a, 8);
        mix(&s.a, &s.c, s.b, 16);
        mix(&s.b, &s.a, s.c, 19);
        mix(&s.c, &s.b, s.a, 4);
    }
    memcpy(last, next, size);
    absorb(&s, last);
    finish(&s.c, s.b, 14);
    finish(&s.a, s.c, 11);
    finish(&s.b, s.a, 25);
    finish(&s.c, s.b, 16);
    finish(&s.a, s.c, 4);
    finish(&s.b, s.a, 14);
    finish(&s.c, s.b, 24);
    return s.c;
}
