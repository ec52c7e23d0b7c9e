#include "encode/digits.h"

#include "base/simd.h"

#ifdef SLAB_AVX2
#include <immintrin.h>

/* The steps of slab_eight_digits, four words at a time. Returns how many words it did. */
SLAB_AVX2 static size_t spell_with_avx2(uint64_t *words, size_t count)
{
    size_t done = 0;
    for (; done + 4 <= count; done += 4) {
        __m256i *at = (__m256i *)(words + done);
        __m256i parts = _mm256_loadu_si256(at);
        __m256i upper = _mm256_mul_epu32(parts, _mm256_set1_epi64x(109951163));
        upper = _mm256_srli_epi64(upper, 40);
        parts = _mm256_sub_epi32(parts, _mm256_mul_epu32(upper, _mm256_set1_epi64x(10000)));
        parts = _mm256_or_si256(upper, _mm256_slli_epi64(parts, 32));

        upper = _mm256_srli_epi16(_mm256_mulhi_epu16(parts, _mm256_set1_epi32(5243)), 3);
        parts = _mm256_sub_epi16(parts, _mm256_madd_epi16(upper, _mm256_set1_epi32(100)));
        parts = _mm256_or_si256(upper, _mm256_slli_epi32(parts, 16));

        upper = _mm256_mulhi_epu16(parts, _mm256_set1_epi16(6554));
        parts = _mm256_sub_epi16(parts, _mm256_maddubs_epi16(upper, _mm256_set1_epi16(10)));
        parts = _mm256_or_si256(upper, _mm256_slli_epi16(parts, 8));
        _mm256_storeu_si256(at, _mm256_or_si256(parts, _mm256_set1_epi8('0')));
    }
    return done;
}
#endif

void slab_spell_words(uint64_t *words, size_t count)
{
    size_t done = 0;
#ifdef SLAB_AVX2
    if (slab_has_avx2())
        done = spell_with_avx2(words, count);
#endif
    for (; done < count; done++)
        words[done] = slab_eight_digits(words[done]);
}
