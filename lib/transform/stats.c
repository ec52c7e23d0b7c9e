/* Each block of numbers is summed in one pass as distances from its first, which loses at most a
 * block's length in ulps. Blocks and tiles are then merged by the formula of Chan, Golub and
 * LeVeque. */
#include "transform/stats.h"

#include "base/checked.h"
#include "base/simd.h"
#include "slab/json.h"

#include <math.h>

/* Sums run in a fixed number of lanes, so that every instruction set adds in the same order. */
enum { BLOCK = 4096, LANES = 32 };

typedef struct {
    double min, max, sum, squares; /* the last two of distances from an origin */
} survey;

typedef struct {
    /* A number that is not finite spoils the sums. */
    survey (*survey)(const uint8_t *numbers, size_t count, double origin);
    /* Copies and counts those that are finite and at least `low`. The rest become `origin`. */
    size_t (*patch)(const uint8_t *numbers, size_t count, double low, double origin, void *to);
    double least_positive;
} kernels;

/* Runs `statement` for each index `i` below `count`, with `lane` as i modulo LANES. */
#define FOR_EACH_IN_LANES(count, statement)                                                        \
    do {                                                                                           \
        size_t base = 0;                                                                           \
        for (; base + LANES <= (count); base += LANES)                                             \
            for (size_t lane = 0, i = base; lane < LANES; lane++, i++)                             \
                statement;                                                                         \
        for (size_t lane = 0, i = base; i < (count); lane++, i++)                                  \
            statement;                                                                             \
    } while (0)

#define DEFINE_KERNELS(type, tiniest, largest)                                                     \
    typedef type SLAB_UNALIGNED stored_##type;                                                     \
                                                                                                   \
    SLAB_VECTORISED static survey survey_##type(const uint8_t *numbers, size_t count,              \
                                                double origin)                                     \
    {                                                                                              \
        const stored_##type *x = (const stored_##type *)numbers;                                   \
        type min[LANES], max[LANES];                                                               \
        double sum[LANES] = {}, squares[LANES] = {};                                               \
        for (size_t lane = 0; lane < LANES; lane++)                                                \
            min[lane] = max[lane] = (type)origin;                                                  \
        FOR_EACH_IN_LANES(count,                                                                   \
                          (min[lane] = SLAB_LESSER(min[lane], x[i]),                               \
                           max[lane] = SLAB_GREATER(max[lane], x[i]), sum[lane] += x[i] - origin,  \
                           squares[lane] += (x[i] - origin) * (x[i] - origin)));                   \
        survey all = {origin, origin, 0, 0};                                                       \
        for (size_t lane = 0; lane < LANES; lane++)                                                \
            all = (survey){SLAB_LESSER(all.min, min[lane]), SLAB_GREATER(all.max, max[lane]),      \
                           all.sum + sum[lane], all.squares + squares[lane]};                      \
        return all;                                                                                \
    }                                                                                              \
                                                                                                   \
    SLAB_VECTORISED static size_t patch_##type(const uint8_t *numbers, size_t count, double low,   \
                                               double origin, void *restrict to)                   \
    {                                                                                              \
        const stored_##type *x = (const stored_##type *)numbers;                                   \
        type least = (type)SLAB_GREATER(low, -(largest));                                          \
        uint32_t kept = 0;                                                                         \
        for (size_t i = 0; i < count; i++) {                                                       \
            bool keep = (x[i] >= least) & (x[i] <= (largest));                                     \
            ((stored_##type *)to)[i] = keep ? x[i] : (type)origin;                                 \
            kept += keep;                                                                          \
        }                                                                                          \
        return kept;                                                                               \
    }                                                                                              \
                                                                                                   \
    static const kernels type##_kernels = {survey_##type, patch_##type, tiniest};

DEFINE_KERNELS(float, FLT_TRUE_MIN, FLT_MAX)
DEFINE_KERNELS(double, DBL_TRUE_MIN, DBL_MAX)

typedef struct {
    const slab_conversion *conversion;
    bool positives;
    slab_summary total;
} job;

typedef struct {
    const slab_conversion *conversion;
    slab_number number; /* of `floats` */
    const kernels *kernels;
    const uint8_t *stored, *floats;
    size_t count;
    bool had_gaps; /* as the last block did, this one probably does */
    alignas(64) double converted[BLOCK], patched[BLOCK];
} block;

static void merge_summary(slab_summary *a, const slab_summary *b)
{
    uint64_t missing = a->missing + b->missing;
    if (!a->count) {
        *a = *b;
    } else if (b->count) {
        slab_exact a_count = a->count, b_count = b->count, shift = b->origin - a->origin;
        slab_exact gap = shift + (b->sum / b_count - a->sum / a_count);
        a->squares += b->squares + gap * gap * (a_count * b_count / (a_count + b_count));
        a->sum += b->sum + shift * b_count;
        a->count += b->count;
        a->min = SLAB_LESSER(a->min, b->min);
        a->max = SLAB_GREATER(a->max, b->max);
        a->has_zero |= b->has_zero;
        a->least_positive = SLAB_LESSER(a->least_positive, b->least_positive);
    }
    a->missing = missing;
}

static double float_at(const block *b, size_t index)
{
    return b->number == SLAB_F32 ? ((const stored_float *)b->floats)[index]
                                 : ((const stored_double *)b->floats)[index];
}

static bool is_wide_integer(const slab_conversion *conversion)
{
    return !conversion->scaled &&
           (conversion->number == SLAB_I64 || conversion->number == SLAB_U64);
}

/* The least or greatest of the stored numbers that became `value`, which differ from it only if
 * they are integers beyond 2^53. */
static slab_exact unrounded(const block *b, double value, bool greatest)
{
    if (!is_wide_integer(b->conversion) || fabs(value) < 0x1p53)
        return value;
    slab_exact best = greatest ? -INFINITY : INFINITY;
    for (size_t i = 0; i < b->count; i++) {
        if (float_at(b, i) == value) {
            slab_exact exact = slab_exact_read(b->conversion->number, b->stored + 8 * i);
            best = greatest ? SLAB_GREATER(best, exact) : SLAB_LESSER(best, exact);
        }
    }
    return best;
}

/* Surveys the finite numbers, and gives their count. */
static size_t survey_finite(block *b, double origin, survey *out)
{
    if (!b->had_gaps) {
        *out = b->kernels->survey(b->floats, b->count, origin);
        if (isfinite(out->sum))
            return b->count;
    }
    size_t finite = b->kernels->patch(b->floats, b->count, -INFINITY, origin, b->patched);
    b->had_gaps = finite < b->count;
    *out = b->kernels->survey((const uint8_t *)b->patched, b->count, origin);
    return finite;
}

/* The least number that is not below `low`, given the greatest of all. Infinite if there is none.
 */
static double least_from(block *b, double low, double greatest)
{
    if (greatest < low)
        return INFINITY;
    b->kernels->patch(b->floats, b->count, low, greatest, b->patched);
    return b->kernels->survey((const uint8_t *)b->patched, b->count, greatest).min;
}

static void find_positives(block *b, const survey *found, slab_summary *out)
{
    double least = found->min >= 0 ? found->min : least_from(b, 0, found->max);
    out->has_zero = least == 0;
    if (out->has_zero)
        least = least_from(b, b->kernels->least_positive, found->max);
    out->least_positive = unrounded(b, least, false);
}

/* For doubles so far apart or so close that squares leave their range: sums again, in the wide
 * type. */
static void resum(const block *b, slab_summary *out)
{
    out->sum = out->squares = 0;
    for (size_t i = 0; i < b->count; i++) {
        slab_exact distance = isfinite(float_at(b, i)) ? float_at(b, i) - out->origin : 0;
        out->sum += distance;
        out->squares += distance * distance;
    }
}

static slab_summary summarise_block(block *b, bool positives)
{
    size_t first = 0;
    while (first < b->count && !isfinite(float_at(b, first)))
        first++;
    if (first == b->count)
        return (slab_summary){.missing = b->count};
    survey found;
    slab_summary out = {.origin = float_at(b, first)};
    out.count = survey_finite(b, float_at(b, first), &found);
    out.missing = b->count - out.count;
    out.min = unrounded(b, found.min, false);
    out.max = unrounded(b, found.max, true);
    out.sum = found.sum;
    out.squares = found.squares;
    double spread = found.max - found.min;
    if (spread > 0x1p480 || (spread > 0 && spread < 0x1p-480))
        resum(b, &out);
    out.squares -= out.sum * out.sum / out.count;
    if (positives)
        find_positives(b, &found, &out);
    return out;
}

static uint64_t partial_size(const void *, const slab_tile *)
{
    return sizeof(slab_summary);
}

static slab_status digest(const void *context, const slab_tile *tile, slab_error *)
{
    const job *work = context;
    block b;
    b.conversion = work->conversion;
    b.number = slab_conversion_float(b.conversion);
    b.kernels = b.number == SLAB_F32 ? &float_kernels : &double_kernels;
    b.had_gaps = false;
    slab_summary total = {};
    for (size_t done = 0; done < tile->count; done += BLOCK) {
        b.count = slab_min(tile->count - done, BLOCK);
        b.stored = tile->numbers + done * slab_number_size(b.conversion->number);
        b.floats = slab_convert(b.conversion, b.stored, b.count, b.number, b.converted);
        slab_summary summary = summarise_block(&b, work->positives);
        merge_summary(&total, &summary);
    }
    /* A repeated number is alone, so both sums are zero. */
    total.count *= tile->repeats;
    total.missing *= tile->repeats;
    *(slab_summary *)tile->partial->bytes = total;
    return SLAB_OK;
}

static slab_status merge(void *context, const slab_tile *tile, slab_error *)
{
    merge_summary(&((job *)context)->total, (const slab_summary *)tile->partial->bytes);
    return SLAB_OK;
}

slab_status slab_summarise(const slab_input *input, bool positives, slab_summary *out,
                           slab_error *err)
{
    static const slab_reducer reducer = {
        .partial_size = partial_size, .digest = digest, .merge = merge};
    job work = {.conversion = &input->conversion, .positives = positives};
    SLAB_TRY(slab_scan(input, &reducer, &work, err));
    *out = work.total;
    return SLAB_OK;
}

typedef struct {
    slab_chain *out;
    bool first;
    bool empty; /* there were no numbers */
} document;

static void put_count(document *doc, const char *name, uint64_t count)
{
    slab_json_key(doc->out, name, &doc->first);
    slab_json_uint(doc->out, count);
}

typedef enum { AS_FLOAT, AS_INTEGER, AS_QUOTED_INTEGER } notation;

static void put_number(document *doc, const char *name, slab_exact value, notation as)
{
    slab_json_key(doc->out, name, &doc->first);
    if (doc->empty || !isfinite(value)) {
        slab_chain_text(doc->out, "null");
    } else if (as == AS_FLOAT) {
        slab_json_double(doc->out, (double)value);
    } else {
        const char *quote = as == AS_QUOTED_INTEGER ? "\"" : "";
        slab_chain_text(doc->out, quote);
        slab_chain_text(doc->out, value <= -1 ? "-" : "");
        slab_json_uint(doc->out, (uint64_t)fabsl(value));
        slab_chain_text(doc->out, quote);
    }
}

static notation notation_of(const slab_conversion *conversion, unsigned style)
{
    if (conversion->scaled || slab_number_is_float(conversion->number))
        return AS_FLOAT;
    return is_wide_integer(conversion) && style & SLAB_JSON_QUOTE_INT64 ? AS_QUOTED_INTEGER
                                                                        : AS_INTEGER;
}

slab_status slab_stats_write(const slab_input *input, unsigned style, slab_chain *out,
                             slab_error *err)
{
    bool h5grove = style & SLAB_JSON_H5GROVE;
    slab_summary s;
    SLAB_TRY(slab_summarise(input, h5grove, &s, err));
    notation own = notation_of(&input->conversion, style);
    document doc = {.out = out, .first = true, .empty = !s.count};
    slab_chain_text(out, "{");
    if (h5grove) {
        put_number(&doc, "strict_positive_min", s.least_positive, own);
        put_number(&doc, "positive_min", s.has_zero ? 0 : s.least_positive, own);
    } else {
        put_count(&doc, "count", s.count);
        put_count(&doc, "missing", s.missing);
    }
    put_number(&doc, "min", s.min, own);
    put_number(&doc, "max", s.max, own);
    slab_exact count = s.count ? s.count : 1, mean = (s.origin * count + s.sum) / count;
    put_number(&doc, "mean", fminl(fmaxl(mean, s.min), s.max), h5grove ? own : AS_FLOAT);
    /* h5grove truncates a double, which may have been rounded up to a whole number. */
    double deviation = (double)sqrtl(fmaxl(s.squares, 0) / count);
    put_number(&doc, "std", deviation, h5grove ? own : AS_FLOAT);
    slab_chain_text(out, "}");
    return slab_chain_status(out, err);
}
