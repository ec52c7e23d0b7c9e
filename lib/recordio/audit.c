/* Checking the offsets that a scan took over from an earlier version of its file.
 *
 * Only a walk over every header can prove that a longer file still starts as it did, and one for
 * each append would make following a large file too slow. So requests walk as far as a budget of
 * time allows, and the next ones go on from there. */
#include "recordio/table.h"

#include "base/checked.h"
#include "slab/effort.h"

enum {
    TIME_SHARE = 20, /* a nanosecond of walking is earned in this many */
    LONGEST_TURN_NANOSECONDS = 250000000,
    SHORTEST_TURN_NANOSECONDS = 10000000,
    ROWS_PER_STEP = 256,
    NANOSECONDS_PER_ROW = 20,
};

void slab_audit_inherit(slab_record_table *table, const slab_record_table *earlier)
{
    const slab_audit *before = &earlier->audit;
    bool doubted = before->laps || earlier->file_version != table->file_version;
    uint64_t next = before->next;
    table->audit.next = next;
    table->audit.end = next ? before->end : earlier->rows;
    table->audit.laps = !doubted ? 0 : next ? 2 : 1;
    table->audit.paid_until = before->paid_until;
}

static uint64_t earned(const slab_audit *audit, uint64_t now)
{
    uint64_t paid_until = audit->paid_until;
    if (!paid_until)
        return LONGEST_TURN_NANOSECONDS;
    return slab_min((now - slab_min(now, paid_until)) / TIME_SHARE, LONGEST_TURN_NANOSECONDS);
}

bool slab_audit_is_due(const slab_record_table *table)
{
    return table->audit.laps && earned(&table->audit, slab_now()) >= SHORTEST_TURN_NANOSECONDS;
}

static slab_status take_step(slab_record_table *table, slab_window *window, slab_error *err)
{
    slab_audit *audit = &table->audit;
    uint64_t end = slab_min(audit->next + ROWS_PER_STEP, audit->end);
    for (uint64_t row = audit->next; row < end; row++) {
        slab_frame frame;
        SLAB_TRY(slab_row_frame(table, window, row, SLAB_JOIN_AUTO, &frame, err));
        if (frame.plain && !table->has_plain_splits)
            table->discredited = true;
    }
    if (end < audit->end) {
        audit->next = end;
    } else if (!table->discredited) {
        audit->next = 0;
        audit->end = table->rows;
        audit->laps--;
    }
    return SLAB_OK;
}

slab_status slab_audit_take_turn(slab_session *session, const slab_source *source,
                                 slab_record_table *table, slab_error *err)
{
    slab_audit *audit = &table->audit;
    uint64_t start = slab_now(), budget = earned(audit, start);
    SLAB_TRY(slab_effort_expect(slab_min(budget, table->rows * NANOSECONDS_PER_ROW), err));
    slab_window window = {.source = source};
    slab_status status = SLAB_OK;
    while (status == SLAB_OK && audit->laps && !table->discredited && slab_now() - start < budget) {
        status = slab_session_check(session, err);
        if (status == SLAB_OK)
            status = take_step(table, &window, err);
    }
    slab_window_clear(&window);
    /* What is left of the budget is kept, and an overrun is owed. */
    uint64_t paid_until = start + (slab_now() - start) * TIME_SHARE;
    audit->paid_until = paid_until - slab_min(paid_until, budget * TIME_SHARE);
    return table->discredited ? SLAB_OK : status;
}
