/* cgroup limits, read from trees laid out as the kernel's are. */
#include "cli/machine.h"
#include "fixture.h"

#include <sys/stat.h>

/* Pairs of a path and its text; a folder's text is empty. */
static cli_quota quota_of(const char *membership, const char *const *entries)
{
    const char *mount = test_folder();
    for (; *entries; entries += 2) {
        if (*entries[1])
            rewrite(test_path(mount, entries[0]), entries[1]);
        else
            assert_int_equal(mkdir(test_path(mount, entries[0]), 0700), 0);
    }
    return cli_cgroup_quota(scratch_file(membership), mount);
}

static void version_2_takes_the_tightest_ancestor(void **)
{
    cli_quota quota = quota_of("0::/pods/one\n",
                               LIST("pods", "", "pods/one", "", "pods/memory.max", "536870912\n",
                                    "pods/cpu.max", "800000 100000\n", "pods/one/memory.max",
                                    "max\n", "pods/one/cpu.max", "250000 100000\n"));
    assert_int_equal(quota.processors, 3);
    assert_int_equal(quota.memory_bytes, 512 << 20);
}

static void version_1_in_a_container_sees_only_its_top(void **)
{
    cli_quota quota =
        quota_of("5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n1:name=systemd:/\n",
                 LIST("memory", "", "memory/memory.limit_in_bytes", "1048576\n", "cpu,cpuacct", "",
                      "cpu,cpuacct/cpu.cfs_quota_us", "50000\n", "cpu,cpuacct/cpu.cfs_period_us",
                      "100000\n"));
    assert_int_equal(quota.processors, 1);
    assert_int_equal(quota.memory_bytes, 1 << 20);
}

static void no_limit_is_no_limit(void **)
{
    cli_quota quota =
        quota_of("1:cpu:/\n0::/\nnonsense\n",
                 LIST("cpu.max", "max 100000\n", "memory.max", "max\n", "cpu", "",
                      "cpu/cpu.cfs_quota_us", "-1\n", "cpu/cpu.cfs_period_us", "100000\n"));
    assert_int_equal(quota.processors, UINT64_MAX);
    assert_int_equal(quota.memory_bytes, UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_takes_the_tightest_ancestor),
        cmocka_unit_test(version_1_in_a_container_sees_only_its_top),
        cmocka_unit_test(no_limit_is_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
