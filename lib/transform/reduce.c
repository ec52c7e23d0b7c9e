/* Checks a reduction's parameters, and keeps its result in the cache. */
#include "transform/reduce.h"

#include "base/checked.h"
#include "slab/effort.h"
#include "slab/json.h"
#include "slab/parameter.h"
#include "transform/binning.h"
#include "transform/histogram.h"
#include "transform/stats.h"

#include <inttypes.h>

/* Those of slab_binning come first, in its order. */
static const char *const names[] = {"mean",   "min",   "max",       "sum",
                                    "minmax", "stats", "histogram", NULL};
enum { STATS = SLAB_BIN_MINMAX + 1, HISTOGRAM };

struct slab_reduction {
    slab_ref ref;
    const slab_query *query;
    slab_input input;
    unsigned kind;  /* in `names` */
    unsigned style; /* of stats */
    slab_histogram histogram;
    slab_grid grid; /* the rest is for binning */
    slab_shape shape;
    slab_number number;
};

static slab_status refuse_unused(const char *name, const char *value, const char *needs,
                                 slab_error *err)
{
    return value ? slab_fail(err, SLAB_INVALID, "%s needs %s; leave it out", name, needs) : SLAB_OK;
}

/* A document passes through no encoder, so their parameters are refused here. */
static slab_status check_document(const slab_reduction *r, slab_error *err)
{
    static const char binned[] = "reduce=mean, min, max, sum or minmax";
    const slab_query *query = r->query;
    SLAB_TRY(refuse_unused("to", query->to, binned, err));
    SLAB_TRY(refuse_unused("every", query->every, binned, err));
    if (query->format && strcmp(query->format, "json") != 0)
        return slab_fail(err, SLAB_UNACCEPTABLE,
                         "reduce=%s gives a JSON document; leave format out, or ask for an array "
                         "with %s",
                         names[r->kind], binned);
    if (r->number == SLAB_F32)
        return slab_fail(err, SLAB_INVALID, "reduce=%s is always float64; leave dtype out",
                         names[r->kind]);
    SLAB_TRY(refuse_unused("escape", query->escape, "format=csv", err));
    SLAB_TRY(refuse_unused("colormap", query->colormap, "format=png", err));
    SLAB_TRY(refuse_unused("scale", query->scale, "format=png", err));
    return refuse_unused("flip", query->flip, "format=png", err);
}

static slab_status plan_document(slab_reduction *r, const slab_limits *limits, slab_error *err)
{
    const slab_query *query = r->query;
    SLAB_TRY(check_document(r, err));
    SLAB_TRY(slab_json_parse_style(query->int64, query->h5grove, &r->style, err));
    if (r->kind == HISTOGRAM)
        return slab_histogram_parse(query, limits, &r->histogram, err);
    return refuse_unused("range", query->range, "reduce=histogram or format=png", err);
}

static slab_status plan_binning(slab_reduction *r, const slab_limits *limits, slab_error *err)
{
    if (!r->query->to == !r->query->every)
        return slab_fail(err, SLAB_INVALID,
                         "reduce=%s needs either to=BINS or every=WIDTH, with a number for each "
                         "axis; reduce=stats sums up the whole selection",
                         names[r->kind]);
    SLAB_TRY(slab_grid_parse(r->query, r->input.selection, &r->grid, &r->shape, err));
    if (r->kind == SLAB_BIN_MINMAX && r->shape.rank == SLAB_MAX_RANK)
        return slab_fail(err, SLAB_INVALID,
                         "reduce=minmax would make more than %d axes; ask for min and max apart",
                         SLAB_MAX_RANK);
    uint64_t cells = slab_shape_count(&r->shape);
    if (cells > slab_min(limits->cells, SIZE_MAX / 64))
        return slab_fail(err, SLAB_LIMIT,
                         "the result would have %" PRIu64 " cells, and the limit is %" PRIu64
                         "; ask for fewer bins, on every axis, or select less",
                         cells, limits->cells);
    if (r->kind == SLAB_BIN_MINMAX)
        r->shape.dims[r->shape.rank++] = 2;
    return SLAB_OK;
}

static slab_status plan(slab_reduction *r, slab_error *err)
{
    const slab_query *query = r->query;
    slab_input *input = &r->input;
    SLAB_TRY(slab_parse_choice("reduce", query->reduce, names, &r->kind, err));
    slab_transform *picker;
    SLAB_TRY(slab_transform_open_numbers(input->dataset, query, &input->selection->shape, &picker,
                                         &input->conversion, err));
    bool held = slab_arena_hold(slab_shared_arena(r), picker);
    slab_release(picker);
    if (!held)
        return slab_no_memory(err);
    input->picker = picker;
    input->filtered = query->where[0] != NULL;
    r->number = query->dtype && strcmp(query->dtype, "f4") == 0 ? SLAB_F32 : SLAB_F64;
    if (r->kind != HISTOGRAM)
        SLAB_TRY(refuse_unused("bins", query->bins, "reduce=histogram", err));
    const slab_limits *limits = &slab_session_options(input->dataset->session)->limits;
    return r->kind < STATS ? plan_binning(r, limits, err) : plan_document(r, limits, err);
}

slab_status slab_reduction_open(const slab_node *dataset, const slab_selection *selection,
                                const slab_query *query, const slab_read_options *options,
                                slab_reduction **out, slab_error *err)
{
    slab_reduction *r = slab_shared_new(sizeof *r);
    if (!r)
        return slab_no_memory(err);
    r->query = query;
    r->input = (slab_input){.dataset = dataset, .selection = selection, .options = options};
    slab_status status = plan(r, err);
    if (status == SLAB_OK)
        *out = r;
    else
        slab_release(r);
    return status;
}

const slab_shape *slab_reduction_shape(const slab_reduction *reduction)
{
    return reduction->kind < STATS ? &reduction->shape : NULL;
}

const slab_type *slab_reduction_type(const slab_reduction *reduction)
{
    return slab_number_type(reduction->number);
}

static slab_status compute_document(const slab_reduction *r, slab_block **out, slab_error *err)
{
    slab_chain text = {};
    slab_status status = r->kind == STATS
                             ? slab_stats_write(&r->input, r->style, &text, err)
                             : slab_histogram_write(&r->input, &r->histogram, &text, err);
    if (status == SLAB_OK && !(*out = slab_block_new(text.length)))
        status = slab_no_memory(err);
    if (status == SLAB_OK)
        slab_chain_read(&text, (*out)->bytes, text.length);
    slab_chain_clear(&text);
    return status;
}

static slab_status compute_bins(const slab_reduction *r, slab_block **out, slab_error *err)
{
    SLAB_TRY(slab_bin(&r->input, &r->grid, r->kind, out, err));
    if (r->number == SLAB_F64)
        return SLAB_OK;
    slab_block *doubles = *out;
    size_t count = doubles->size / sizeof(double);
    if ((*out = slab_block_new(count * sizeof(float))))
        slab_convert(&(slab_conversion){.number = SLAB_F64}, doubles->bytes, count, SLAB_F32,
                     (*out)->bytes);
    slab_release(doubles);
    return *out ? SLAB_OK : slab_no_memory(err);
}

/* In nanoseconds, roughly. */
static uint64_t cost(const slab_reduction *r)
{
    enum { PER_ELEMENT = 2, PER_CELL = 10, PER_HISTOGRAM_BIN = 50 };
    uint64_t output = r->kind < STATS ? slab_shape_count(&r->shape) * PER_CELL
                                      : r->histogram.bins * PER_HISTOGRAM_BIN;
    return slab_saturated_sum(slab_saturated_product(r->input.selection->count, PER_ELEMENT),
                              output);
}

static slab_status compute(void *context, void **out, slab_error *err)
{
    const slab_reduction *r = context;
    SLAB_TRY(slab_effort_expect(cost(r), err));
    slab_block *result = NULL;
    slab_status status =
        r->kind < STATS ? compute_bins(r, &result, err) : compute_document(r, &result, err);
    status = slab_session_conclude(r->input.dataset->session, status, err);
    if (status == SLAB_OK)
        *out = result;
    else
        slab_release(result);
    return status;
}

/* Counted, so that no two lists of texts run together alike. */
static void describe_text(slab_chain *name, const char *text)
{
    uint64_t length = text ? strlen(text) : UINT64_MAX;
    slab_chain_write(name, &length, sizeof length);
    slab_chain_text(name, text ? text : "");
}

/* All that the result depends on, besides the dataset. How it is then encoded is no part of that.
 */
static void describe(const slab_reduction *r, uint64_t digest, slab_chain *name)
{
    const slab_selection *selection = r->input.selection;
    const slab_read_options *options = r->input.options;
    const slab_query *query = r->query;
    uint64_t listed = selection->rows ? selection->row_count : 0;
    uint64_t numbers[] = {digest,
                          r->kind,
                          r->style,
                          r->number,
                          r->histogram.bins,
                          options->fill_missing,
                          options->join,
                          selection->dropped,
                          listed};
    const char *texts[] = {query->fields, query->decode, query->to, query->every,
                           r->kind == HISTOGRAM ? query->range : NULL};
    slab_chain_write(name, numbers, sizeof numbers);
    slab_chain_write(name, selection->box.axes, selection->box.rank * sizeof(slab_slice));
    slab_chain_write(name, selection->rows, listed * sizeof(slab_slice));
    for (size_t i = 0; i < SLAB_COUNT_OF(texts); i++)
        describe_text(name, texts[i]);
    for (size_t i = 0; i < SLAB_MAX_TESTS && query->where[i]; i++)
        describe_text(name, query->where[i]);
}

slab_status slab_reduction_run(const slab_reduction *reduction, const slab_block **out,
                               slab_error *err)
{
    const slab_node *dataset = reduction->input.dataset;
    void *context = (void *)reduction, *result = NULL;
    uint64_t digest;
    if (!slab_session_digest(dataset->session, &digest)) {
        SLAB_TRY(compute(context, &result, err));
        *out = result;
        return SLAB_OK;
    }
    slab_chain name = {};
    describe(reduction, digest, &name);
    slab_key key = {.load = compute, .number = dataset->object->id, .once = true};
    key.name = slab_chain_flatten(&name);
    key.name_size = name.length;
    slab_status status = slab_chain_status(&name, err);
    if (status == SLAB_OK)
        status = slab_cache_get(dataset->file->scope, &key, context, out, err);
    slab_chain_clear(&name);
    return status;
}
