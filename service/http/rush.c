/* Scheduling a loop in a rush, when it hardly waits between turns.
 *
 * A thread that wakes takes its core from whatever runs there. In a rush that tends to be the proxy
 * or client that woke it, which then cannot feed the other loops. Under SCHED_BATCH the loop waits
 * until the core is free. Behind a computation, that wait takes milliseconds. So one long wait ends
 * the rush, and so does any request that is in a pool. */
#include "http/http.h"

#include <sched.h>

#define LONGEST_WAIT MILLISECONDS(1)
#define LEAD_IN MILLISECONDS(30)

/* On Linux this changes one thread. A server that was started under another policy keeps it. */
static bool change_policy(int from, int to)
{
    return sched_getscheduler(0) == from && sched_setscheduler(0, to, &(struct sched_param){}) == 0;
}

void http_rush_note_wait(http_loop *loop, uint64_t began, uint64_t ended)
{
    http_rush *rush = &loop->rush;
    if (ended - began > LONGEST_WAIT || loop->server->working) {
        if (rush->batched)
            change_policy(SCHED_BATCH, SCHED_OTHER);
        *rush = (http_rush){.due = ended + LEAD_IN};
    } else if (ended > rush->due) {
        *rush = (http_rush){.due = UINT64_MAX, .batched = change_policy(SCHED_OTHER, SCHED_BATCH)};
    }
}
