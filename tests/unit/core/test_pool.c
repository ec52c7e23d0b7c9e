#include "support.h"

#include "slab/effort.h"

#include <sched.h>
#include <unistd.h>

enum { STEPS = 40 };

static slab_pool *pool;
static atomic_uint visits[STEPS][STEPS];

static slab_status inner(void *context, size_t index, slab_error *)
{
    ((atomic_uint *)context)[index]++;
    return SLAB_OK;
}

static slab_status outer(void *, size_t index, slab_error *err)
{
    return slab_parallel(pool, STEPS, inner, visits[index], err);
}

static void nested_loops_run_each_step_once(void **)
{
    slab_error err;
    assert_ok(slab_pool_new(4, 0, &pool, &err));
    for (int round = 0; round < 50; round++)
        assert_ok(slab_parallel(pool, STEPS, outer, NULL, &err));
    slab_pool_free(pool);
    for (int i = 0; i < STEPS * STEPS; i++)
        assert_int_equal(visits[i / STEPS][i % STEPS], 50);
}

static slab_status fail_from_seven(void *, size_t index, slab_error *err)
{
    return index < 7 ? SLAB_OK : slab_fail(err, SLAB_CORRUPT, "step %zu.", index);
}

static void the_lowest_failure_is_reported(void **)
{
    slab_error err;
    assert_ok(slab_pool_new(4, 0, &pool, &err));
    for (int round = 0; round < 200; round++)
        assert_fails(slab_parallel(pool, 1000, fail_from_seven, NULL, &err), SLAB_CORRUPT,
                     "step 7.");
    slab_pool_free(pool);
}

static slab_status check_cores(void *context, size_t, slab_error *err)
{
    cpu_set_t own;
    sched_getaffinity(0, sizeof own, &own);
    usleep(100); /* so that helpers get a share */
    return CPU_EQUAL(&own, (cpu_set_t *)context) ? SLAB_OK : slab_fail(err, SLAB_IO, "confined");
}

static void helpers_are_free_once_they_run(void **)
{
    slab_error err;
    cpu_set_t all;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    assert_ok(slab_pool_new(3, 0, &pool, &err));
    for (int round = 0; round < 50; round++)
        assert_ok(slab_parallel(pool, 6, check_cores, &all, &err));
    slab_pool_free(pool);
}

static void count(void *context)
{
    ++*(atomic_uint *)context;
}

static void queued_tasks_finish_before_the_pool_goes(void **)
{
    slab_error err;
    atomic_uint done = 0;
    slab_task tasks[STEPS];
    assert_ok(slab_pool_new(2, 0, &pool, &err));
    for (int i = 0; i < STEPS; i++) {
        tasks[i] = (slab_task){.run = count, .context = &done};
        slab_pool_submit(pool, &tasks[i]);
    }
    slab_pool_free(pool);
    assert_int_equal(done, STEPS);
}

static void an_attempt_defers_what_it_cannot_afford(void **)
{
    slab_error err;
    const uint64_t hour = 3600000000000;
    slab_effort_begin(hour, true);
    assert_ok(slab_effort_expect(1000, &err));
    assert_ok(slab_effort_wait(&err));
    assert_false(slab_effort_end());
    slab_effort_begin(hour, false);
    assert_fails(slab_effort_wait(&err), SLAB_DEFERRED, "");
    assert_fails(slab_effort_expect(2 * hour, &err), SLAB_DEFERRED, "");
    assert_true(slab_effort_end());
    assert_ok(slab_effort_expect(2 * hour, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_loops_run_each_step_once),
        cmocka_unit_test(the_lowest_failure_is_reported),
        cmocka_unit_test(helpers_are_free_once_they_run),
        cmocka_unit_test(queued_tasks_finish_before_the_pool_goes),
        cmocka_unit_test(an_attempt_defers_what_it_cannot_afford),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
