/* The shape of a virtual dataset with unlimited mappings. As in libhdf5's default view, an axis
 * reaches to the last element that has a source, and numbered sources end at the first absent. */
#include "hdf5/storage/virtual/source.h"

/* `present` is false, and the status good, if the source is absent or out of bounds. */
static slab_status source_length(const slab_node *node, const h5_mapping *mapping, uint64_t number,
                                 bool *present, uint64_t *length, slab_error *err)
{
    SLAB_TRY(slab_session_check(node->session, err));
    slab_node source;
    slab_status status = h5_source_open(node, mapping, number, &source, err);
    *present = status == SLAB_OK;
    if (!*present)
        return status == SLAB_MISSING_SOURCE || status == SLAB_FORBIDDEN ? SLAB_OK : status;
    const slab_shape *shape = &source.object->shape;
    *length = mapping->source.axis < shape->rank ? shape->dims[mapping->source.axis] : 0;
    slab_node_release(&source);
    return SLAB_OK;
}

/* Gives the mapping's entry in `lengths`, and how many marks of its unlimited axis have a source.
 */
static slab_status measure(const slab_node *node, const h5_mapping *mapping, uint64_t *entry,
                           uint64_t *marks, slab_error *err)
{
    bool present;
    uint64_t length;
    SLAB_TRY(source_length(node, mapping, 0, &present, &length, err));
    if (mapping->kind == H5_GROWING_MAPPING) {
        const h5_side *source = &mapping->source;
        *marks = present ? h5_ruler_below(&source->patches.rulers[source->axis], length) : 0;
        *entry = present ? *marks : H5_UNDEFINED;
        return SLAB_OK;
    }
    for (*entry = 0; present;)
        SLAB_TRY(source_length(node, mapping, ++*entry, &present, &length, err));
    *marks = slab_saturated_product(*entry, mapping->target.stripes.block);
    return SLAB_OK;
}

/* Widens `dims` to hold the mapping, which has that many marks on its unlimited axis. */
static void make_room(const h5_side *target, uint64_t marks, uint64_t *dims)
{
    for (unsigned axis = 0; axis < target->patches.rank; axis++) {
        uint64_t low, high = 0;
        if (!target->unlimited || axis != target->axis)
            h5_patches_bounds(&target->patches, axis, &low, &high);
        else if (marks)
            high = slab_saturated_sum(h5_ruler_index(&target->patches.rulers[axis], marks - 1), 1);
        dims[axis] = slab_max(dims[axis], high);
    }
}

static slab_status follow_sources(const slab_node *node, uint64_t *lengths, slab_shape *shape,
                                  slab_error *err)
{
    const h5_dataset *dataset = h5_dataset_of(node);
    uint64_t dims[SLAB_MAX_RANK] = {};
    bool follows[SLAB_MAX_RANK] = {};
    for (size_t i = 0; i < dataset->mappings->count; i++) {
        const h5_mapping *mapping = &dataset->mappings->items[i];
        uint64_t marks = 0;
        if (mapping->kind != H5_FIXED_MAPPING) {
            SLAB_TRY(measure(node, mapping, &lengths[i], &marks, err));
            follows[mapping->target.axis] = true;
        }
        make_room(&mapping->target, marks, dims);
    }
    bool fits = true;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        shape->dims[axis] = follows[axis] ? dims[axis] : shape->dims[axis];
        fits &= shape->dims[axis] <= slab_min(dataset->object.maxshape[axis], INT64_MAX);
    }
    if (!fits || slab_shape_count(shape) > INT64_MAX)
        return slab_corrupt(err, dataset->layout.origin,
                            "the sources of this virtual dataset exceed its largest shape");
    return SLAB_OK;
}

/* The copy borrows all but its shape and lengths from the cached dataset, which it holds. */
static slab_status make_current(const slab_node *node, void **out, slab_error *err)
{
    const h5_dataset *cached = h5_dataset_of(node);
    h5_dataset *current = slab_shared_new(sizeof *current);
    if (!current)
        return slab_no_memory(err);
    size_t skipped = offsetof(h5_dataset, object.kind); /* the count, which others change */
    memcpy((char *)current + skipped, (const char *)cached + skipped, sizeof *current - skipped);
    slab_arena *arena = slab_shared_arena(current);
    uint64_t *lengths = slab_arena_alloc(arena, cached->mappings->count, sizeof *lengths);
    current->lengths = lengths;
    slab_status status = lengths && slab_arena_hold(arena, cached)
                             ? follow_sources(node, lengths, &current->object.shape, err)
                             : slab_no_memory(err);
    return h5_deliver(status, current, out);
}

slab_status h5_dataset_refresh(slab_session *session, slab_file *file, const slab_object **object,
                               slab_error *err)
{
    const slab_node node = {session, file, *object};
    if (node.object->kind != SLAB_DATASET || !h5_dataset_of(&node)->mappings ||
        !h5_dataset_of(&node)->mappings->unlimited)
        return SLAB_OK;
    *object = NULL;
    slab_status status = h5_sources_enter(&node, err);
    if (status == SLAB_OK) {
        status = make_current(&node, (void **)object, err);
        h5_sources_leave();
    }
    slab_release(node.object);
    return status;
}
