/* The test's own thread stands in for a loop, and its clock is made up. */
#include "support.h"

#include "http/http.h"

#include <sched.h>

static http_server server;
static http_loop loop;
static uint64_t now;

static void set_policy(int policy)
{
    if (sched_setscheduler(0, policy, &(struct sched_param){}) != 0)
        skip(); /* a sandbox may have only one */
}

/* Returns the policy after so many waits of one length. */
static int wait_often(unsigned count, uint64_t microseconds)
{
    for (; count; count--, now += 1000 * microseconds)
        http_rush_note_wait(&loop, now, now + 1000 * microseconds);
    return sched_getscheduler(0);
}

static void start_idle(int policy)
{
    set_policy(policy);
    loop = (http_loop){.server = &server};
    assert_int_equal(wait_often(1, 10000), policy);
}

static void a_rush_starts_slowly_and_ends_at_once(void **)
{
    start_idle(SCHED_OTHER);
    for (int round = 0; round < 2; round++) {
        assert_int_equal(wait_often(100, 100), SCHED_OTHER);
        assert_int_equal(wait_often(1000, 100), SCHED_BATCH);
        assert_int_equal(wait_often(1, 2000), SCHED_OTHER);
    }
    assert_int_equal(wait_often(1000, 2000), SCHED_OTHER);
}

static void a_loop_stays_ahead_of_busy_workers(void **)
{
    start_idle(SCHED_OTHER);
    assert_int_equal(wait_often(1000, 100), SCHED_BATCH);
    server.working++;
    assert_int_equal(wait_often(1, 100), SCHED_OTHER);
    assert_int_equal(wait_often(1000, 100), SCHED_OTHER);
    server.working--;
}

static void the_policy_of_the_operator_stays(void **)
{
    start_idle(SCHED_BATCH);
    assert_int_equal(wait_often(1000, 100), SCHED_BATCH);
    assert_int_equal(wait_often(1, 2000), SCHED_BATCH);
    start_idle(SCHED_IDLE); /* last, as it takes a privilege to leave */
    assert_int_equal(wait_often(1000, 100), SCHED_IDLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rush_starts_slowly_and_ends_at_once),
        cmocka_unit_test(a_loop_stays_ahead_of_busy_workers),
        cmocka_unit_test(the_policy_of_the_operator_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
