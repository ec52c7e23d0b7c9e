/* What this process may use: processors, memory and descriptors. */
#ifndef SLABD_CLI_MACHINE_H
#define SLABD_CLI_MACHINE_H

#include <stdint.h>

typedef struct {
    uint64_t processors, memory_bytes; /* UINT64_MAX where there is no limit */
} cli_quota;

/* The tightest limits on the groups in `membership` (/proc/self/cgroup) and their ancestors under
 * `mount` (/sys/fs/cgroup), in either version of cgroups. Part of a processor counts as one. */
cli_quota cli_cgroup_quota(const char *membership, const char *mount);
/* The same for this process, within its processor affinity and the machine's memory. */
cli_quota cli_machine_quota(void);

/* Raises the limit on descriptors as far as allowed, and returns it. */
uint64_t cli_raise_descriptor_limit(void);

/* Makes malloc give memory back, so that the process stays near its budget. */
void cli_tune_allocator(unsigned threads);

#endif
