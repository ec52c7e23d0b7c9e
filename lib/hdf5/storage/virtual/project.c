#include "hdf5/storage/virtual/project.h"

#include "hdf5/storage/virtual/source.h"

enum { WORK_PER_CHECK = 256, NO_PARTNER = SLAB_MAX_RANK };

/* The part's selection in the virtual dataset. An unlimited one whose source is absent runs to the
 * end of the shape, as does the first absent block of a numbered mapping. */
static h5_patches target_of(const h5_dataset *dataset, h5_part part, h5_ruler *rulers)
{
    const h5_mapping *mapping = &dataset->mappings->items[part.mapping];
    const h5_side *side = &mapping->target;
    if (mapping->kind == H5_FIXED_MAPPING)
        return side->all ? h5_patches_whole(&dataset->object.shape, rulers) : side->patches;
    h5_ruler ruler = side->patches.rulers[side->axis];
    uint64_t present = dataset->lengths[part.mapping];
    if (mapping->kind == H5_NUMBERED_MAPPING)
        ruler.start += part.number * side->stripes.stride;
    ruler.length = h5_ruler_below(&ruler, dataset->object.shape.dims[side->axis]);
    if (mapping->kind == H5_GROWING_MAPPING)
        ruler.length = slab_min(ruler.length, present);
    else if (part.number < present)
        ruler = (h5_ruler){ruler.start, 1, 1, side->stripes.block, 0, 0};
    return h5_patches_with(&side->patches, side->axis, ruler, rulers);
}

static slab_status add_if_touched(const h5_dataset *dataset, const slab_box *box, h5_part part,
                                  h5_parts *parts, uint64_t *supplied, slab_error *err)
{
    h5_ruler rulers[SLAB_MAX_RANK];
    h5_patches target = target_of(dataset, part, rulers);
    uint64_t count = h5_patches_count_in(&target, box);
    if (!count)
        return SLAB_OK;
    if (!slab_array_reserve(&parts->items, &parts->capacity, parts->count, sizeof part))
        return slab_no_memory(err);
    parts->items[parts->count++] = part;
    *supplied += count;
    return SLAB_OK;
}

/* The number of the block that begins last at or before an index, up to the first absent one. */
static uint64_t block_at(const h5_dataset *dataset, size_t mapping, uint64_t index)
{
    const h5_stripes *stripes = &dataset->mappings->items[mapping].target.stripes;
    uint64_t number = (index - slab_min(index, stripes->start)) / stripes->stride;
    return slab_min(number, dataset->lengths[mapping]);
}

slab_status h5_parts_find(const slab_node *node, const slab_box *box, h5_parts *out,
                          slab_error *err)
{
    const h5_dataset *dataset = h5_dataset_of(node);
    *out = (h5_parts){};
    uint64_t supplied = 0, work = 0;
    size_t first, end;
    h5_mappings_near(dataset->mappings, box, &first, &end);
    for (size_t i = first; i < end; i++) {
        const h5_mapping *mapping = &dataset->mappings->items[i];
        uint64_t number = 0, last = 0;
        if (mapping->kind == H5_NUMBERED_MAPPING) {
            const slab_slice *slice = &box->axes[mapping->target.axis];
            number = block_at(dataset, i, slice->start);
            last = block_at(dataset, i, slice->start + (slice->count - 1) * slice->step);
        }
        for (; number <= last; number++) {
            if (++work % WORK_PER_CHECK == 0)
                SLAB_TRY(slab_session_check(node->session, err));
            SLAB_TRY(add_if_touched(dataset, box, (h5_part){i, number}, out, &supplied, err));
        }
    }
    out->cover =
        (dataset->mappings->disjoint || out->count == 1) && supplied == slab_box_count(box);
    return SLAB_OK;
}

/* The state of one part's projection. */
typedef struct {
    const h5_projection *job;
    const h5_mapping *mapping;
    uint64_t number;
    h5_patches target, source;
    h5_ruler target_rulers[SLAB_MAX_RANK], source_rulers[SLAB_MAX_RANK];
    /* Selections of one shape, axes of length 1 aside, map axis to axis and so box to box. Any
     * others map a run along the last axis at a time. */
    bool paired;
    unsigned partners[SLAB_MAX_RANK]; /* per axis of the target, that of the source */
    const h5_ruler *patch;            /* of the target */
    slab_box wanted;                  /* of the source, whatever its shape */
    h5_transfer transfer;
    uint64_t work;
} projector;

static bool pair_axes(projector *p)
{
    if (p->target.count != 1 || p->source.count != 1 || p->source.elements != p->target.elements)
        return false;
    unsigned partner = 0;
    for (unsigned axis = 0; axis < p->target.rank; axis++) {
        p->partners[axis] = NO_PARTNER;
        if (p->target.rulers[axis].length == 1)
            continue;
        while (partner < p->source.rank && p->source.rulers[partner].length == 1)
            partner++;
        if (partner == p->source.rank ||
            p->source.rulers[partner].length != p->target.rulers[axis].length)
            return false;
        p->partners[axis] = partner++;
    }
    return true;
}

static slab_status lacking(const projector *p, const char *fault, slab_error *err)
{
    return p->job->options->fill_missing ? SLAB_OK
                                         : h5_source_missing(p->mapping, p->number, fault, err);
}

static slab_status transfer(projector *p, size_t offset, slab_error *err)
{
    h5_transfer *t = &p->transfer;
    bool cut = false;
    for (unsigned axis = 0; axis < t->box.rank; axis++) {
        slab_slice *slice = &t->box.axes[axis];
        *slice = p->wanted.axes[axis];
        slice->count = slab_slice_below(slice, t->source->object->shape.dims[axis]);
        cut |= slice->count < p->wanted.axes[axis].count;
    }
    if (cut)
        SLAB_TRY(lacking(p, "is too small to hold these elements", err));
    t->target.bytes = p->job->target->bytes ? p->job->target->bytes + offset : NULL;
    return slab_box_count(&t->box) ? p->job->transfer(p->job->context, t, err) : SLAB_OK;
}

/* Points `wanted` at the run of the source that begins with an ordinal. Gives the run's axis. */
static unsigned aim_at_ordinal(projector *p, uint64_t ordinal, h5_stretch *stretch)
{
    uint64_t marks[SLAB_MAX_RANK];
    const h5_ruler *patch = h5_patches_locate(&p->source, ordinal, marks);
    unsigned last = p->source.rank - 1;
    for (unsigned axis = 0; axis < last; axis++)
        p->wanted.axes[axis] = (slab_slice){h5_ruler_index(&patch[axis], marks[axis]), 1, 1};
    p->wanted.axes[last] = h5_stretch_follow(&patch[last], marks[last], stretch);
    return last;
}

/* Points `wanted` at as much of the stretch as one transfer can take, and shortens it to that. */
static void aim(projector *p, unsigned axis, uint64_t ordinal, h5_stretch *stretch)
{
    unsigned partner = p->paired ? p->partners[axis] : NO_PARTNER;
    if (partner != NO_PARTNER)
        p->wanted.axes[partner] =
            h5_stretch_follow(&p->source.rulers[partner], stretch->mark, stretch);
    else if (!p->paired && axis + 1 == p->target.rank)
        partner = aim_at_ordinal(p, p->patch[axis].origin + ordinal, stretch);
    else
        stretch->count = 1;
    if (partner != NO_PARTNER)
        p->transfer.target.strides[partner] = stretch->item_step * p->job->target->strides[axis];
}

static slab_status project_axis(projector *p, unsigned axis, uint64_t ordinal, size_t offset,
                                slab_error *err)
{
    if (++p->work % WORK_PER_CHECK == 0)
        SLAB_TRY(slab_session_check(p->job->node->session, err));
    if (axis == p->target.rank)
        return transfer(p, offset, err);
    const h5_ruler *ruler = &p->patch[axis];
    h5_stretch stretch = {};
    while (!p->transfer.stop && h5_stretch_next(ruler, &p->job->box->axes[axis], &stretch)) {
        uint64_t reached = ordinal + stretch.mark * ruler->weight;
        aim(p, axis, reached, &stretch);
        SLAB_TRY(project_axis(p, axis + 1, reached,
                              offset + stretch.item * p->job->target->strides[axis], err));
    }
    return SLAB_OK;
}

/* A source that is mapped whole may have more rows than it had then, or fewer. As in libhdf5, its
 * elements are taken in order from the first. */
static h5_patches whole_source(projector *p, const slab_shape *actual)
{
    slab_shape shape = *actual;
    if (shape.rank) {
        shape.dims[0] = 1;
        shape.dims[0] = slab_divide_up(p->target.elements, slab_max(slab_shape_count(&shape), 1));
    }
    return h5_patches_whole(&shape, p->source_rulers);
}

static h5_patches source_of(projector *p, const slab_shape *shape)
{
    const h5_side *side = &p->mapping->source;
    if (!side->unlimited)
        return side->all ? whole_source(p, shape) : side->patches;
    h5_ruler ruler = side->patches.rulers[side->axis];
    ruler.length = p->target.rulers[p->mapping->target.axis].length;
    return h5_patches_with(&side->patches, side->axis, ruler, p->source_rulers);
}

static slab_status project_source(projector *p, const slab_node *source, slab_error *err)
{
    const slab_shape *shape = &source->object->shape;
    p->source = source_of(p, shape);
    if (p->source.rank != shape->rank || shape->null || p->source.elements < p->target.elements)
        return lacking(p, "does not have the shape that is mapped", err);
    slab_read_options options = *p->job->options;
    options.depth++;
    options.passing = false; /* several transfers may need one chunk */
    p->transfer = (h5_transfer){.source = source, .options = &options, .complete = true};
    p->transfer.box.rank = shape->rank;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        uint64_t low, high;
        h5_patches_bounds(&p->source, axis, &low, &high);
        p->wanted.axes[axis] = (slab_slice){low, 1, 1};
        p->transfer.complete &= high <= shape->dims[axis];
    }
    p->paired = pair_axes(p);
    for (size_t i = 0; i < p->target.count && !p->transfer.stop; i++) {
        p->patch = &p->target.rulers[i * p->target.rank];
        SLAB_TRY(project_axis(p, 0, 0, 0, err));
    }
    return SLAB_OK;
}

slab_status h5_project(const h5_projection *projection, h5_part part, slab_error *err)
{
    const slab_node *node = projection->node;
    const h5_dataset *dataset = h5_dataset_of(node);
    SLAB_TRY(h5_source_check_depth(node, projection->options->depth, err));
    SLAB_TRY(slab_session_check(node->session, err));
    projector p; /* too large to zero for each small request */
    p.job = projection;
    p.mapping = &dataset->mappings->items[part.mapping];
    p.number = part.number;
    p.target = target_of(dataset, part, p.target_rulers);
    p.work = 0;
    slab_node source;
    slab_status status = h5_source_open(node, p.mapping, part.number, &source, err);
    if (status != SLAB_OK)
        return status == SLAB_MISSING_SOURCE && projection->options->fill_missing ? SLAB_OK
                                                                                  : status;
    status = project_source(&p, &source, err);
    if (status != SLAB_OK && status != SLAB_MISSING_SOURCE && projection->options->depth == 0)
        slab_error_prefix(err, "in the source file %.120s", source.file->path);
    slab_node_release(&source);
    return status;
}
