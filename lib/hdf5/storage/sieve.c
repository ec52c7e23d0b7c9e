#include "hdf5/storage/sieve.h"

#include "base/checked.h"
#include "slab/effort.h"

enum {
    WINDOW = 256 << 10,  /* the longest read: it stays in the processor's cache */
    LONG_RUN = 16 << 10, /* a second copy of so much costs more than a system call */
    BYTES_PER_NANOSECOND = 16,
    SHORTEST_STEP = 60000, /* nanoseconds */
    LONGEST_STEP = 4000000,
    STEPS_PER_THREAD = 2,
    MANY_READS = 256, /* are worth a descriptor of their own */
};

/* One read covers `group` turns of loop number `split`, with all the loops inside it. Loop 0 is
 * over the bytes of a run, so a read that splits it is a plain part of that run. */
typedef struct {
    const slab_node *node;
    h5_read_fn read;
    uint64_t offset;
    uint8_t *to;
    h5_loop loops[SLAB_MAX_RANK + 2];
    unsigned depth, split;
    uint64_t group, groups; /* turns in one read, and reads in the split loop */
    uint64_t inner_span;    /* of the file, in one turn */
    uint64_t reads, reads_per_step;
} sieve;

static slab_status read_bytes(const sieve *s, const slab_source *own, uint64_t offset, uint8_t *to,
                              size_t size, slab_error *err)
{
    return s->read ? s->read(s->node, offset, to, size, err)
                   : slab_source_read(own, offset, to, size, "raw data", err);
}

static uint64_t span_of(const sieve *s, uint64_t turns)
{
    return (turns - 1) * s->loops[s->split].from + s->inner_span;
}

/* Takes in loops from the inside out, while the gaps are narrow and the window has room. */
static void choose_split(sieve *s)
{
    s->split = 0;
    s->inner_span = 1;
    s->group = slab_min(s->loops[0].count, WINDOW);
    if (s->loops[0].count >= LONG_RUN)
        return;
    while (s->split + 1 < s->depth && s->group == s->loops[s->split].count) {
        const h5_loop *outer = &s->loops[s->split + 1];
        uint64_t span = span_of(s, s->group);
        if (outer->from - span > SLAB_CALL_BYTES)
            return;
        s->split++;
        s->inner_span = span;
        s->group = slab_min(outer->count, (WINDOW - span) / outer->from + 1);
    }
}

static void pick(const sieve *s, uint64_t turns, const uint8_t *window, uint8_t *to)
{
    h5_pattern pattern;
    h5_pattern_start(&pattern, s->loops[0].count);
    for (unsigned i = 1; i <= s->split; i++)
        h5_pattern_repeat(&pattern, i == s->split ? turns : s->loops[i].count, s->loops[i].from,
                          s->loops[i].to);
    h5_copy(&pattern, window, to);
}

/* What one read covers, and where that goes. */
typedef struct {
    uint64_t offset, turns;
    uint8_t *to;
} portion;

static portion portion_of(const sieve *s, uint64_t number)
{
    const h5_loop *split = &s->loops[s->split];
    uint64_t first = number % s->groups * s->group;
    uint64_t offset = first * split->from;
    uint8_t *to = s->to + first * split->to;
    number /= s->groups;
    for (unsigned i = s->split + 1; i < s->depth; number /= s->loops[i++].count) {
        offset += number % s->loops[i].count * s->loops[i].from;
        to += number % s->loops[i].count * s->loops[i].to;
    }
    return (portion){slab_saturated_sum(s->offset, offset),
                     slab_min(s->group, split->count - first), to};
}

static slab_range range_of(const void *context, uint64_t number)
{
    portion one = portion_of(context, number);
    return (slab_range){one.offset, span_of(context, one.turns)};
}

static slab_status read_one(const sieve *s, const slab_source *own, uint64_t number,
                            uint8_t *window, slab_error *err)
{
    portion one = portion_of(s, number);
    SLAB_TRY(read_bytes(s, own, one.offset, window ? window : one.to, span_of(s, one.turns), err));
    if (window)
        pick(s, one.turns, window, one.to);
    return SLAB_OK;
}

static slab_status read_step(void *context, size_t step, slab_error *err)
{
    const sieve *s = context;
    slab_block *window = s->split ? slab_block_new(span_of(s, s->group)) : NULL;
    if (s->split && !window)
        return slab_no_memory(err);
    slab_status status = step ? slab_session_check(s->node->session, err) : SLAB_OK;
    uint64_t first = step * s->reads_per_step, end = slab_min(s->reads, first + s->reads_per_step);
    const slab_source *shared = &s->node->file->source;
    slab_source own =
        s->read || s->reads_per_step < MANY_READS ? *shared : slab_source_fork(shared);
    if (!s->read)
        slab_source_announce(&own, first, end, range_of, s);
    for (uint64_t i = first; i < end && status == SLAB_OK; i++)
        status = read_one(s, &own, i, window ? window->bytes : NULL, err);
    slab_source_join(shared, &own);
    slab_release(window);
    return status;
}

slab_status h5_sieve(const slab_node *node, h5_read_fn read, uint64_t offset,
                     const h5_pattern *pattern, uint8_t *to, slab_error *err)
{
    sieve s; /* too large to zero for each small request */
    s.node = node;
    s.read = read;
    if (pattern->depth == 0 && pattern->size <= WINDOW)
        return read_bytes(&s, &node->file->source, offset, to, pattern->size, err);
    s.offset = offset;
    s.to = to;
    s.depth = pattern->depth + 1;
    s.loops[0] = (h5_loop){pattern->size, 1, 1};
    memcpy(&s.loops[1], pattern->loops, pattern->depth * sizeof s.loops[0]);
    choose_split(&s);
    s.reads = s.groups = slab_divide_up(s.loops[s.split].count, s.group);
    for (unsigned i = s.split + 1; i < s.depth; i++)
        s.reads *= s.loops[i].count;

    uint64_t cost = (span_of(&s, s.group) + SLAB_CALL_BYTES) / BYTES_PER_NANOSECOND;
    SLAB_TRY(slab_effort_expect(s.reads * cost, err));
    /* Long steps let the kernel read ahead for each thread. */
    slab_pool *pool = node->file->options->pool;
    uint64_t share = s.reads * cost / (STEPS_PER_THREAD * slab_pool_threads(pool));
    s.reads_per_step = slab_min(
        s.reads, slab_divide_up(slab_min(slab_max(share, SHORTEST_STEP), LONGEST_STEP), cost));
    return slab_parallel(pool, slab_divide_up(s.reads, s.reads_per_step), read_step, &s, err);
}
