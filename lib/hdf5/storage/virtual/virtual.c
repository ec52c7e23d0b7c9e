#include "hdf5/storage/virtual/virtual.h"

#include "hdf5/storage/read.h"
#include "hdf5/storage/virtual/project.h"
#include "hdf5/storage/virtual/source.h"
#include "hdf5/value/recast.h"

#include <stdlib.h>

enum { RECAST_BYTES = 4 << 20 };

static const h5_target nowhere;

typedef struct {
    const h5_projection *projection;
    const h5_parts *parts;
} job;

static slab_status project_step(void *context, size_t index, slab_error *err)
{
    const job *j = context;
    return h5_project(j->projection, j->parts->items[index], err);
}

/* In order, on this thread. */
static slab_status project_box(const h5_projection *projection, slab_error *err)
{
    h5_parts parts;
    slab_status status = h5_parts_find(projection->node, projection->box, &parts, err);
    if (status == SLAB_OK)
        status = slab_parallel(NULL, parts.count, project_step, &(job){projection, &parts}, err);
    free(parts.items);
    return status;
}

static bool is_alike(const h5_projection *projection, const h5_transfer *t)
{
    return h5_types_alike(t->source->object->type, projection->node->object->type);
}

static slab_status check_types(const h5_projection *projection, const h5_transfer *t,
                               slab_error *err)
{
    const slab_type *from = t->source->object->type, *to = projection->node->object->type;
    if (is_alike(projection, t))
        return SLAB_OK;
    if (!from->size || !to->size)
        return slab_fail(err, SLAB_UNSUPPORTED,
                         "a virtual dataset and its source differ in a type of variable size");
    return h5_recast_check(from, to, err);
}

/* A source that holds its own elements has nothing more to open or lack for its later boxes. */
static slab_status prepare_transfer(void *context, h5_transfer *t, slab_error *err)
{
    h5_layout_kind kind = h5_dataset_of(t->source)->layout.kind;
    t->stop = t->complete && kind != H5_VIRTUAL && kind != H5_EXTERNAL;
    SLAB_TRY(check_types(context, t, err));
    return h5_prepare_box(t->source, &t->box, t->options, err);
}

slab_status h5_virtual_prepare(const slab_node *node, const slab_box *box,
                               const slab_read_options *options, slab_error *err)
{
    h5_projection projection = {node, box, options, &nowhere, prepare_transfer, &projection};
    SLAB_TRY(h5_sources_enter(node, err));
    slab_status status = project_box(&projection, err);
    h5_sources_leave();
    return status;
}

slab_status h5_virtual_vacant(const slab_node *node, const slab_box *box, bool *out,
                              slab_error *err)
{
    h5_parts parts;
    slab_status status = h5_parts_find(node, box, &parts, err);
    *out = parts.count == 0;
    free(parts.items);
    return status;
}

typedef struct {
    unsigned rank;
    slab_grain *out;
} grain_wanted;

static slab_status grain_transfer(void *context, h5_transfer *t, slab_error *err)
{
    const grain_wanted *wanted = context;
    slab_grain source;
    t->stop = true;
    SLAB_TRY(slab_grain_of(t->source, &t->box, t->options, &source, err));
    wanted->out->chunked = source.chunked;
    wanted->out->filtered = source.filtered;
    for (unsigned back = 1; source.chunked && back <= wanted->rank; back++)
        wanted->out->chunks[wanted->rank - back] =
            back <= t->box.rank ? source.chunks[t->box.rank - back] : 1;
    return SLAB_OK;
}

slab_status h5_virtual_grain(const slab_node *node, const slab_box *box,
                             const slab_read_options *options, slab_grain *out, slab_error *err)
{
    grain_wanted wanted = {box->rank, out};
    h5_projection projection = {node, box, options, &nowhere, grain_transfer, &wanted};
    h5_parts parts;
    slab_status status = h5_parts_find(node, box, &parts, err);
    if (status == SLAB_OK && parts.count)
        status = h5_project(&projection, parts.items[0], err);
    free(parts.items);
    return status;
}

/* Asks a source for an extent, or else to append to a chain. */
typedef struct {
    h5_projection projection;
    slab_extent *extent;
    slab_chain *into;
    bool done;
} forwarding;

static slab_status forward_transfer(void *context, h5_transfer *t, slab_error *err)
{
    forwarding *f = context;
    t->stop = true;
    f->done =
        slab_box_count(&t->box) == slab_box_count(f->projection.box) && is_alike(&f->projection, t);
    if (!f->done)
        return SLAB_OK;
    return f->extent
               ? h5_dataset_extent(t->source, &t->box, SLAB_AS_BIN, t->options, f->extent, err)
               : h5_dataset_read(t->source, &t->box, t->options, f->into, err);
}

static slab_status forward(const slab_node *node, const slab_box *box,
                           const slab_read_options *options, forwarding *f, slab_error *err)
{
    f->projection = (h5_projection){node, box, options, &nowhere, forward_transfer, f};
    h5_parts parts;
    slab_status status = h5_parts_find(node, box, &parts, err);
    if (status == SLAB_OK && parts.count == 1 && parts.cover)
        status = h5_project(&f->projection, parts.items[0], err);
    free(parts.items);
    return status;
}

slab_status h5_virtual_extent(const slab_node *node, const slab_box *box,
                              const slab_read_options *options, slab_extent *out, slab_error *err)
{
    return forward(node, box, options, &(forwarding){.extent = out}, err);
}

slab_status h5_virtual_forward_read(const slab_node *node, const slab_box *box,
                                    const slab_read_options *options, slab_chain *into,
                                    bool *forwarded, slab_error *err)
{
    forwarding f = {.into = into};
    slab_status status = forward(node, box, options, &f, err);
    *forwarded = f.done;
    return status;
}

static slab_status recast_part(const slab_type *to, const h5_transfer *t, const slab_box *part,
                               slab_error *err)
{
    const slab_type *from = t->source->object->type;
    uint64_t count = slab_box_count(part);
    slab_block *scratch = slab_block_new(count * (from->size + to->size));
    if (!scratch)
        return slab_no_memory(err);
    h5_target dense, place = t->target;
    h5_target_dense(part, from->size, scratch->bytes, &dense);
    for (unsigned i = 0; i < part->rank; i++)
        place.bytes +=
            (part->axes[i].start - t->box.axes[i].start) / part->axes[i].step * place.strides[i];
    slab_status status = h5_read_fixed(t->source, part, t->options, &dense, err);
    if (status == SLAB_OK) {
        uint8_t *recast = scratch->bytes + count * from->size;
        h5_recast(from, scratch->bytes, count, to, recast);
        h5_scatter(part, to->size, recast, &place);
    }
    slab_release(scratch);
    return status;
}

/* In parts, since the source's elements may be far larger than those that were asked for. */
static slab_status recast_transfer(const slab_type *to, const h5_transfer *t, slab_error *err)
{
    const slab_object *source = t->source->object;
    uint64_t most = slab_divide_up(RECAST_BYTES, source->type->size);
    slab_box part;
    for (uint64_t done = 0; done < slab_box_count(&t->box); done += slab_box_count(&part)) {
        SLAB_TRY(slab_session_check(t->source->session, err));
        slab_box_cut(&t->box, done, most, source->chunks, &part);
        SLAB_TRY(recast_part(to, t, &part, err));
    }
    return SLAB_OK;
}

static slab_status fixed_transfer(void *context, h5_transfer *t, slab_error *err)
{
    const h5_projection *projection = context;
    if (is_alike(projection, t))
        return h5_read_fixed(t->source, &t->box, t->options, &t->target, err);
    SLAB_TRY(check_types(projection, t, err));
    return recast_transfer(projection->node->object->type, t, err);
}

slab_status h5_virtual_read_fixed(const slab_node *node, const slab_box *box,
                                  const slab_read_options *options, const h5_target *target,
                                  slab_error *err)
{
    h5_projection projection = {node, box, options, target, fixed_transfer, &projection};
    slab_pool *pool = h5_dataset_of(node)->mappings->disjoint ? node->file->options->pool : NULL;
    h5_parts parts;
    slab_status status = h5_parts_find(node, box, &parts, err);
    if (status == SLAB_OK && (!parts.cover || options->fill_missing))
        h5_fill_box(box, node->object->fill, node->object->type->size, target);
    if (status == SLAB_OK)
        status = slab_parallel(pool, parts.count, project_step, &(job){&projection, &parts}, err);
    free(parts.items);
    return status;
}

/* Values of variable size cannot be put in place, so pointers to them are. NULL is the fill. */
typedef struct {
    h5_projection projection;
    slab_arena values;
} collection;

static slab_status keep_values(collection *c, const h5_transfer *t, slab_chain *read,
                               slab_error *err)
{
    size_t count = slab_box_count(&t->box);
    const uint8_t *bytes = slab_chain_flatten(read);
    const uint8_t *value = bytes ? slab_arena_copy(&c->values, bytes, read->length) : NULL;
    const uint8_t **pointers = value ? reallocarray(NULL, count, sizeof *pointers) : NULL;
    if (!pointers)
        return slab_no_memory(err);
    for (size_t i = 0; i < count; value += slab_value_size(t->source->object->type, value))
        pointers[i++] = value;
    h5_scatter(&t->box, sizeof *pointers, (const uint8_t *)pointers, &t->target);
    free(pointers);
    return h5_check_allowance(c->projection.box, c->projection.options, c->values.total, err);
}

static slab_status variable_transfer(void *context, h5_transfer *t, slab_error *err)
{
    collection *c = context;
    SLAB_TRY(check_types(&c->projection, t, err));
    slab_chain read = {};
    slab_status status = h5_dataset_read(t->source, &t->box, t->options, &read, err);
    if (status == SLAB_OK)
        status = keep_values(c, t, &read, err);
    slab_chain_clear(&read);
    return status;
}

static slab_status append_values(const h5_projection *projection, const uint8_t *const *pointers,
                                 slab_chain *into, slab_error *err)
{
    const slab_object *object = projection->node->object;
    uint64_t count = slab_box_count(projection->box), start = into->length;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *value = pointers[i] ? pointers[i] : object->fill;
        if (!value)
            return slab_fail(err, SLAB_MISSING_SOURCE,
                             "some of these elements have no source, and the virtual dataset has "
                             "no fill value that can be read");
        slab_chain_write(into, value, slab_value_size(object->type, value));
        SLAB_TRY(
            h5_check_allowance(projection->box, projection->options, into->length - start, err));
    }
    return slab_chain_status(into, err);
}

slab_status h5_virtual_read_variable(const slab_node *node, const slab_box *box,
                                     const slab_read_options *options, slab_chain *into,
                                     slab_error *err)
{
    const uint8_t **pointers = calloc(slab_box_count(box), sizeof *pointers);
    if (!pointers)
        return slab_no_memory(err);
    h5_target target;
    h5_target_dense(box, sizeof *pointers, (uint8_t *)pointers, &target);
    collection c = {.projection = {node, box, options, &target, variable_transfer, &c}};
    slab_status status = project_box(&c.projection, err);
    if (status == SLAB_OK)
        status = append_values(&c.projection, pointers, into, err);
    slab_arena_clear(&c.values);
    free(pointers);
    return status;
}
