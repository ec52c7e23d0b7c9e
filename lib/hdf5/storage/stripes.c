#include "hdf5/storage/stripes.h"

#include "base/checked.h"
#include "hdf5/storage/dataset.h"
#include "hdf5/storage/sieve.h"
#include "slab/effort.h"

enum {
    WIDTH = 64,
    NARROWEST_ROW = 8 * WIDTH, /* narrower rows are read whole about as quickly */
    FEWEST_ROWS = 256,
    SECTION_ROWS = 16 << 10, /* cut at multiples of this, so that overlapping selections share */
    CACHE_SHARE = 8,
    NANOSECONDS_PER_ROW = 3,
};

typedef struct {
    const slab_node *node;
    uint64_t offset;
    struct {
        uint64_t rows, stride, width;
    } shape;
} section;

static bool is_column(const slab_node *node, uint64_t offset, const h5_pattern *pattern)
{
    const h5_loop *rows = pattern->loops;
    if (pattern->depth != 1 || pattern->size > WIDTH / 4 || rows->count < FEWEST_ROWS ||
        rows->from < NARROWEST_ROW || offset < WIDTH || node->file->source.growing)
        return false;
    uint64_t all = slab_saturated_product(slab_shape_count(&node->object->shape),
                                          h5_stored_size(h5_dataset_of(node)));
    return all / rows->from <= slab_scope_lendable(node->file->scope) / CACHE_SHARE / WIDTH;
}

static slab_status load_section(void *context, void **out, slab_error *err)
{
    const section *s = context;
    slab_block *block = slab_block_new(s->shape.rows * s->shape.width);
    if (!block)
        return slab_no_memory(err);
    h5_pattern pattern;
    h5_pattern_start(&pattern, s->shape.width);
    h5_pattern_repeat(&pattern, s->shape.rows, s->shape.stride, s->shape.width);
    return h5_deliver(h5_sieve(s->node, NULL, s->offset, &pattern, block->bytes, err), block, out);
}

/* Where each row takes a system call, a stripe costs little more than its column. In narrower rows
 * it doubles the cost, so the first to ask only leaves a note. */
static bool is_worth_loading(const section *s)
{
    if (s->shape.stride >= SLAB_CALL_BYTES)
        return true;
    slab_scope *scope = s->node->file->scope;
    slab_key key = {.load = load_section, .number = s->offset};
    slab_block *note = slab_cache_peek(scope, &key);
    bool asked_before = note != NULL;
    if (!note && (note = slab_block_new(0)))
        slab_cache_put(scope, &key, note);
    slab_release(note);
    return asked_before;
}

/* Takes `size` bytes from `inset` on, out of each row. */
static slab_status read_section(section *s, size_t inset, size_t size, uint8_t *to,
                                uint64_t to_stride, slab_error *err)
{
    SLAB_TRY(slab_effort_expect(s->shape.rows * NANOSECONDS_PER_ROW, err));
    slab_key key = {
        .load = load_section, .number = s->offset, .name = &s->shape, .name_size = sizeof s->shape};
    const slab_block *block = slab_cache_peek(s->node->file->scope, &key);
    h5_pattern pattern;
    h5_pattern_start(&pattern, size);
    if (!block) {
        SLAB_TRY(slab_effort_wait(err)); /* lest an attempt that is repeated ask twice */
        if (!is_worth_loading(s)) {
            h5_pattern_repeat(&pattern, s->shape.rows, s->shape.stride, to_stride);
            return h5_sieve(s->node, NULL, s->offset + inset, &pattern, to, err);
        }
        SLAB_TRY(slab_cache_get(s->node->file->scope, &key, s, &block, err));
    }
    h5_pattern_repeat(&pattern, s->shape.rows, s->shape.width, to_stride);
    h5_copy(&pattern, block->bytes + inset, to);
    slab_release(block);
    return SLAB_OK;
}

static slab_status read_column(const slab_node *node, uint64_t offset, const h5_pattern *pattern,
                               uint8_t *to, slab_error *err)
{
    const slab_source *source = &node->file->source;
    h5_loop rows = pattern->loops[0];
    size_t size = pattern->size;
    uint64_t span = h5_pattern_span(pattern);
    SLAB_TRY(slab_source_covers(source, offset, span, "raw data", err));
    size_t width = WIDTH / size * size, inset = offset % rows.from % width / size * size;
    uint64_t after = source->size - offset - span; /* where the file ends, the stripe moves back */
    inset = slab_max(inset, width - size - slab_min(after, width - size));

    section s = {node, offset - inset, {.stride = rows.from, .width = width}};
    for (uint64_t done = 0; done < rows.count; done += s.shape.rows) {
        uint64_t row = offset / rows.from + done;
        s.shape.rows = slab_min(SECTION_ROWS - row % SECTION_ROWS, rows.count - done);
        SLAB_TRY(read_section(&s, inset, size, to + done * rows.to, rows.to, err));
        s.offset += s.shape.rows * rows.from;
    }
    return SLAB_OK;
}

slab_status h5_read_unfiltered(const slab_node *node, uint64_t offset, const h5_pattern *pattern,
                               bool passing, uint8_t *to, slab_error *err)
{
    if (!passing && is_column(node, offset, pattern))
        return read_column(node, offset, pattern, to, err);
    return h5_sieve(node, NULL, offset, pattern, to, err);
}
