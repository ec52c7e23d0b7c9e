/* What can be known of a box without reading its elements: whether they can be read, whether any
 * is stored, and where. */
#include "hdf5/storage/chunk.h"
#include "hdf5/storage/external.h"
#include "hdf5/storage/index/index.h"
#include "hdf5/storage/read.h"
#include "hdf5/storage/tiling.h"
#include "hdf5/storage/virtual/virtual.h"

#include <inttypes.h>

enum { LOOKUPS_PER_CHECK = 1024, MOST_VACANCY_LOOKUPS = 1 << 16, SMALL_CHUNK = 256 << 10 };

/* The first allocated chunk that holds an element of the box, if there is one. */
static slab_status first_chunk(const slab_node *node, const slab_box *box, h5_chunk *out,
                               slab_error *err)
{
    *out = (h5_chunk){.address = H5_UNDEFINED};
    if (h5_dataset_of(node)->layout.address == H5_UNDEFINED)
        return SLAB_OK;
    h5_index index = h5_index_open(node);
    h5_tiling tiling;
    h5_tiling_start(&tiling, box, node->object->chunks);
    slab_status status = SLAB_OK;
    for (uint64_t i = 1; status == SLAB_OK && !tiling.done && out->address == H5_UNDEFINED; i++) {
        status = h5_index_find(&index, tiling.position, out, err);
        if (status == SLAB_OK && i % LOOKUPS_PER_CHECK == 0)
            status = slab_session_check(node->session, err);
        h5_tiling_advance(&tiling);
    }
    h5_index_close(&index);
    return status;
}

/* A filter that cannot be undone matters only for chunks that exist and had it applied. */
static slab_status prepare_chunked(const slab_node *node, const slab_box *box, slab_error *err)
{
    const h5_dataset *dataset = h5_dataset_of(node);
    h5_chunk chunk = {};
    if (!dataset->pipeline.count || h5_chunk_check(node, &chunk, err) == SLAB_OK)
        return SLAB_OK;
    SLAB_TRY(first_chunk(node, box, &chunk, err));
    if (chunk.address == H5_UNDEFINED || chunk.skipped == h5_all_filters(dataset))
        return SLAB_OK;
    return h5_chunk_check(node, &chunk, err);
}

/* The bytes of a C-order array from the box's first element to its last. */
static slab_range range_in_array(const h5_dataset *dataset, const slab_box *box)
{
    uint64_t stride = h5_stored_size(dataset);
    slab_range range = {0, stride};
    for (unsigned i = box->rank; i-- > 0; stride *= dataset->object.shape.dims[i]) {
        range.offset += box->axes[i].start * stride;
        range.size += (box->axes[i].count - 1) * box->axes[i].step * stride;
    }
    return range;
}

static slab_status prepare_array(const slab_node *node, const slab_box *box, slab_error *err)
{
    const h5_dataset *dataset = h5_dataset_of(node);
    slab_range range = range_in_array(dataset, box);
    if (dataset->layout.kind == H5_EXTERNAL)
        return h5_read_external(node, range.offset, NULL, range.size, err);
    if (dataset->layout.address == H5_UNDEFINED)
        return SLAB_OK;
    return slab_source_covers(&node->file->source,
                              slab_saturated_sum(dataset->layout.address, range.offset), range.size,
                              "raw data", err);
}

slab_status h5_prepare_box(const slab_node *node, const slab_box *box,
                           const slab_read_options *options, slab_error *err)
{
    const h5_dataset *dataset = h5_dataset_of(node);
    uint64_t size = slab_max(h5_stored_size(dataset), dataset->object.type->size);
    uint64_t limit = node->file->options->limits.chunk_bytes;
    if (size > limit)
        return slab_fail(err, SLAB_LIMIT,
                         "an element has %" PRIu64 " bytes, over the limit of %" PRIu64
                         " for one element",
                         size, limit);
    if (dataset->layout.kind == H5_VIRTUAL)
        return h5_virtual_prepare(node, box, options, err);
    if (dataset->layout.kind == H5_CHUNKED)
        return prepare_chunked(node, box, err);
    return prepare_array(node, box, err);
}

slab_status h5_dataset_prepare(const slab_node *node, const slab_selection *selection,
                               const slab_read_options *options, slab_error *err)
{
    for (size_t i = 0; selection->count && i < selection->row_count; i++) {
        slab_box box;
        slab_selection_box(selection, i, &box);
        if (slab_box_count(&box))
            SLAB_TRY(h5_prepare_box(node, &box, options, err));
    }
    return SLAB_OK;
}

/* A failure is left for the read to report. */
slab_range h5_dataset_place(const slab_node *node, const slab_box *box)
{
    const h5_dataset *dataset = h5_dataset_of(node);
    const h5_layout *layout = &dataset->layout;
    uint64_t size = slab_box_count(box) * h5_stored_size(dataset);
    if (layout->kind == H5_CONTIGUOUS)
        return (slab_range){
            slab_saturated_sum(layout->address, range_in_array(dataset, box).offset), size};
    slab_box corner;
    slab_box_cut(box, 0, 1, NULL, &corner);
    h5_chunk chunk;
    slab_error ignored;
    if (layout->kind != H5_CHUNKED || first_chunk(node, &corner, &chunk, &ignored) != SLAB_OK)
        return (slab_range){};
    bool whole = dataset->pipeline.count || chunk.size <= slab_max(2 * size, SMALL_CHUNK);
    return (slab_range){chunk.address, whole ? chunk.size : 0};
}

/* The block of the chunk grid that a box spans. */
typedef struct {
    unsigned rank, front;
    uint64_t first[SLAB_MAX_RANK], last[SLAB_MAX_RANK];
    uint64_t visits_left;
    bool vacant;
} survey;

static slab_status survey_chunk(void *context, const uint64_t *position, const h5_chunk *,
                                bool *stop, slab_error *)
{
    survey *s = context;
    bool inside = true;
    for (unsigned i = 0; i < s->rank; i++)
        inside &= position[i] >= s->first[i] && position[i] <= s->last[i];
    s->vacant = !inside && --s->visits_left;
    *stop = !s->vacant || position[s->front] > s->last[s->front];
    return SLAB_OK;
}

/* A sparse dataset may have room for billions of chunks, so for a large box this goes through those
 * that are stored. It gives up once that has cost as much as looking up each would have. */
static slab_status chunks_are_vacant(const slab_node *node, const slab_box *box, bool *out,
                                     slab_error *err)
{
    survey s = {box->rank, h5_index_front_axis(h5_dataset_of(node)), .visits_left = 1,
                .vacant = true};
    for (unsigned i = 0; i < box->rank; i++) {
        const slab_slice *axis = &box->axes[i];
        s.first[i] = axis->start / node->object->chunks[i];
        s.last[i] = (axis->start + (axis->count - 1) * axis->step) / node->object->chunks[i];
        s.visits_left *= slab_min(axis->count, s.last[i] - s.first[i] + 1);
    }
    if (s.visits_left > MOST_VACANCY_LOOKUPS) {
        SLAB_TRY(h5_chunks_walk(node, s.first, survey_chunk, &s, err));
        *out = s.vacant;
        return SLAB_OK;
    }
    h5_chunk chunk;
    SLAB_TRY(first_chunk(node, box, &chunk, err));
    *out = chunk.address == H5_UNDEFINED;
    return SLAB_OK;
}

slab_status h5_dataset_vacant(const slab_node *node, const slab_box *box, bool *out,
                              slab_error *err)
{
    const h5_layout *layout = &h5_dataset_of(node)->layout;
    *out = layout->kind == H5_CONTIGUOUS && layout->address == H5_UNDEFINED;
    if (layout->kind == H5_VIRTUAL)
        return h5_virtual_vacant(node, box, out, err);
    return layout->kind == H5_CHUNKED ? chunks_are_vacant(node, box, out, err) : SLAB_OK;
}

static slab_status give_extent(const slab_node *node, uint64_t offset, uint64_t size,
                               slab_extent *out, slab_error *err)
{
    SLAB_TRY(slab_source_covers(&node->file->source, offset, size, "raw data", err));
    *out = (slab_extent){slab_retain(node->file), offset, size};
    return SLAB_OK;
}

/* If the box is one run of the array with these dims that lies at `address`. */
static slab_status extent_of_run(const slab_node *node, const slab_box *box, const uint64_t *dims,
                                 uint64_t address, slab_extent *out, slab_error *err)
{
    uint64_t first, size = node->object->type->size;
    if (address == H5_UNDEFINED || !slab_box_is_run(box, dims, &first))
        return SLAB_OK;
    return give_extent(node, slab_saturated_sum(address, first * size), slab_box_count(box) * size,
                       out, err);
}

static slab_status extent_in_chunk(const slab_node *node, const slab_box *box, slab_extent *out,
                                   slab_error *err)
{
    h5_tiling tiling;
    h5_tiling_start(&tiling, box, node->object->chunks);
    if (slab_box_count(&tiling.inside) < slab_box_count(box))
        return SLAB_OK;
    h5_chunk chunk;
    SLAB_TRY(first_chunk(node, box, &chunk, err));
    return extent_of_run(node, &tiling.inside, node->object->chunks, chunk.address, out, err);
}

slab_status h5_dataset_extent(const slab_node *node, const slab_box *box, slab_extent_form form,
                              const slab_read_options *options, slab_extent *out, slab_error *err)
{
    const h5_dataset *dataset = h5_dataset_of(node);
    const h5_layout *layout = &dataset->layout;
    *out = (slab_extent){};
    if (form != SLAB_AS_BIN || !dataset->datatype.plain)
        return SLAB_OK;
    if (layout->kind == H5_CONTIGUOUS)
        return extent_of_run(node, box, dataset->object.shape.dims, layout->address, out, err);
    if (layout->kind == H5_CHUNKED && !dataset->pipeline.count)
        return extent_in_chunk(node, box, out, err);
    if (layout->kind == H5_VIRTUAL)
        return h5_virtual_extent(node, box, options, out, err);
    return SLAB_OK;
}

slab_status h5_dataset_grain(const slab_node *node, const slab_box *box,
                             const slab_read_options *options, slab_grain *out, slab_error *err)
{
    bool is_virtual = h5_dataset_of(node)->layout.kind == H5_VIRTUAL;
    return is_virtual ? h5_virtual_grain(node, box, options, out, err) : SLAB_OK;
}

slab_status h5_dataset_stored_chunk(const slab_node *node, const uint64_t *position,
                                    slab_extent *out, uint32_t *skipped, slab_error *err)
{
    const slab_object *object = node->object;
    *out = (slab_extent){};
    if (!object->chunks)
        return slab_fail(err, SLAB_INVALID, "the dataset is not chunked");
    if (!h5_position_is_inside(object, position))
        return slab_fail(err, SLAB_INVALID, "the chunk lies outside the dataset");
    h5_index index = h5_index_open(node);
    h5_chunk chunk;
    slab_status status = h5_index_find(&index, position, &chunk, err);
    h5_index_close(&index);
    *skipped = chunk.skipped;
    if (status != SLAB_OK || chunk.address == H5_UNDEFINED)
        return status;
    return give_extent(node, chunk.address, chunk.size, out, err);
}
