#include "transform/histogram.h"

#include "base/checked.h"
#include "base/simd.h"
#include "slab/json.h"
#include "slab/parameter.h"
#include "transform/stats.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_BINS = 64, MOST_BINS = 1 << 30 };

/* The edges, as numpy.linspace spaces them. */
typedef struct {
    int32_t bins;
    double low, high;
    double unit;               /* 1, or 2 if high - low would overflow */
    double start, width, step; /* in that unit */
} ruler;

typedef struct {
    const slab_conversion *conversion;
    ruler ruler;
    uint64_t *counts;
} job;

static ruler make_ruler(uint64_t bins, double low, double high)
{
    double margin = low == high ? 0.5 : 0;
    ruler r = {.bins = (int32_t)bins, .low = low - margin, .high = high + margin};
    r.unit = isfinite(r.high - r.low) ? 1 : 2;
    r.start = r.low / r.unit;
    r.width = r.high / r.unit - r.start;
    r.step = r.width / r.bins;
    return r;
}

static inline double left_edge(const ruler *r, int32_t bin)
{
    return (bin * r->step + r->start) * r->unit;
}

static double edge(const ruler *r, int32_t index)
{
    return index == r->bins ? r->high : left_edge(r, index);
}

static slab_status check_edges(const ruler *r, slab_error *err)
{
    for (int32_t i = 0; i < r->bins; i++)
        if (!(edge(r, i) < edge(r, i + 1)))
            return slab_fail(err, SLAB_INVALID,
                             "float64 cannot tell %d bins apart from %.17g to %.17g; ask for fewer "
                             "bins or a wider range=lo:hi",
                             r->bins, r->low, r->high);
    return SLAB_OK;
}

slab_status slab_histogram_parse(const slab_query *query, const slab_limits *limits,
                                 slab_histogram *out, slab_error *err)
{
    uint64_t most = slab_min(limits->bins, MOST_BINS);
    *out = (slab_histogram){.bins = slab_min(DEFAULT_BINS, most), .has_range = query->range};
    SLAB_TRY(slab_parse_count("bins", query->bins, 1, most, &out->bins, err));
    return out->has_range ? slab_parse_range(query->range, &out->low, &out->high, err) : SLAB_OK;
}

/* The bin of each number, or `bins` for one that is in none. Rounding can put the estimate one
 * bin off, so the edges themselves have the last word. */
SLAB_VECTORISED static void locate(ruler r, const uint8_t *numbers, size_t count,
                                   int32_t *restrict to)
{
    typedef double SLAB_UNALIGNED stored;
    double per_unit = 1 / r.unit;
    int32_t last = r.bins - 1;
    for (size_t i = 0; i < count; i++) {
        double x = ((const stored *)numbers)[i];
        bool inside = (x >= r.low) & (x <= r.high);
        int32_t bin = (int32_t)(((inside ? x : r.low) * per_unit - r.start) / r.width * r.bins);
        to[i] = inside ? SLAB_LESSER(bin, last) : r.bins;
    }
    /* In one loop, each number would be a chain of steps too long for the processor to overlap. */
    for (size_t i = 0; i < count; i++) {
        double x = ((const stored *)numbers)[i];
        int32_t bin = to[i];
        to[i] = bin + ((x >= left_edge(&r, bin + 1)) & (bin < last)) -
                ((x < left_edge(&r, bin)) & (bin <= last));
    }
}

/* A tile with few numbers hands over their bins, not a count for every bin. */
static bool lists_bins(const job *work, const slab_tile *tile)
{
    return tile->vacant || slab_box_count(&tile->place) <= (uint64_t)work->ruler.bins;
}

static uint64_t partial_size(const void *context, const slab_tile *tile)
{
    const job *work = context;
    uint64_t numbers = tile->vacant ? 1 : slab_box_count(&tile->place);
    return sizeof(int32_t) * (lists_bins(work, tile) ? numbers : (uint64_t)work->ruler.bins + 1);
}

static slab_status digest(const void *context, const slab_tile *tile, slab_error *)
{
    const job *work = context;
    int32_t *partial = (int32_t *)tile->partial->bytes;
    bool listing = lists_bins(work, tile);
    size_t size = slab_number_size(work->conversion->number);
    memset(partial, 0, tile->partial->size);
    for (size_t done = 0; done < tile->count; done += SLAB_STRIP) {
        alignas(64) double room[SLAB_STRIP];
        alignas(64) int32_t bins[SLAB_STRIP];
        size_t count = slab_min(tile->count - done, SLAB_STRIP);
        const uint8_t *numbers =
            slab_convert(work->conversion, tile->numbers + done * size, count, SLAB_F64, room);
        locate(work->ruler, numbers, count, listing ? partial + done : bins);
        for (size_t i = 0; !listing && i < count; i++)
            partial[bins[i]]++;
    }
    return SLAB_OK;
}

static slab_status merge(void *context, const slab_tile *tile, slab_error *)
{
    job *work = context;
    const int32_t *partial = (const int32_t *)tile->partial->bytes;
    if (lists_bins(work, tile)) {
        for (size_t i = 0; i < tile->count; i++)
            work->counts[partial[i]] += tile->repeats;
    } else {
        for (int32_t bin = 0; bin < work->ruler.bins; bin++)
            work->counts[bin] += (uint64_t)partial[bin];
    }
    return SLAB_OK;
}

static slab_status find_ruler(const slab_input *input, const slab_histogram *histogram, ruler *out,
                              slab_error *err)
{
    double low = histogram->low, high = histogram->high;
    if (!histogram->has_range) {
        slab_summary summary;
        SLAB_TRY(slab_summarise(input, false, &summary, err));
        low = summary.count ? (double)summary.min : 0;
        high = summary.count ? (double)summary.max : 1;
    }
    *out = make_ruler(histogram->bins, low, high);
    return check_edges(out, err);
}

static void write_document(const job *work, slab_chain *out)
{
    for (int32_t i = 0; i <= work->ruler.bins; i++) {
        slab_chain_text(out, i ? "," : "{\"edges\":[");
        slab_json_double(out, edge(&work->ruler, i));
    }
    slab_chain_text(out, "],\"counts\":");
    slab_json_dims(out, work->counts, (size_t)work->ruler.bins);
    slab_chain_text(out, "}");
}

slab_status slab_histogram_write(const slab_input *input, const slab_histogram *histogram,
                                 slab_chain *out, slab_error *err)
{
    static const slab_reducer reducer = {
        .partial_size = partial_size, .digest = digest, .merge = merge};
    job work = {.conversion = &input->conversion};
    SLAB_TRY(find_ruler(input, histogram, &work.ruler, err));
    work.counts = calloc(histogram->bins + 1, sizeof *work.counts);
    if (!work.counts)
        return slab_no_memory(err);
    slab_status status = slab_scan(input, &reducer, &work, err);
    if (status == SLAB_OK)
        write_document(&work, out);
    free(work.counts);
    return status == SLAB_OK ? slab_chain_status(out, err) : status;
}
