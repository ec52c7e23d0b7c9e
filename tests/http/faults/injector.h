/* What a test and the faulty slabd share, in a mapped file that FAULT_PLAN names. */
#ifndef SLAB_TESTS_INJECTOR_H
#define SLAB_TESTS_INJECTOR_H

#include <limits.h>
#include <stdatomic.h>

typedef enum { ALLOCATIONS = 1, READS = 2, LOOKUPS = 4 } fault_calls;

typedef enum {
    FAIL,
    FAIL_A_FEW, /* also the next calls, which are those that handle the failure */
    TRUNCATE,   /* `path` */
    EXCHANGE,   /* `path` and `other` */
} fault_action;

typedef struct {
    _Atomic fault_calls counted;
    _Atomic fault_action action;
    atomic_long countdown; /* the call that brings it to 0 is struck */
    atomic_bool frozen;    /* while set, reads wait as if for a dead disk */
    atomic_uint blocked;   /* the reads that do */
    /* Unless 0, the second in which every file seems to have last changed. A new one therefore
     * leaves nothing cached, yet needs no time to settle. */
    atomic_long epoch;
    char path[PATH_MAX], other[PATH_MAX];
} fault_plan;

#endif
