#include "encode/levels.h"

#include "base/checked.h"
#include "base/simd.h"
#include "encode/colormaps.h"

#include <float.h>
#include <math.h>

enum { STRETCH = 1024, LANES = 8, SMALLEST_SHARE = 64 * STRETCH, MOST_SHARES = 64 };

/* Kept per lane, so that the loop that fills it vectorises. */
typedef struct {
    double low[LANES], high[LANES], missing[LANES];
} survey;

typedef struct {
    const slab_type *type;
    const uint8_t *values;
    size_t count, share;
    const slab_scale *scale;
    uint8_t *levels;
    survey surveys[MOST_SHARES];
} level_job;

/* Up to STRETCH values from `start`, as doubles. Returns how many. */
static size_t fetch(const level_job *job, size_t start, double *values)
{
    size_t count = slab_min(STRETCH, job->count - start);
    slab_numbers_to_doubles(job->type->number, job->values + start * job->type->size, count,
                            values);
    for (size_t i = 0; job->scale->logarithmic && i < count; i++)
        values[i] = values[i] > 0 ? values[i] : NAN;
    return count;
}

SLAB_VECTORISED static void survey_stretch(const double *restrict values, survey *restrict found)
{
    for (size_t start = 0; start < STRETCH; start += LANES) {
#pragma GCC unroll 1
        for (size_t lane = 0; lane < LANES; lane++) {
            double value = values[start + lane];
            /* NOLINTNEXTLINE(misc-redundant-expression): it gives NaN for an infinity */
            double finite = value + (value - value);
            found->low[lane] = finite < found->low[lane] ? finite : found->low[lane];
            found->high[lane] = finite > found->high[lane] ? finite : found->high[lane];
            found->missing[lane] = isnan(value) ? 1 : found->missing[lane];
        }
    }
}

static slab_status survey_share(void *context, size_t index, slab_error *)
{
    level_job *job = context;
    survey found = {};
    for (size_t lane = 0; lane < LANES; lane++) {
        found.low[lane] = INFINITY;
        found.high[lane] = -INFINITY;
    }
    size_t end = slab_min(job->count, (index + 1) * job->share);
    for (size_t start = index * job->share; start < end; start += STRETCH) {
        double values[STRETCH];
        for (size_t i = fetch(job, start, values); i < STRETCH; i++)
            values[i] = INFINITY; /* neither finite nor missing */
        survey_stretch(values, &found);
    }
    job->surveys[index] = found;
    return SLAB_OK;
}

static void combine(const survey *surveys, size_t count, slab_scale *scale)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        for (size_t lane = 0; lane < LANES; lane++) {
            low = fmin(low, surveys[i].low[lane]);
            high = fmax(high, surveys[i].high[lane]);
            scale->has_missing |= surveys[i].missing[lane] != 0;
        }
    }
    if (!scale->has_range && low <= high) {
        scale->has_range = true;
        scale->low = low;
        scale->high = high;
    }
}

/* Equal shares of low to high, as in Matplotlib. */
SLAB_VECTORISED static void quantise(const double *restrict values, size_t count, double low,
                                     double high, bool has_missing, uint8_t *restrict levels)
{
    double shrink = isinf(high - low) ? 0.5 : 1;
    double span = high > low ? high * shrink - low * shrink : DBL_MIN;
    int32_t taken = has_missing ? SLAB_MISSING_LEVEL : -1;
    for (size_t i = 0; i < count; i++) {
        double height = (values[i] * shrink - low * shrink) / span * SLAB_LEVELS;
        height = height > 0 ? height : 0;
        int32_t level = (int32_t)(height < SLAB_LEVELS - 1 ? height : SLAB_LEVELS - 1);
        levels[i] = (uint8_t)(isnan(values[i]) ? SLAB_MISSING_LEVEL : level - (level == taken));
    }
}

static slab_status quantise_share(void *context, size_t index, slab_error *)
{
    const level_job *job = context;
    const slab_scale *scale = job->scale;
    bool logarithmic = scale->logarithmic && scale->has_range;
    double low = logarithmic ? log(scale->low) : scale->low;
    double high = logarithmic ? log(scale->high) : scale->high;
    size_t end = slab_min(job->count, (index + 1) * job->share);
    for (size_t start = index * job->share; start < end; start += STRETCH) {
        double values[STRETCH];
        size_t count = fetch(job, start, values);
        for (size_t i = 0; logarithmic && i < count; i++)
            values[i] = log(values[i]);
        quantise(values, count, low, high, scale->has_missing, job->levels + start);
    }
    return SLAB_OK;
}

slab_status slab_levels_of(slab_pool *pool, const slab_type *type, const uint8_t *values,
                           size_t count, slab_scale *scale, uint8_t *levels, slab_error *err)
{
    size_t share = slab_divide_up(count, MOST_SHARES * SMALLEST_SHARE) * SMALLEST_SHARE;
    size_t shares = slab_divide_up(count, share);
    level_job job = {.type = type,
                     .values = values,
                     .count = count,
                     .share = share,
                     .scale = scale,
                     .levels = levels};
    SLAB_TRY(slab_parallel(pool, shares, survey_share, &job, err));
    combine(job.surveys, shares, scale);
    return slab_parallel(pool, shares, quantise_share, &job, err);
}
