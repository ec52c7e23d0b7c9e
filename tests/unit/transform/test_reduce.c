/* Reductions of random datasets and selections, against the obvious loops. */
#include "synthetic.h"

#include "base/checked.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { TRIALS = 150, STACKED_TRIALS = 25, RANK = 3, FILL_VALUE = 7 };

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

typedef struct {
    uint64_t seed;
    synthetic data;
    uint64_t chunks[RANK];
    uint8_t *bytes, fill[8], fill_value[8];
    bool decoded;
    bool stacked; /* frames in chunks of their own, binned along time alone */
    char rows[200], select[200], bins[100];
    /* The selection: indexes along each axis, and its values with NaN for the missing. */
    uint64_t *indexes[RANK], counts[RANK];
    bool dropped[RANK];
    double *values;
    size_t count;
} trial;

static uint64_t below(trial *t, uint64_t bound)
{
    return test_below(&t->seed, bound);
}

static long double random_value(trial *t, slab_number number, uint64_t gaps)
{
    static const double oddities[] = {FILL_VALUE, NAN, NAN, FILL_VALUE, INFINITY, -INFINITY};
    bool is_float = number >= SLAB_F32, is_unsigned = number % 2 == 0;
    if (below(t, 1000) < gaps)
        return is_float ? oddities[below(t, gaps == 1 ? 6 : 4)] : FILL_VALUE;
    if (is_float)
        return (long double)below(t, 2000000) / 997 - 500;
    return (long double)below(t, 256) - (is_unsigned ? 0 : 128);
}

static void make_shape(trial *t)
{
    static const uint64_t sizes[] = {30, 3000, 300000};
    slab_object *object = &t->data.object;
    uint64_t room = sizes[below(t, 3)];
    object->shape.rank = 1 + (unsigned)below(t, RANK);
    unsigned first = (unsigned)below(t, RANK);
    for (unsigned i = 0; i < object->shape.rank; i++) {
        unsigned axis = (first + i) % object->shape.rank;
        uint64_t most = below(t, 2) ? 4 : (uint64_t)sqrt((double)room);
        object->shape.dims[axis] = i + 1 < object->shape.rank ? 1 + below(t, most) : room;
        room = slab_max(room / object->shape.dims[axis], 1);
        t->chunks[axis] = 1 + below(t, object->shape.dims[axis]);
    }
    object->chunks = below(t, 3) ? t->chunks : NULL;
    object->filter_count = object->chunks && below(t, 2);
    t->data.vacant_rows = below(t, 3) ? 0 : below(t, object->shape.dims[0] + 1);
}

static void make_stack(trial *t)
{
    slab_object *object = &t->data.object;
    object->shape = (slab_shape){3, .dims = {3 + below(t, 10), 200 + below(t, 50), 250}};
    for (unsigned axis = 0; axis < RANK; axis++)
        t->chunks[axis] = axis ? 100 + below(t, 200) : 1;
    object->chunks = t->chunks;
    object->filter_count = below(t, 2);
    t->data.vacant_rows = below(t, 3);
}

static void make_data(trial *t)
{
    static const uint64_t gap_rates[] = {0, 1, 300, 999};
    static const double scale = 0.25;
    slab_number number = below(t, 2) ? SLAB_F32 + below(t, 2) : SLAB_I8 + below(t, 8);
    const slab_type *type = t->data.object.type = slab_number_type(number);
    uint64_t count = slab_shape_count(&t->data.object.shape), gaps = gap_rates[below(t, 4)];
    uint64_t stored = count - count / t->data.object.shape.dims[0] * t->data.vacant_rows;
    t->data.bytes = t->bytes = test_malloc(count * type->size);
    long double fill = below(t, 2) ? FILL_VALUE : 3;
    for (uint64_t i = 0; i < count; i++)
        number_store(number, i < stored ? random_value(t, number, gaps) : fill,
                     t->bytes + i * type->size);
    number_store(number, fill, t->fill);
    number_store(number, FILL_VALUE, t->fill_value);
    t->data.object.fill = t->fill;
    if (below(t, 3) == 0)
        return;
    t->data.attributes[0] =
        (slab_attribute){"_FillValue", .type = type, .bytes = t->fill_value, .size = type->size};
    t->data.attributes[1] =
        (slab_attribute){"scale_factor", .type = slab_number_type(SLAB_F64),
                         .bytes = (const uint8_t *)&scale, .size = sizeof scale};
    t->decoded = below(t, 3) == 0;
}

/* Adds a random slice to the axis, and gives its text. */
static const char *add_slice(trial *t, unsigned axis, bool whole)
{
    static char text[80];
    uint64_t length = t->data.object.shape.dims[axis];
    uint64_t start = whole ? 0 : below(t, length / 2 + 1), step = whole ? 1 : 1 + below(t, 3);
    uint64_t end = whole ? length : length - below(t, length / 2 + 1);
    for (uint64_t i = start; i < end; i += step)
        t->indexes[axis][t->counts[axis]++] = i;
    snprintf(text, sizeof text, "%" PRIu64 ":%" PRIu64 ":%" PRIu64, start, end, step);
    return text;
}

static void make_selection(trial *t)
{
    const slab_shape *shape = &t->data.object.shape;
    bool listed = below(t, 4) == 0;
    for (unsigned axis = 0; axis < RANK; axis++) {
        t->indexes[axis] = test_calloc(3 * shape->dims[axis] + 1, sizeof(uint64_t));
        t->dropped[axis] =
            axis >= shape->rank || (!listed && axis != 1 % shape->rank && !below(t, 5));
        if (t->dropped[axis])
            t->indexes[axis][t->counts[axis]++] =
                axis < shape->rank ? below(t, shape->dims[axis]) : 0;
        if (axis >= shape->rank)
            continue;
        if (t->dropped[axis])
            APPEND(t->select, "%s%" PRIu64, axis ? "," : "", t->indexes[axis][0]);
        else if (listed && axis == 0)
            for (int item = 0; item < 3; item++)
                APPEND(t->rows, "%s,", add_slice(t, 0, false));
        else
            APPEND(t->select, "%s%s", axis ? "," : "", add_slice(t, axis, listed || below(t, 2)));
    }
}

static void gather_values(trial *t)
{
    const slab_object *object = &t->data.object;
    t->count = t->counts[0] * t->counts[1] * t->counts[2];
    t->values = test_calloc(t->count + 1, sizeof(double));
    for (size_t i = 0; i < t->count; i++) {
        uint64_t at[] = {i / t->counts[2] / t->counts[1], i / t->counts[2] % t->counts[1],
                         i % t->counts[2]};
        uint64_t element = 0;
        for (unsigned axis = 0; axis < RANK && axis < object->shape.rank; axis++)
            element = element * object->shape.dims[axis] + t->indexes[axis][at[axis]];
        double value =
            (double)number_load(object->type->number, t->bytes + element * object->type->size);
        bool missing = t->data.attributes[0].name && value == FILL_VALUE;
        t->values[i] = missing ? NAN : t->decoded ? value / 4 : value;
    }
}

/* The reply, once it has proved to be the same on one thread and on three. */
static const char *ask(trial *t, slab_query query)
{
    *(t->rows[0] ? &query.rows : &query.select) = t->rows[0] ? t->rows : t->select;
    query.decode = t->decoded ? "cf" : NULL;
    synthetic_open(&t->data, 1);
    synthetic_text(&t->data, &query);
    slab_chain serial = {};
    slab_chain_move(&serial, &t->data.reply);
    synthetic_close(&t->data);
    synthetic_open(&t->data, 3);
    const char *text = synthetic_text(&t->data, &query);
    assert_int_equal(t->data.reply.length, serial.length);
    assert_memory_equal(text, test_text(&serial), serial.length);
    slab_chain_clear(&serial);
    return text;
}

static void run_trials(uint64_t seed, void (*check)(trial *t))
{
    for (uint64_t i = 0; i < TRIALS + STACKED_TRIALS; i++) {
        trial t = {.seed = seed + i, .stacked = i >= TRIALS};
        (t.stacked ? make_stack : make_shape)(&t);
        make_data(&t);
        make_selection(&t);
        gather_values(&t);
        check(&t);
        synthetic_close(&t.data);
        for (unsigned axis = 0; axis < RANK; axis++)
            test_free(t.indexes[axis]);
        test_free(t.values);
        test_free(t.bytes);
    }
}

/* NaN for null. */
static double member(const char *document, const char *name)
{
    char key[32];
    snprintf(key, sizeof key, "\"%s\":", name);
    assert_contains(document, key);
    const char *value = strstr(document, key) + strlen(key);
    return *value == 'n' ? NAN : strtod(value, NULL);
}

static void assert_near(double got, long double wanted, double tolerance)
{
    if (!(got == wanted || (isnan(got) && isnan(wanted)) || fabsl(got - wanted) <= tolerance))
        fail_msg("got %.17g, wanted %.17Lg", got, wanted);
}

typedef struct {
    long double count, sum;
    double min, max;
} tally;

static void add(tally *to, double value)
{
    to->min = to->count ? fmin(to->min, value) : value;
    to->max = to->count ? fmax(to->max, value) : value;
    to->sum += value;
    to->count++;
}

static tally tally_finite(const trial *t)
{
    tally all = {.min = NAN, .max = NAN};
    for (size_t i = 0; i < t->count; i++)
        if (isfinite(t->values[i]))
            add(&all, t->values[i]);
    return all;
}

static void check_stats(trial *t)
{
    tally all = tally_finite(t);
    long double mean = all.sum / all.count, squares = 0;
    for (size_t i = 0; i < t->count; i++)
        squares += isfinite(t->values[i]) ? (t->values[i] - mean) * (t->values[i] - mean) : 0;
    const char *got = ask(t, (slab_query){.reduce = "stats"});
    assert_near(member(got, "count"), all.count, 0);
    assert_near(member(got, "missing"), t->count - all.count, 0);
    assert_near(member(got, "min"), all.min, 0);
    assert_near(member(got, "max"), all.max, 0);
    assert_near(member(got, "mean"), mean, 1e-11);
    assert_near(member(got, "std"), sqrtl(squares / all.count), 1e-10);
}

static void stats_match_a_plain_loop(void **)
{
    run_trials(1000, check_stats);
}

static void read_array(const char *document, const char *start, double *to, size_t count)
{
    assert_contains(document, start);
    char *at = strstr(document, start) + strlen(start) - 1;
    for (size_t i = 0; i < count; i++)
        to[i] = strtod(at + 1, &at);
    assert_int_equal(*at, ']');
}

static void check_histogram(trial *t)
{
    enum { MOST = 100 };
    size_t bins = 1 + below(t, MOST);
    APPEND(t->bins, "%zu", bins);
    bool ranged = below(t, 2);
    const char *got = ask(
        t,
        (slab_query){.reduce = "histogram", .bins = t->bins, .range = ranged ? "-20:100" : NULL});
    tally all = tally_finite(t);
    double low = ranged      ? -20
                 : all.count ? all.min
                             : 0,
           high = ranged      ? 100
                  : all.count ? all.max
                              : 1;
    double margin = low == high ? 0.5 : 0, edges[MOST + 1] = {}, counts[MOST] = {};
    low -= margin;
    high += margin;
    read_array(got, "\"edges\":[", edges, bins + 1);
    read_array(got, "\"counts\":[", counts, bins);
    for (size_t i = 0; i <= bins; i++)
        assert_near(edges[i], i < bins ? (double)i * ((high - low) / (double)bins) + low : high, 0);
    for (size_t i = 0; i < t->count; i++) {
        size_t bin = 0;
        while (bin + 1 < bins && t->values[i] >= edges[bin + 1])
            bin++;
        counts[bin] -= t->values[i] >= low && t->values[i] <= high;
    }
    for (size_t i = 0; i < bins; i++)
        assert_near(counts[i], 0, 0);
}

static void histograms_match_a_plain_loop(void **)
{
    run_trials(2000, check_histogram);
}

/* Picks bins for an axis, and replaces each of its indexes with the bin that it is in. */
static uint64_t choose_bins(trial *t, unsigned axis, bool by_width)
{
    uint64_t length = t->counts[axis];
    uint64_t asked = below(t, 4) ? 1 + below(t, below(t, 2) ? 20 : length + 2) : 0;
    if (t->stacked)
        asked = axis ? 0 : 1 + below(t, 4);
    if (!t->dropped[axis])
        APPEND(t->bins, asked ? "%s%" PRIu64 : "%s:", t->bins[0] ? "," : "", asked);
    uint64_t bins = !asked     ? length
                    : by_width ? (length + asked - 1) / asked
                               : slab_min(asked, length);
    for (uint64_t bin = 0, i = 0; bin < bins; bin++)
        while (i < length &&
               i < (asked && by_width ? (bin + 1) * asked : (bin + 1) * length / bins))
            t->indexes[axis][i++] = bin;
    return bins;
}

static void check_bins(trial *t)
{
    static const char *const kinds[] = {"mean", "sum", "min", "max", "minmax"};
    bool by_width = below(t, 2);
    uint64_t bins[RANK], kind = below(t, 5), each = kind == 4 ? 2 : 1;
    for (unsigned axis = 0; axis < RANK; axis++)
        bins[axis] = choose_bins(t, axis, by_width);
    size_t count = bins[0] * bins[1] * bins[2];
    tally *cells = test_calloc(count + 1, sizeof *cells);
    for (size_t i = 0; i < t->count; i++) {
        uint64_t line = t->indexes[0][i / t->counts[2] / t->counts[1]] * bins[1] +
                        t->indexes[1][i / t->counts[2] % t->counts[1]];
        if (!isnan(t->values[i]))
            add(&cells[line * bins[2] + t->indexes[2][i % t->counts[2]]], t->values[i]);
    }
    const char *got = ask(t, (slab_query){.reduce = kinds[kind],
                                          .to = by_width ? NULL : t->bins,
                                          .every = by_width ? t->bins : NULL});
    assert_int_equal(t->data.reply.length, count * each * sizeof(double));
    for (size_t i = 0; i < count * each; i++) {
        const tally *c = &cells[i / each];
        long double wanted[] = {c->sum / c->count, c->sum, c->min, c->max, i % 2 ? c->max : c->min};
        assert_near((double)number_load(SLAB_F64, (const uint8_t *)got + 8 * i),
                    c->count ? wanted[kind] : NAN,
                    kind > 1 ? 0 : 1e-10 * (double)(kind ? c->count : 1));
    }
    test_free(cells);
}

static void bins_match_a_plain_loop(void **)
{
    run_trials(3000, check_bins);
    run_trials(4000, check_bins);
}

/* `count` numbers that alternate between two. */
static const char *of_pair(slab_number number, long double even, long double odd, slab_query query)
{
    enum { COUNT = 100000 };
    static uint8_t bytes[COUNT * sizeof(double)];
    static char reply[200];
    synthetic data = {.object = {.type = slab_number_type(number), .shape = {1, false, {COUNT}}},
                      .bytes = bytes};
    for (size_t i = 0; i < COUNT; i++)
        number_store(number, i % 2 ? odd : even, bytes + i * data.object.type->size);
    synthetic_open(&data, 2);
    query.format = "json";
    snprintf(reply, sizeof reply, "%s", synthetic_text(&data, &query));
    synthetic_close(&data);
    return reply;
}

static void extreme_values_stay_accurate(void **)
{
    static const double pairs[][4] = {
        /* two values, their mean, and their deviation */
        {1e9, 1e9 + 1, 1e9 + 0.5, 0.5},
        {0.1, 0.1, 0.1, 0},
        {-DBL_MAX, DBL_MAX, 0, DBL_MAX},
        {0x1p1023, 0x1.8p1023, 0x1.4p1023, 0x1p1021},
        {0x1p-1070, 0x3p-1070, 0x2p-1070, 0x1p-1070},
    };
    for (size_t i = 0; i < SLAB_COUNT_OF(pairs); i++) {
        const char *got =
            of_pair(SLAB_F64, pairs[i][0], pairs[i][1], (slab_query){.reduce = "stats"});
        assert_near(member(got, "mean"), pairs[i][2], 1e-16 * pairs[i][3]);
        assert_near(member(got, "std"), pairs[i][3], 2e-16 * pairs[i][3]);
    }
    slab_query mean = {.reduce = "mean", .to = "1"}, sum = {.reduce = "sum", .to = "1"};
    assert_near(strtod(of_pair(SLAB_F64, 0x1p1023, 0x1.8p1023, mean) + 1, NULL), 0x1.4p1023, 0);
    assert_near(strtod(of_pair(SLAB_F64, -0x1p1023, 0x1p1023, sum) + 1, NULL), 0, 0);
    assert_contains(of_pair(SLAB_F64, 0x1p1023, 0x1p1023, sum), "Infinity");
    assert_contains(
        of_pair(SLAB_F64, -DBL_MAX, DBL_MAX, (slab_query){.reduce = "histogram", .bins = "3"}),
        "\"counts\":[50000,0,50000]");
}

static void extremes_of_wide_integers_are_exact(void **)
{
    assert_contains(of_pair(SLAB_U64, UINT64_MAX, UINT64_MAX - 2, (slab_query){.reduce = "stats"}),
                    "\"min\":18446744073709551613,\"max\":18446744073709551615,");
    assert_contains(of_pair(SLAB_I64, INT64_MIN + 1, INT64_MIN,
                            (slab_query){.reduce = "stats", .int64 = "string"}),
                    "\"min\":\"-9223372036854775808\",\"max\":\"-9223372036854775807\",");
}

enum { SIDE = 1000 };
static uint8_t square[SIDE * SIDE * sizeof(float)];

static void open_square(synthetic *data, const uint64_t *chunks)
{
    data->object = (slab_object){.type = slab_number_type(SLAB_F32),
                                 .shape = {2, false, {SIDE, SIDE}},
                                 .chunks = chunks,
                                 .filter_count = 1};
    data->bytes = square;
    synthetic_open(data, 3);
}

static void each_chunk_is_read_once(void **)
{
    static const uint64_t shapes[][2] = {{100, 100}, {SIDE, 1}, {1, SIDE}, {500, 334}, {70, 900}};
    for (size_t i = 0; i < SLAB_COUNT_OF(shapes); i++) {
        atomic_uint visits[SIDE] = {};
        synthetic data = {.chunk_visits = visits};
        open_square(&data, shapes[i]);
        synthetic_text(&data, &(slab_query){.select = ":,0:1000", .reduce = "mean", .to = "7,33"});
        for (size_t j = 0;
             j < slab_divide_up(SIDE, shapes[i][0]) * slab_divide_up(SIDE, shapes[i][1]); j++)
            assert_int_equal(visits[j], 1);
        synthetic_close(&data);
    }
}

static void results_are_cached_but_failures_are_not(void **)
{
    slab_error err;
    synthetic data = {.failing_read = 5};
    open_square(&data, (const uint64_t[]){100, 100});
    slab_query query = {.reduce = "max", .to = "2,2"};
    assert_fails(synthetic_read(&data, &query, &err), SLAB_IO, "the disk failed");
    synthetic_text(&data, &query);
    uint64_t reads = data.reads;
    query.format = "npy";
    synthetic_text(&data, &query);
    assert_int_equal(data.reads, reads);

    static const slab_query others[] = {
        {.reduce = "min", .to = "2,2"},
        {.reduce = "max", .every = "2,2"},
        {.reduce = "max", .to = "2,2", .dtype = "f4"},
        {.reduce = "max", .to = "2,2", .decode = "cf"},
        {.reduce = "max", .to = "2,2", .rows = "1,2"},
        {.reduce = "max", .to = "2,2", .rows = "2,1"},
        {.reduce = "max", .to = "2", .rows = "1"},
        {.reduce = "max", .to = "2", .rows = "1:2"},
        {.reduce = "stats"},
        {.reduce = "stats", .h5grove = true},
        {.reduce = "histogram"},
        {.reduce = "histogram", .bins = "3"},
        {.reduce = "histogram", .range = "0:1"},
    };
    for (size_t i = 0; i < SLAB_COUNT_OF(others); i++) {
        reads = data.reads;
        synthetic_text(&data, &others[i]);
        assert_true(data.reads > reads);
    }
    synthetic_close(&data);
}

static void vacant_regions_are_not_built(void **)
{
    static const uint8_t fill = 2, stored[1000] = {5};
    synthetic data = {.bytes = stored, .vacant_rows = (1ULL << 50) - 1};
    data.object = (slab_object){.type = slab_number_type(SLAB_U8),
                                .shape = {2, false, {1ULL << 50, 1000}},
                                .chunks = (const uint64_t[]){1, 1000},
                                .fill = &fill};
    synthetic_open(&data, 2);
    assert_contains(synthetic_text(&data, &(slab_query){.reduce = "stats"}),
                    "\"count\":1125899906842624000,\"missing\":0,\"min\":0,\"max\":5,");
    assert_contains(synthetic_text(&data, &(slab_query){.reduce = "histogram", .bins = "3"}),
                    "[999,1125899906842623000,1]");
    synthetic_text(&data, &(slab_query){.reduce = "minmax", .to = "999,1", .dtype = "f4"});
    assert_memory_equal(test_text(&data.reply), ((const float[]){0, 5, 2, 2}), 4 * sizeof(float));
    assert_true(data.elements_read < 2000000);
    synthetic_close(&data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stats_match_a_plain_loop),
        cmocka_unit_test(histograms_match_a_plain_loop),
        cmocka_unit_test(bins_match_a_plain_loop),
        cmocka_unit_test(extreme_values_stay_accurate),
        cmocka_unit_test(extremes_of_wide_integers_are_exact),
        cmocka_unit_test(each_chunk_is_read_once),
        cmocka_unit_test(results_are_cached_but_failures_are_not),
        cmocka_unit_test(vacant_regions_are_not_built),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
