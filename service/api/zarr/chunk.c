/* One chunk: as it is stored where clients have the codecs, and otherwise from the pipeline. */
#include "api/zarr/netcdf.h"
#include "api/zarr/store.h"
#include "slab/parameter.h"

#include <inttypes.h>
#include <stdlib.h>

/* What a stream borrows, so the reply owns it. */
typedef struct {
    slab_query query;
    uint64_t shape[SLAB_MAX_RANK];  /* of every chunk */
    uint64_t inside[SLAB_MAX_RANK]; /* of the part of this one that the dataset covers */
    char select[SLAB_MAX_RANK * sizeof "18446744073709551615:18446744073709551615,"];
} chunk_query;

static slab_status parse_position(const char *indexes, unsigned rank, uint64_t *out,
                                  slab_error *err)
{
    unsigned count = 0;
    while (*indexes && count < rank)
        indexes = slab_read_digits(indexes + 1, &out[count++]);
    if (*indexes || count < rank)
        return slab_fail(err, SLAB_INVALID,
                         "a chunk key has an index for each axis, and this array has %u", rank);
    return SLAB_OK;
}

static bool is_inside(const slab_shape *shape, const zarr_array *array, const uint64_t *position)
{
    for (unsigned axis = 0; axis < shape->rank; axis++)
        if (!shape->dims[axis] || position[axis] > (shape->dims[axis] - 1) / array->chunks[axis])
            return false;
    return true;
}

static slab_status send_fill(api_reply *reply)
{
    api_refuse(reply, 404, "not_found", "this chunk is not stored: all of it is the fill value");
    return SLAB_OK;
}

/* netCDF lets a variable stop short of its unlimited dimension, and reads the rest as fill. */
static slab_status send_beyond(const char *path, const zarr_array *array, const uint64_t *position,
                               api_reply *reply, slab_error *err)
{
    netcdf_survey survey = {};
    netcdf_axes axes;
    slab_status status = netcdf_find_axes(&survey, path, &reply->node, &axes, err);
    slab_release(axes.source);
    netcdf_survey_clear(&survey);
    SLAB_TRY(status);
    if (!is_inside(&axes.shape, array, position))
        return slab_fail(err, SLAB_INVALID,
                         "this chunk is outside the array; zarr.json gives its present shape");
    return send_fill(reply);
}

static chunk_query *new_query(const slab_shape *shape, const zarr_array *array,
                              const uint64_t *position)
{
    chunk_query *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    size_t used = 0;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        uint64_t length = made->shape[axis] = array->chunks[axis];
        uint64_t start = position[axis] * length, left = shape->dims[axis] - start;
        made->inside[axis] = left < length ? left : length;
        used += (size_t)snprintf(made->select + used, sizeof made->select - used,
                                 "%s%" PRIu64 ":%" PRIu64, axis ? "," : "", start,
                                 start + made->inside[axis]);
        if (left < length)
            made->query.pad_to = made->shape;
    }
    made->query.select = shape->rank ? made->select : NULL;
    return made;
}

/* Writes the strings of one block of the chunk. `values` is NULL for padding. */
static void write_strings(const json_t *values, const uint64_t *shape, unsigned rank,
                          const json_t *fill, slab_chain *out)
{
    for (size_t i = 0; rank > 0 && i < shape[0]; i++)
        write_strings(json_array_get(values, i), shape + 1, rank - 1, fill, out);
    if (rank == 0) {
        const json_t *text = values ? values : fill;
        uint32_t size = (uint32_t)json_string_length(text);
        slab_chain_write(out, &size, sizeof size);
        slab_chain_write(out, json_string_value(text), size);
    }
}

/* Empties the chain. NULL without memory. */
static json_t *parse_json(slab_chain *text)
{
    const char *bytes = (const char *)slab_chain_flatten(text);
    json_t *value =
        bytes ? json_loadb(bytes, text->length, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL) : NULL;
    slab_chain_clear(text);
    return value;
}

/* vlen-utf8: a count, then each string behind its size. Going by way of JSON gives unpadded,
 * valid UTF-8 for every kind of stored string. */
static slab_status send_strings(const zarr_array *array, const chunk_query *chunk, api_reply *reply,
                                slab_error *err)
{
    const slab_object *dataset = reply->node.object;
    slab_query query = {.select = chunk->query.select, .format = "json"};
    SLAB_TRY(slab_read(&reply->node, &query, &reply->body, err));
    json_t *values = parse_json(&reply->body);
    zarr_write_fill(dataset, array, &reply->body);
    json_t *fill = parse_json(&reply->body);

    uint32_t count = 1;
    for (unsigned axis = 0; axis < dataset->shape.rank; axis++)
        count *= (uint32_t)chunk->shape[axis];
    slab_chain_write(&reply->body, &count, sizeof count);
    write_strings(values, chunk->shape, dataset->shape.rank, fill, &reply->body);
    slab_status status = values && fill ? SLAB_OK : slab_no_memory(err);
    json_decref(values);
    json_decref(fill);
    return status;
}

static slab_status send_decoded(const zarr_array *array, const uint64_t *position, api_reply *reply,
                                slab_error *err)
{
    const slab_object *dataset = reply->node.object;
    chunk_query *chunk = reply->allocated = new_query(&dataset->shape, array, position);
    if (!chunk)
        return slab_no_memory(err);
    if (array->element == ZARR_STRING)
        return send_strings(array, chunk, reply, err);
    if (!array->pass_through)
        return slab_stream_open(&reply->node, &chunk->query, &reply->stream, err);
    SLAB_TRY(slab_read(&reply->node, &chunk->query, &reply->body, err));
    return zarr_encode(array, dataset->type->size, &reply->body, err);
}

static slab_status send_from_grid(const zarr_array *array, const uint64_t *position,
                                  api_reply *reply, slab_error *err)
{
    slab_extent extent;
    uint32_t skipped;
    SLAB_TRY(slab_node_stored_chunk(&reply->node, position, &extent, &skipped, err));
    if (!extent.file)
        return send_fill(reply);
    slab_status status;
    if (array->pass_through && !skipped && extent.size > array->trailer) {
        extent.size -= array->trailer;
        status = slab_stream_open_extent(reply->node.session, &extent, &reply->stream, err);
    } else {
        status = send_decoded(array, position, reply, err);
    }
    slab_release(extent.file);
    return status;
}

slab_status zarr_send_chunk(const char *path, const char *indexes, api_reply *reply,
                            slab_error *err)
{
    const slab_object *dataset = reply->node.object;
    if (dataset->kind != SLAB_DATASET)
        return slab_fail(err, SLAB_INVALID, "a %s has no chunks", slab_kind_name(dataset->kind));
    zarr_array array;
    uint64_t position[SLAB_MAX_RANK] = {};
    SLAB_TRY(zarr_array_plan(dataset, &array, err));
    SLAB_TRY(parse_position(indexes, dataset->shape.rank, position, err));
    if (!is_inside(&dataset->shape, &array, position))
        return send_beyond(path, &array, position, reply, err);
    reply->media_type = "application/octet-stream";
    return array.stored_grid ? send_from_grid(&array, position, reply, err)
                             : send_decoded(&array, position, reply, err);
}
