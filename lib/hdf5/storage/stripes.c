#include "hdf5/storage/stripes.h"

#include "base/checked.h"
#include "hdf5/storage/dataset.h"
#include "hdf5/storage/sieve.h"
#include "slab/effort.h"

enum {
    WIDTH = 64,
    NARROWEST_ROW = 8 * WIDTH, /* narrower rows are read whole about as quickly */
    FEWEST_ROWS = 256,
    SECTION_ROWS = 1 << 10, /* cached together, so that overlapping selections share */
    RUN_ROWS = 16 << 10,    /* read together, so that the kernel reads ahead */
    CACHE_SHARE = 8,
    NANOSECONDS_PER_ROW = 3,
};

typedef struct {
    const slab_node *node;
    uint64_t offset, stride, rows; /* of the stripe */
    size_t width, inset, size;     /* the stripe's, and the column's place and size in it */
    uint8_t *to;
    uint64_t to_stride;
} column;

/* Rows of the column. */
typedef struct {
    uint64_t first, count;
} rows;

static bool is_column(const slab_node *node, uint64_t offset, const h5_pattern *pattern)
{
    const h5_loop *down = pattern->loops;
    if (pattern->depth != 1 || pattern->size > WIDTH / 4 || down->count < FEWEST_ROWS ||
        down->from < NARROWEST_ROW || offset < WIDTH || node->file->source.growing)
        return false;
    uint64_t all = slab_saturated_product(slab_shape_count(&node->object->shape),
                                          h5_stored_size(h5_dataset_of(node)));
    return all / down->from <= slab_scope_lendable(node->file->scope) / CACHE_SHARE / WIDTH;
}

static uint64_t offset_of(const column *c, uint64_t row)
{
    return c->offset + row * c->stride;
}

/* Sections end at the same places in the file, wherever a selection starts. */
static rows section_at(const column *c, uint64_t row)
{
    uint64_t rest = SECTION_ROWS - offset_of(c, row) / c->stride % SECTION_ROWS;
    return (rows){row, slab_min(rest, c->rows - row)};
}

static slab_status copy_section(void *context, void **out, slab_error *err)
{
    const slab_bytes *section = context;
    slab_block *block = *out = slab_block_new(section->size);
    if (!block)
        return slab_no_memory(err);
    memcpy(block->bytes, section->bytes, section->size);
    return SLAB_OK;
}

static slab_key key_of(const column *c, rows section, uint64_t name[3])
{
    memcpy(name, (uint64_t[]){section.count, c->stride, c->width}, sizeof(uint64_t[3]));
    return (slab_key){copy_section, offset_of(c, section.first), name,
                      .name_size = sizeof(uint64_t[3])};
}

/* Where each row takes a system call, a stripe costs little more than its column. In narrower rows
 * it doubles the cost, so the first to ask only leaves a note. */
static bool is_worth_keeping(const column *c, rows section)
{
    if (c->stride >= SLAB_CALL_BYTES)
        return true;
    slab_scope *scope = c->node->file->scope;
    slab_key key = {.load = copy_section, .number = offset_of(c, section.first)};
    slab_block *note = slab_cache_peek(scope, &key);
    bool asked_before = note != NULL;
    if (!note && (note = slab_block_new(0)))
        slab_cache_put(scope, &key, note);
    slab_release(note);
    return asked_before;
}

/* Releases the section's block. */
static void pick(const column *c, rows section, const slab_block *block)
{
    h5_pattern pattern;
    h5_pattern_start(&pattern, c->size);
    h5_pattern_repeat(&pattern, section.count, c->width, c->to_stride);
    h5_copy(&pattern, block->bytes + c->inset, c->to + section.first * c->to_stride);
    slab_release(block);
}

static slab_status keep_sections(const column *c, rows run, const uint8_t *bytes, slab_error *err)
{
    for (uint64_t done = 0, name[3]; done < run.count;) {
        rows section = section_at(c, run.first + done);
        slab_key key = key_of(c, section, name);
        slab_bytes part = {bytes + done * c->width, section.count * c->width};
        const slab_block *block;
        SLAB_TRY(slab_cache_get(c->node->file->scope, &key, &part, &block, err));
        pick(c, section, block);
        done += section.count;
    }
    return SLAB_OK;
}

/* Of sections that are not cached. */
static slab_status read_run(const column *c, rows run, bool keep, slab_error *err)
{
    if (!run.count)
        return SLAB_OK;
    uint64_t offset = offset_of(c, run.first);
    h5_pattern pattern;
    h5_pattern_start(&pattern, keep ? c->width : c->size);
    h5_pattern_repeat(&pattern, run.count, c->stride, keep ? c->width : c->to_stride);
    if (!keep)
        return h5_sieve(c->node, NULL, offset + c->inset, &pattern,
                        c->to + run.first * c->to_stride, err);
    slab_block *stripe = slab_block_new(run.count * c->width);
    if (!stripe)
        return slab_no_memory(err);
    slab_status status = h5_sieve(c->node, NULL, offset, &pattern, stripe->bytes, err);
    if (status == SLAB_OK)
        status = keep_sections(c, run, stripe->bytes, err);
    slab_release(stripe);
    return status;
}

static slab_status read_sections(const column *c, slab_error *err)
{
    rows run = {}, section;
    bool keep_run = false;
    for (uint64_t row = 0, name[3]; row < c->rows; row += section.count) {
        section = section_at(c, row);
        slab_key key = key_of(c, section, name);
        const slab_block *block = slab_cache_peek(c->node->file->scope, &key);
        if (block) {
            pick(c, section, block);
            continue;
        }
        SLAB_TRY(slab_effort_wait(err)); /* lest an attempt that is repeated ask twice */
        bool keep = is_worth_keeping(c, section);
        if (keep != keep_run || run.first + run.count != row || run.count >= RUN_ROWS) {
            SLAB_TRY(read_run(c, run, keep_run, err));
            run = (rows){row, 0};
            keep_run = keep;
        }
        run.count += section.count;
    }
    return read_run(c, run, keep_run, err);
}

static slab_status read_column(const slab_node *node, uint64_t offset, const h5_pattern *pattern,
                               uint8_t *to, slab_error *err)
{
    const slab_source *source = &node->file->source;
    h5_loop down = pattern->loops[0];
    size_t size = pattern->size;
    uint64_t span = h5_pattern_span(pattern);
    SLAB_TRY(slab_source_covers(source, offset, span, "raw data", err));
    SLAB_TRY(slab_effort_expect(down.count * NANOSECONDS_PER_ROW, err));
    size_t width = WIDTH / size * size, inset = offset % down.from % width / size * size;
    uint64_t after = source->size - offset - span; /* where the file ends, the stripe moves back */
    inset = slab_max(inset, width - size - slab_min(after, width - size));
    return read_sections(
        &(column){node, offset - inset, down.from, down.count, width, inset, size, to, down.to},
        err);
}

slab_status h5_read_unfiltered(const slab_node *node, uint64_t offset, const h5_pattern *pattern,
                               bool passing, uint8_t *to, slab_error *err)
{
    if (!passing && is_column(node, offset, pattern))
        return read_column(node, offset, pattern, to, err);
    return h5_sieve(node, NULL, offset, pattern, to, err);
}
