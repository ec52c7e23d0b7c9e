/* A box is gathered in stored form, from whichever layout, and then converted to bin form. Where
 * the two are the same, it is gathered straight into the result. */
#include "hdf5/storage/read.h"

#include "hdf5/storage/chunked.h"
#include "hdf5/storage/external.h"
#include "hdf5/storage/sieve.h"
#include "hdf5/storage/stripes.h"
#include "hdf5/storage/virtual/virtual.h"
#include "slab/effort.h"

enum {
    /* Elements can be far larger as stored than in bin form, so they may be gathered in parts. */
    LEAST_SCRATCH = 8 << 20,
    CONVERSION_STEP = 256 << 10,
    CONVERTED_PER_NANOSECOND = 4,
};

static slab_status gather(const slab_node *node, const slab_box *box,
                          const slab_read_options *options, const h5_target *target,
                          slab_error *err)
{
    const h5_dataset *dataset = h5_dataset_of(node);
    const h5_layout *layout = &dataset->layout;
    size_t size = h5_stored_size(dataset);
    if (layout->kind != H5_COMPACT && layout->kind != H5_EXTERNAL &&
        layout->address == H5_UNDEFINED) {
        h5_fill_box(box, dataset->blank, size, target);
        return SLAB_OK;
    }
    if (layout->kind == H5_CHUNKED)
        return h5_chunked_gather(node, box, options, target, err);
    h5_pattern pattern;
    uint64_t offset = h5_pattern_of_box(box, dataset->object.shape.dims, size, target, &pattern);
    if (layout->kind == H5_CONTIGUOUS)
        return h5_read_unfiltered(node, slab_saturated_sum(layout->address, offset), &pattern,
                                  options->passing, target->bytes, err);
    if (layout->kind == H5_EXTERNAL)
        return h5_sieve(node, h5_read_external, offset, &pattern, target->bytes, err);
    h5_copy(&pattern, layout->compact + offset, target->bytes);
    return SLAB_OK;
}

/* Stored elements on their way to bin form: to `to` if it has a fixed size, or else to `into`. */
typedef struct {
    const slab_node *node;
    const slab_read_options *options;
    const uint8_t *from;
    size_t count;
    uint8_t *to;
    slab_chain *into;
} conversion;

static size_t elements_per_step(const h5_dataset *dataset)
{
    return slab_divide_up(CONVERSION_STEP, h5_stored_size(dataset));
}

static slab_status convert_step(void *context, size_t step, slab_error *)
{
    const conversion *c = context;
    const h5_dataset *dataset = h5_dataset_of(c->node);
    size_t most = elements_per_step(dataset), first = step * most;
    h5_convert_fixed(&dataset->datatype, c->from + first * h5_stored_size(dataset),
                     slab_min(most, c->count - first), c->to + first * dataset->object.type->size);
    return SLAB_OK;
}

static slab_status convert(conversion *c, slab_error *err)
{
    const slab_node *node = c->node;
    const h5_dataset *dataset = h5_dataset_of(node);
    if (c->into)
        return h5_convert(node->session, node->file, &dataset->datatype, c->from, c->count,
                          c->options->most_bytes, c->into, err);
    size_t size = c->count * dataset->object.type->size;
    SLAB_TRY(slab_effort_expect(size / CONVERTED_PER_NANOSECOND, err));
    SLAB_TRY(slab_parallel(node->file->options->pool,
                           slab_divide_up(c->count, elements_per_step(dataset)), convert_step, c,
                           err));
    c->to += size;
    return SLAB_OK;
}

static slab_status convert_part(conversion *c, const slab_box *part, slab_error *err)
{
    size_t size = h5_stored_size(h5_dataset_of(c->node));
    c->count = slab_box_count(part);
    slab_block *scratch = slab_block_new(c->count * size);
    if (!scratch)
        return slab_no_memory(err);
    c->from = scratch->bytes;
    h5_target target;
    h5_target_dense(part, size, scratch->bytes, &target);
    slab_status status = gather(c->node, part, c->options, &target, err);
    if (status == SLAB_OK)
        status = convert(c, err);
    slab_release(scratch);
    return status;
}

slab_status h5_check_allowance(const slab_box *box, const slab_read_options *options, uint64_t size,
                               slab_error *err)
{
    if (options->most_bytes && size > options->most_bytes && slab_box_count(box) > 1)
        return slab_fail(err, SLAB_OVERSIZE, "the values outgrew their allowance");
    return SLAB_OK;
}

static slab_status convert_box(conversion *c, const slab_box *box, slab_error *err)
{
    const slab_object *object = c->node->object;
    uint64_t count = slab_box_count(box), start = c->into ? c->into->length : 0;
    uint64_t scratch = slab_max(LEAST_SCRATCH, 2 * count * object->type->size);
    uint64_t most = slab_divide_up(scratch, object->type->stored.size);
    for (uint64_t done = 0; done < count; done += c->count) {
        slab_box part;
        slab_box_cut(box, done, most, object->chunks, &part);
        if (done)
            SLAB_TRY(slab_session_check(c->node->session, err));
        SLAB_TRY(convert_part(c, &part, err));
        if (c->into)
            SLAB_TRY(h5_check_allowance(box, c->options, c->into->length - start, err));
    }
    return SLAB_OK;
}

slab_status h5_read_fixed(const slab_node *node, const slab_box *box,
                          const slab_read_options *options, const h5_target *target,
                          slab_error *err)
{
    const h5_dataset *dataset = h5_dataset_of(node);
    if (dataset->layout.kind == H5_VIRTUAL)
        return h5_virtual_read_fixed(node, box, options, target, err);
    if (dataset->datatype.plain)
        return gather(node, box, options, target, err);
    size_t size = dataset->object.type->size;
    if (h5_target_is_dense(target, box, size))
        return convert_box(&(conversion){node, options, .to = target->bytes}, box, err);
    slab_block *dense = slab_block_new(slab_box_count(box) * size);
    if (!dense)
        return slab_no_memory(err);
    slab_status status = convert_box(&(conversion){node, options, .to = dense->bytes}, box, err);
    if (status == SLAB_OK)
        h5_scatter(box, size, dense->bytes, target);
    slab_release(dense);
    return status;
}

static slab_status append_fixed(const slab_node *node, const slab_box *box,
                                const slab_read_options *options, slab_chain *into, slab_error *err)
{
    size_t size = node->object->type->size;
    size_t total = slab_saturated_product(slab_box_count(box), size);
    uint8_t *bytes = slab_chain_reserve(into, total);
    if (!bytes)
        return slab_no_memory(err);
    h5_target target;
    h5_target_dense(box, size, bytes, &target);
    SLAB_TRY(h5_read_fixed(node, box, options, &target, err));
    slab_chain_commit(into, total);
    return SLAB_OK;
}

slab_status h5_dataset_read(const slab_node *node, const slab_box *box,
                            const slab_read_options *options, slab_chain *into, slab_error *err)
{
    const h5_dataset *dataset = h5_dataset_of(node);
    if (dataset->layout.kind == H5_VIRTUAL) {
        bool forwarded;
        SLAB_TRY(h5_virtual_forward_read(node, box, options, into, &forwarded, err));
        if (forwarded)
            return SLAB_OK;
        if (!dataset->object.type->size)
            return h5_virtual_read_variable(node, box, options, into, err);
    }
    if (!dataset->object.type->size)
        return convert_box(&(conversion){node, options, .into = into}, box, err);
    if (dataset->datatype.plain && h5_chunked_can_share(dataset, box))
        return h5_chunked_share(node, box, options, into, err);
    return append_fixed(node, box, options, into, err);
}
