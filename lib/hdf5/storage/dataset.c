/* From the messages of an object header to a dataset, checked against each other. */
#include "hdf5/storage/dataset.h"

#include "hdf5/dataspace.h"
#include "hdf5/storage/external.h"
#include "hdf5/storage/fill.h"
#include "hdf5/storage/index/index.h"
#include "hdf5/storage/virtual/mapping.h"

#include <inttypes.h>

typedef struct {
    slab_file *file;
    const h5_header *header;
    h5_dataset *dataset;
    slab_arena *arena;
} loader;

static slab_status required_body(const loader *l, h5_message_type type, slab_cursor *out,
                                 slab_error *err)
{
    SLAB_TRY(h5_header_body(l->file, l->header, type, l->arena, out, err));
    if (!out->bytes)
        return slab_corrupt(err, l->header->address, "object header of a dataset has no %s message",
                            h5_message_name(type));
    return SLAB_OK;
}

static slab_status load_elements(const loader *l, slab_error *err)
{
    slab_object *object = &l->dataset->object;
    slab_cursor body;
    SLAB_TRY(required_body(l, H5_DATATYPE_MESSAGE, &body, err));
    SLAB_TRY(h5_datatype_parse(&body, h5_superblock_of(l->file)->offset_size, l->arena,
                               &l->dataset->datatype, err));
    object->type = l->dataset->datatype.type;

    h5_dataspace space;
    SLAB_TRY(required_body(l, H5_DATASPACE_MESSAGE, &body, err));
    SLAB_TRY(h5_dataspace_parse(l->file, body, &space, err));
    object->shape = space.shape;
    object->maxshape =
        slab_arena_copy(l->arena, space.maxshape, space.shape.rank * sizeof space.maxshape[0]);
    return object->maxshape ? SLAB_OK : slab_no_memory(err);
}

static slab_status load_pipeline(const loader *l, slab_error *err)
{
    h5_dataset *dataset = l->dataset;
    slab_cursor body;
    SLAB_TRY(h5_header_body(l->file, l->header, H5_PIPELINE_MESSAGE, l->arena, &body, err));
    if (body.bytes)
        SLAB_TRY(h5_pipeline_parse(&body, l->arena, &dataset->pipeline, err));
    dataset->object.filter_count = dataset->pipeline.count;
    dataset->object.filters = dataset->pipeline.filters;
    return SLAB_OK;
}

static slab_status load_chunked(const loader *l, slab_error *err)
{
    h5_dataset *dataset = l->dataset;
    const h5_layout *layout = &dataset->layout;
    if (layout->rank != dataset->object.shape.rank)
        return slab_corrupt(err, layout->origin,
                            "data layout message has chunks of rank %u for a dataset of rank %u",
                            layout->rank, dataset->object.shape.rank);
    uint64_t bytes = h5_stored_size(dataset);
    for (unsigned i = 0; i < layout->rank; i++)
        bytes = slab_saturated_product(bytes, layout->chunks[i]);
    if (bytes == 0 || bytes > INT64_MAX)
        return slab_corrupt(err, layout->origin, "data layout message has chunks of %s",
                            bytes ? "2^63 bytes or more" : "no size");
    dataset->chunk_bytes = bytes;
    dataset->object.chunks = layout->chunks;
    return h5_index_check(dataset, err);
}

/* Compact, contiguous and external data are all one array in C order. */
static slab_status load_array(const loader *l, slab_error *err)
{
    h5_dataset *dataset = l->dataset;
    h5_layout *layout = &dataset->layout;
    slab_cursor body;
    SLAB_TRY(h5_header_body(l->file, l->header, H5_EXTERNAL_FILES_MESSAGE, l->arena, &body, err));
    if (body.bytes && layout->kind == H5_CONTIGUOUS) {
        layout->kind = H5_EXTERNAL;
        SLAB_TRY(h5_raw_files_parse(l->file, body, l->arena, &dataset->raw_files, err));
        layout->size = h5_raw_files_size(dataset->raw_files);
    } else if (layout->kind == H5_CONTIGUOUS && layout->address == H5_UNDEFINED) {
        return SLAB_OK;
    }
    uint64_t needed =
        slab_saturated_product(slab_shape_count(&dataset->object.shape), h5_stored_size(dataset));
    if (needed > slab_min(layout->size, INT64_MAX))
        return slab_corrupt(
            err, layout->origin,
            "data layout message provides too little for %" PRIu64 " bytes of elements", needed);
    return SLAB_OK;
}

static slab_status load_storage(const loader *l, slab_error *err)
{
    h5_dataset *dataset = l->dataset;
    slab_cursor body;
    SLAB_TRY(required_body(l, H5_LAYOUT_MESSAGE, &body, err));
    SLAB_TRY(h5_layout_parse(l->file, body, l->arena, &dataset->layout, err));
    if (dataset->layout.kind == H5_CHUNKED)
        SLAB_TRY(load_chunked(l, err));
    else if (dataset->layout.kind == H5_VIRTUAL)
        SLAB_TRY(h5_mappings_load(l->file, dataset, err));
    else
        SLAB_TRY(load_array(l, err));
    dataset->object.layout = h5_layout_name(dataset->layout.kind);
    return SLAB_OK;
}

static slab_status load(slab_session *session, const loader *l, slab_error *err)
{
    SLAB_TRY(load_elements(l, err));
    SLAB_TRY(load_pipeline(l, err));
    SLAB_TRY(load_storage(l, err));
    return h5_fill_load(session, l->file, l->header, l->dataset, err);
}

slab_status h5_dataset_load(slab_session *session, slab_file *file, const h5_header *header,
                            const slab_object **out, slab_error *err)
{
    h5_dataset *dataset = slab_shared_new(sizeof *dataset);
    if (!dataset)
        return slab_no_memory(err);
    dataset->object.kind = SLAB_DATASET;
    dataset->object.id = header->address;
    loader l = {file, header, dataset, slab_shared_arena(dataset)};
    return h5_deliver(load(session, &l, err), dataset, (void **)out);
}
