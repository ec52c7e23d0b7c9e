#include "support.h"

#include "base/arena.h"
#include "cache/cache.h"

#include <unistd.h>

#define MIB ((uint64_t)1 << 20)

static slab_cache *cache;
static slab_scope *scope;
static atomic_uint loads;

static int set_up(void **)
{
    cache = slab_cache_new(64 * MIB);
    scope = slab_scope_new(cache);
    loads = 0;
    return 0;
}

static int tear_down(void **)
{
    slab_scope_free(scope);
    slab_cache_free(cache);
    return 0;
}

/* A value that only claims its weight. Weight 0 fails. */
static slab_status load(void *context, void **out, slab_error *err)
{
    loads++;
    if (!*(uint64_t *)context)
        return slab_fail(err, SLAB_CORRUPT, "bad");
    slab_ref *value = *out = slab_shared_new(sizeof *value);
    value->weight = *(uint64_t *)context;
    return SLAB_OK;
}

/* Whether it was cached. */
static bool touch(uint64_t number, uint64_t weight)
{
    unsigned before = loads;
    slab_error err;
    void *value;
    assert_ok(
        slab_cache_get(scope, &(slab_key){.load = load, .number = number}, &weight, &value, &err));
    slab_release(value);
    return loads == before;
}

static uint64_t weight(void)
{
    uint64_t hits, misses, bytes;
    slab_cache_counts(cache, &hits, &misses, &bytes);
    return bytes;
}

static void a_scan_spares_the_hot_set(void **)
{
    for (uint64_t i = 0; i < 60; i++)
        assert_int_equal(touch(i % 30, MIB), i >= 30);
    for (uint64_t i = 1000; i < 2000; i++) {
        touch(i, MIB);
        assert_true(weight() <= 64 * MIB);
    }
    for (uint64_t i = 0; i < 30; i++)
        assert_true(touch(i, MIB));
}

static void one_giant_is_kept_on_top(void **)
{
    touch(1, MIB);
    touch(2, 100 * MIB);
    assert_true(touch(2, 100 * MIB));
    touch(3, 200 * MIB);
    assert_true(touch(1, MIB));
    assert_in_range(weight(), 201 * MIB, 202 * MIB);
}

static void a_scope_takes_its_entries_along(void **)
{
    touch(1, MIB);
    slab_scope_free(scope);
    assert_int_equal(weight(), 0);
    scope = slab_scope_new(cache);
    assert_false(touch(1, MIB));
}

static void failures_are_not_cached(void **)
{
    slab_error err;
    void *value;
    slab_key key = {.load = load, .number = 1, .once = true};
    assert_fails(slab_cache_get(scope, &key, &(uint64_t){}, &value, &err), SLAB_CORRUPT, "bad");
    assert_null(slab_cache_peek(scope, &key));
    assert_false(touch(1, 1));
}

static slab_status load_slowly(void *context, void **out, slab_error *err)
{
    usleep(20000);
    return load(context, out, err);
}

static slab_status get_once(void *, size_t, slab_error *err)
{
    void *value;
    slab_key key = {.load = load_slowly, .once = true};
    SLAB_TRY(slab_cache_get(scope, &key, &(uint64_t){1}, &value, err));
    slab_release(value);
    return SLAB_OK;
}

static void concurrent_callers_share_one_load(void **)
{
    slab_pool *pool;
    slab_error err;
    assert_ok(slab_pool_new(8, 0, &pool, &err));
    assert_ok(slab_parallel(pool, 8, get_once, NULL, &err));
    slab_pool_free(pool);
    assert_int_equal(loads, 1);
}

static void loans_come_out_of_the_budget(void **)
{
    for (uint64_t i = 0; i < 60; i++)
        touch(i, MIB);
    uint64_t all = slab_scope_lendable(scope);
    assert_int_equal(slab_scope_borrow(scope, 10 * all, MIB), all);
    assert_true(weight() <= 8 * MIB);
    assert_int_equal(slab_scope_borrow(scope, MIB, MIB), 0);
    slab_scope_repay(scope, all);
    assert_int_equal(slab_scope_borrow(scope, 10 * all, 10 * all), 10 * all);
    assert_int_equal(slab_scope_borrow(scope, 10 * all, 10 * all), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_scan_spares_the_hot_set, set_up, tear_down),
        cmocka_unit_test_setup_teardown(one_giant_is_kept_on_top, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_scope_takes_its_entries_along, set_up, tear_down),
        cmocka_unit_test_setup_teardown(failures_are_not_cached, set_up, tear_down),
        cmocka_unit_test_setup_teardown(concurrent_callers_share_one_load, set_up, tear_down),
        cmocka_unit_test_setup_teardown(loans_come_out_of_the_budget, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
