/* `where`, `fields` and `dtype` on random tables, against a row-by-row loop. */
#include "synthetic.h"

#include "base/checked.h"

#include <math.h>
#include <stdio.h>

/* A table of two members: `x`, which is tested, and the row number `n`. */
typedef struct {
    synthetic data;
    slab_type type;
    slab_member members[2];
    uint8_t *bytes;
} table;

/* Values on and beside the ends of every type's range. */
static long double landmark(uint64_t *seed, bool whole)
{
    static const int exponents[] = {0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64};
    static const double oddities[] = {NAN, INFINITY, -INFINITY};
    if (!whole && test_below(seed, 10) == 0)
        return oddities[test_below(seed, 3)];
    long double value = ldexpl(1, exponents[test_below(seed, SLAB_COUNT_OF(exponents))]);
    value += (long double)test_below(seed, 5) / (whole ? 1 : 2) - 2;
    return test_below(seed, 2) ? value : -value;
}

static long double value_for(slab_number number, uint64_t *seed)
{
    if (number >= SLAB_F32)
        return landmark(seed, false);
    long double values = ldexpl(1, 8 * (int)slab_number_type(number)->size);
    long double least = number % 2 ? -values / 2 : 0;
    return fminl(fmaxl(landmark(seed, true), least), least + (values - 1));
}

static void open_table(table *t, slab_number number, uint64_t rows, uint64_t *seed)
{
    const slab_type *x = slab_number_type(number);
    *t = (table){.members = {{"x", x, 0, 0}, {"n", slab_number_type(SLAB_U32), x->size, x->size}}};
    t->type =
        (slab_type){.kind = SLAB_COMPOUND, .size = x->size + 4, .count = 2, .members = t->members};
    t->data.object = (slab_object){.type = &t->type, .shape = {1, false, {rows}}};
    t->data.bytes = t->bytes = test_malloc(rows * t->type.size);
    for (uint64_t row = 0; row < rows; row++) {
        number_store(number, value_for(number, seed), t->bytes + row * t->type.size);
        number_store(SLAB_U32, row, t->bytes + row * t->type.size + x->size);
    }
    synthetic_open(&t->data, 3);
}

static void close_table(table *t)
{
    synthetic_close(&t->data);
    test_free(t->bytes);
}

static long double x_at(const table *t, uint64_t row)
{
    return number_load(t->members[0].type->number, t->bytes + row * t->type.size);
}

static void check_comparison(table *t, size_t sign, long double value)
{
    static const char *const signs[] = {"=", "!=", "<", "<=", ">", ">="};
    char test[64];
    snprintf(test, sizeof test, "x%s%.1Lf", signs[sign], value);
    slab_number number = t->members[0].type->number;
    value = number == SLAB_F32 ? (float)value : number == SLAB_F64 ? (double)value : value;
    const char *got = synthetic_text(&t->data, &(slab_query){.where = {test}, .fields = "n"});
    size_t size = 0;
    for (uint32_t row = 0; row < t->data.object.shape.dims[0]; row++) {
        long double x = x_at(t, row);
        bool passes[] = {x == value, x != value, (x < value), x <= value, (x > value), x >= value};
        if (passes[sign] && (size >= t->data.reply.length || memcmp(got + size, &row, 4) != 0))
            fail_msg("%s on type %d: wrong at row %u", test, number, row);
        size += passes[sign] ? 4 : 0;
    }
    assert_int_equal(t->data.reply.length, size);
}

static void comparisons_are_exact_in_every_type(void **)
{
    uint64_t seed = 1;
    for (slab_number number = SLAB_I8; number <= SLAB_F64; number++) {
        if (number == SLAB_F16)
            continue;
        table t;
        open_table(&t, number, 1500, &seed);
        for (size_t i = 0; i < 600; i++)
            check_comparison(&t, i % 6, landmark(&seed, false));
        close_table(&t);
    }
}

enum { MANY_ROWS = 300000 };

static void large_batches_keep_their_order(void **)
{
    uint64_t seed = 2;
    table t;
    open_table(&t, SLAB_I16, MANY_ROWS, &seed);
    slab_query query = {.where = {"x>0", "n!=77"}, .fields = "n,x", .dtype = "f8"};
    const char *got = synthetic_text(&t.data, &query);
    size_t size = 0;
    for (uint32_t row = 0; row < MANY_ROWS; row++) {
        double wanted[] = {row, (double)x_at(&t, row)};
        if (wanted[1] <= 0 || row == 77)
            continue;
        assert_true(size < t.data.reply.length);
        assert_memory_equal(got + size, wanted, sizeof wanted);
        size += sizeof wanted;
    }
    assert_int_equal(t.data.reply.length, size);
    close_table(&t);
}

static void bins_hold_the_rows_that_pass(void **)
{
    enum { BINS = 37 };
    static double passing[MANY_ROWS];
    uint64_t seed = 3, count = 0;
    table t;
    open_table(&t, SLAB_F32, MANY_ROWS, &seed);
    for (uint32_t row = 0; row < MANY_ROWS; row++)
        if (x_at(&t, row) < 0)
            passing[count++] = row;
    slab_query query = {.where = {"x<0"}, .fields = "n", .reduce = "minmax", .to = "37"};
    const char *got = synthetic_text(&t.data, &query);
    assert_int_equal(t.data.reply.length, sizeof(double[BINS][2]));
    for (uint64_t bin = 0; bin < BINS; bin++) {
        double wanted[] = {passing[bin * count / BINS], passing[(bin + 1) * count / BINS - 1]};
        assert_memory_equal(got + bin * sizeof wanted, wanted, sizeof wanted);
    }
    close_table(&t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comparisons_are_exact_in_every_type),
        cmocka_unit_test(large_batches_keep_their_order),
        cmocka_unit_test(bins_hold_the_rows_that_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
