/* A box is read in rounds. Each round looks up a number of chunks in the index and the cache, on
 * the calling thread, and so learns what they will cost. They are then decoded and copied on all
 * cores, in steps of about equal cost, so that tiny chunks do not make a task each. */
#include "hdf5/storage/chunked.h"

#include "hdf5/storage/chunk.h"
#include "hdf5/storage/index/index.h"
#include "hdf5/storage/stripes.h"
#include "hdf5/storage/tiling.h"
#include "slab/effort.h"

enum {
    ROUND_PIECES = 256,
    ROUND_COUNTS = 1024,
    SMALLEST_SHARED = 32 << 10, /* less is copied faster than it is sent as a span of its own */
    LARGEST_SHARED = 16 << 20,  /* more would let slow readers pin too much evicted memory */
    SHORT_SPAN = 64 << 10,      /* comes from a disk about as quickly as a part of it */
    /* So few bytes, and so small a share of a chunk, are picked straight from its planes. */
    THIN_BYTES = 2 << 10,
    THIN_SHARE = 64,
    /* In nanoseconds. */
    PIECE_COST = 50,
    READ_COST = 1000,
    STEP_COST = 60000,
    BYTES_PER_NANOSECOND = 8,
    CACHE_LINE = 64,
};

/* The part of the box that lies in one chunk. */
typedef struct {
    h5_chunk chunk;
    const slab_block *block; /* the decoded chunk, while it is needed; then what is to be shared */
    const uint64_t *counts;  /* per axis */
    uint64_t first;          /* element of the chunk */
    size_t offset, size;     /* in the target, and of its elements together */
    bool filtered, in_planes;
} piece;

typedef struct {
    const slab_node *node;
    const h5_dataset *dataset;
    const slab_box *box;
    const h5_target *target; /* only its strides, if there is a chain */
    slab_chain *into;        /* or NULL */
    bool paged, passing;
    h5_index index;
    h5_tiling tiling;

    /* The round at hand. Step i takes the pieces from steps[i] up to steps[i + 1]. */
    size_t piece_count, step_count;
    piece pieces[ROUND_PIECES];
    uint16_t steps[ROUND_PIECES + 1];
    uint64_t counts[ROUND_COUNTS];
} reading;

static bool is_shared(const reading *r, const piece *p)
{
    return r->into && p->filtered && p->size >= r->dataset->chunk_bytes / 2;
}

static void measure(const reading *r, piece *p, uint64_t *counts)
{
    const h5_tiling *tiling = &r->tiling;
    p->counts = counts;
    p->size = h5_stored_size(r->dataset);
    for (unsigned i = 0; i < r->box->rank; i++) {
        counts[i] = tiling->inside.axes[i].count;
        p->first = p->first * tiling->chunks[i] + tiling->inside.axes[i].start;
        p->offset += tiling->before[i] * r->target->strides[i];
        p->size *= counts[i];
    }
}

/* A thin piece is not worth unshuffling its whole chunk for, unless that has been done already. */
static void peek(const reading *r, piece *p)
{
    p->block = h5_chunk_peek(r->node, &p->chunk);
    bool thin = p->size <= slab_min(THIN_BYTES, r->dataset->chunk_bytes / THIN_SHARE);
    if (!p->block && thin && !(p->chunk.skipped & 1) && h5_chunk_has_planes(r->dataset)) {
        p->in_planes = true;
        p->chunk.skipped |= 1;
        p->block = h5_chunk_peek(r->node, &p->chunk);
    }
}

static uint64_t cost_of(const reading *r, const piece *p)
{
    const h5_dataset *dataset = r->dataset;
    uint64_t cost = PIECE_COST + (is_shared(r, p) ? 0 : p->size / BYTES_PER_NANOSECOND);
    if (p->chunk.address == H5_UNDEFINED || p->block || (!p->filtered && r->paged))
        return cost;
    if (!p->filtered)
        return cost + READ_COST + slab_min(p->size, dataset->chunk_bytes / CACHE_LINE);
    uint64_t undoing = h5_pipeline_cost(&dataset->pipeline, p->chunk.skipped, dataset->chunk_bytes);
    return cost + READ_COST + slab_min(undoing, UINT32_MAX);
}

static slab_status plan_piece(reading *r, uint64_t *cost, slab_error *err)
{
    h5_chunk chunk;
    SLAB_TRY(h5_index_find(&r->index, r->tiling.position, &chunk, err));
    piece p = {
        .chunk = chunk,
        .filtered = chunk.address != H5_UNDEFINED && chunk.skipped != h5_all_filters(r->dataset),
    };
    measure(r, &p, &r->counts[r->piece_count * r->box->rank]);
    if (p.filtered)
        peek(r, &p);
    *cost = cost_of(r, &p);
    r->pieces[r->piece_count++] = p;
    return SLAB_OK;
}

static slab_status plan_round(reading *r, slab_error *err)
{
    size_t most = slab_min(ROUND_PIECES, ROUND_COUNTS / slab_max(r->box->rank, 1));
    uint64_t total = 0, step_cost = STEP_COST;
    r->piece_count = r->step_count = 0;
    for (; !r->tiling.done && r->piece_count < most; h5_tiling_advance(&r->tiling)) {
        if (step_cost >= STEP_COST) {
            r->steps[r->step_count++] = (uint16_t)r->piece_count;
            step_cost = 0;
        }
        uint64_t cost;
        SLAB_TRY(plan_piece(r, &cost, err));
        step_cost += cost;
        total += cost;
    }
    r->steps[r->step_count] = (uint16_t)r->piece_count;
    return slab_effort_expect(total, err);
}

/* Returns where in the chunk the pattern starts. */
static uint64_t pattern_of(const reading *r, const piece *p, h5_pattern *out)
{
    size_t size = h5_stored_size(r->dataset), unit = p->in_planes ? 1 : size;
    uint64_t stride = unit;
    h5_pattern_start(out, unit);
    for (unsigned i = r->box->rank; i-- > 0; stride *= r->tiling.chunks[i])
        h5_pattern_repeat(out, p->counts[i], r->box->axes[i].step * stride, r->target->strides[i]);
    if (p->in_planes)
        h5_pattern_repeat(out, size, stride, 1);
    return p->first * unit;
}

static slab_status copy_piece(const reading *r, const piece *p, h5_page *page, uint8_t *to,
                              slab_error *err)
{
    h5_pattern pattern;
    uint64_t offset = pattern_of(r, p, &pattern);
    if (p->chunk.address == H5_UNDEFINED) {
        h5_fill(&pattern, r->dataset->blank, h5_stored_size(r->dataset), to);
    } else if (p->block) {
        h5_copy(&pattern, p->block->bytes + offset, to);
    } else if (r->paged) {
        const uint8_t *bytes;
        SLAB_TRY(h5_chunk_in_page(r->node, &p->chunk, page, &bytes, err));
        h5_copy(&pattern, bytes + offset, to);
    } else {
        return h5_read_unfiltered(r->node, slab_saturated_sum(p->chunk.address, offset), &pattern,
                                  r->passing, to, err);
    }
    return SLAB_OK;
}

/* For a chain, a piece that is not shared is copied to a block of its own, which then is. */
static slab_status read_piece(const reading *r, piece *p, h5_page *page, slab_error *err)
{
    if (p->filtered && !p->block)
        SLAB_TRY(h5_chunk_decode(r->node, &p->chunk, r->passing, &p->block, err));
    if (is_shared(r, p))
        return SLAB_OK;
    slab_block *own = r->into ? slab_block_new(p->size) : NULL;
    if (r->into && !own)
        return slab_no_memory(err);
    slab_status status =
        copy_piece(r, p, page, own ? own->bytes : r->target->bytes + p->offset, err);
    slab_release(p->block);
    p->block = own;
    p->first = 0;
    return status;
}

static slab_status read_step(void *context, size_t step, slab_error *err)
{
    reading *r = context;
    h5_page page = {};
    slab_status status = step ? slab_session_check(r->node->session, err) : SLAB_OK;
    for (size_t i = r->steps[step]; i < r->steps[step + 1] && status == SLAB_OK; i++)
        status = read_piece(r, &r->pieces[i], &page, err);
    slab_release(page.block);
    return status;
}

/* What is yet to be read for a piece. One that lies thinly in a large chunk announces its own. */
static slab_range range_of(const void *context, uint64_t index)
{
    const reading *r = context;
    const piece *p = &r->pieces[index];
    if (p->chunk.address == H5_UNDEFINED || p->block)
        return (slab_range){};
    if (p->filtered || r->paged)
        return (slab_range){p->chunk.address, p->chunk.size};
    h5_pattern pattern;
    uint64_t offset = pattern_of(r, p, &pattern), span = h5_pattern_span(&pattern);
    return (slab_range){slab_saturated_sum(p->chunk.address, offset),
                        span <= slab_max(2 * p->size, SHORT_SPAN) ? span : 0};
}

static slab_status read_round(reading *r, slab_error *err)
{
    const slab_file *file = r->node->file;
    slab_status status = plan_round(r, err);
    if (status == SLAB_OK) {
        slab_source_announce(&file->source, 0, r->piece_count, range_of, r);
        status = slab_parallel(file->options->pool, r->step_count, read_step, r, err);
    }
    for (size_t i = 0; i < r->piece_count; i++) {
        const piece *p = &r->pieces[i];
        if (!p->block)
            continue;
        if (status == SLAB_OK)
            slab_chain_share(r->into, p->block,
                             p->block->bytes + p->first * h5_stored_size(r->dataset), p->size);
        slab_release(p->block);
    }
    return status;
}

static slab_status read_box(const slab_node *node, const slab_box *box,
                            const slab_read_options *options, const h5_target *target,
                            slab_chain *into, slab_error *err)
{
    reading r; /* too large to zero for each small request */
    r.node = node;
    r.dataset = h5_dataset_of(node);
    r.box = box;
    r.target = target;
    r.into = into;
    r.paged = h5_chunks_are_paged(node);
    r.passing = options->passing;
    r.index = h5_index_open(node);
    h5_tiling_start(&r.tiling, box, r.dataset->layout.chunks);
    slab_status status = read_round(&r, err);
    while (status == SLAB_OK && !r.tiling.done) {
        status = slab_session_check(node->session, err);
        if (status == SLAB_OK)
            status = read_round(&r, err);
    }
    h5_index_close(&r.index);
    return status;
}

slab_status h5_chunked_gather(const slab_node *node, const slab_box *box,
                              const slab_read_options *options, const h5_target *target,
                              slab_error *err)
{
    return read_box(node, box, options, target, NULL, err);
}

/* The inner axes are each one whole chunk, the next is a plain range, and along those outside it a
 * chunk is one index long. */
bool h5_chunked_can_share(const h5_dataset *dataset, const slab_box *box)
{
    if (dataset->layout.kind != H5_CHUNKED || !dataset->pipeline.count ||
        dataset->chunk_bytes < SMALLEST_SHARED || dataset->chunk_bytes > LARGEST_SHARED)
        return false;
    bool inner = true;
    for (unsigned i = box->rank; i-- > 0;) {
        const slab_slice *axis = &box->axes[i];
        uint64_t length = dataset->layout.chunks[i];
        if (length == 1)
            inner &= axis->count == 1;
        else if (inner && axis->step == 1 && axis->count >= length / 2)
            inner = axis->count == length && axis->start % length == 0;
        else
            return false;
    }
    return true;
}

slab_status h5_chunked_share(const slab_node *node, const slab_box *box,
                             const slab_read_options *options, slab_chain *into, slab_error *err)
{
    h5_target strides;
    h5_target_dense(box, h5_stored_size(h5_dataset_of(node)), NULL, &strides);
    SLAB_TRY(read_box(node, box, options, &strides, into, err));
    return slab_chain_status(into, err);
}
