#include "transform/convert.h"

#include "base/checked.h"
#include "base/simd.h"

#include <math.h>
#include <string.h>

slab_number slab_conversion_float(const slab_conversion *conversion)
{
    bool narrow = conversion->number == SLAB_F32 || slab_number_size(conversion->number) <= 2;
    return narrow && !conversion->scaled ? SLAB_F32 : SLAB_F64;
}

bool slab_conversion_is_idle(const slab_conversion *conversion, slab_number target)
{
    return conversion->number == target && !conversion->test_count && !conversion->scaled;
}

#define DEFINE_CAST(name, type)                                                                    \
    SLAB_VECTORISED static void name(const uint8_t *from, size_t count, float *restrict to)        \
    {                                                                                              \
        typedef type SLAB_UNALIGNED stored;                                                        \
        for (size_t i = 0; i < count; i++)                                                         \
            to[i] = (float)((const stored *)from)[i];                                              \
    }

DEFINE_CAST(cast_i8, int8_t)
DEFINE_CAST(cast_u8, uint8_t)
DEFINE_CAST(cast_i16, int16_t)
DEFINE_CAST(cast_u16, uint16_t)
DEFINE_CAST(cast_i32, int32_t)
DEFINE_CAST(cast_u32, uint32_t)
DEFINE_CAST(cast_i64, int64_t)
DEFINE_CAST(cast_u64, uint64_t)
DEFINE_CAST(cast_f32, float)
DEFINE_CAST(cast_f64, double)

/* Two roundings, as NumPy makes them. */
SLAB_VECTORISED static void rescale(double *values, size_t count, double scale, double offset)
{
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] * scale + offset;
}

static void to_doubles(const slab_conversion *conversion, const uint8_t *from, size_t count,
                       double *to)
{
    slab_numbers_to_doubles(conversion->number, from, count, to);
    if (conversion->scaled)
        rescale(to, count, conversion->scale, conversion->offset);
}

/* Directly where it can, since a 64-bit integer would be rounded twice on its way via double. */
static void to_floats(const slab_conversion *conversion, const uint8_t *from, size_t count,
                      float *to)
{
    static void (*const casts[])(const uint8_t *, size_t, float *) = {
        [SLAB_I8] = cast_i8,   [SLAB_U8] = cast_u8,   [SLAB_I16] = cast_i16, [SLAB_U16] = cast_u16,
        [SLAB_I32] = cast_i32, [SLAB_U32] = cast_u32, [SLAB_I64] = cast_i64, [SLAB_U64] = cast_u64,
        [SLAB_F32] = cast_f32, [SLAB_F64] = cast_f64,
    };
    if (conversion->scaled || conversion->number == SLAB_F16) {
        double widened[SLAB_STRIP];
        to_doubles(conversion, from, count, widened);
        cast_f64((const uint8_t *)widened, count, to);
    } else {
        casts[conversion->number](from, count, to);
    }
}

SLAB_VECTORISED static void blank_floats(float *restrict values, const uint8_t *flags, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = flags[i] ? NAN : values[i];
}

SLAB_VECTORISED static void blank_doubles(double *restrict values, const uint8_t *flags,
                                          size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = flags[i] ? (double)NAN : values[i];
}

/* Whether any is missing. */
static bool flag_missing(const slab_conversion *conversion, const uint8_t *from, size_t count,
                         uint8_t *flags)
{
    if (!conversion->test_count)
        return false;
    memset(flags, 0, count);
    for (size_t i = 0; i < conversion->test_count; i++)
        slab_interval_reject(&conversion->tests[i], from, count, flags);
    return memchr(flags, 1, count) != NULL;
}

const uint8_t *slab_convert(const slab_conversion *conversion, const uint8_t *from, size_t count,
                            slab_number target, void *to)
{
    if (slab_conversion_is_idle(conversion, target))
        return from;
    size_t size = slab_number_size(conversion->number);
    for (size_t done = 0; done < count; done += SLAB_STRIP) {
        size_t length = slab_min(count - done, SLAB_STRIP);
        const uint8_t *strip = from + done * size;
        uint8_t flags[SLAB_STRIP];
        bool missing = flag_missing(conversion, strip, length, flags);
        if (target == SLAB_F32) {
            to_floats(conversion, strip, length, (float *)to + done);
            if (missing)
                blank_floats((float *)to + done, flags, length);
        } else {
            to_doubles(conversion, strip, length, (double *)to + done);
            if (missing)
                blank_doubles((double *)to + done, flags, length);
        }
    }
    return to;
}
