/* Specification IV.A.2.l, "The Data Storage - Filter Pipeline Message". */
#include "hdf5/filter/pipeline.h"

#include "hdf5/file.h"
#include "hdf5/filter/codec.h"
#include "slab/effort.h"

#define WHAT "filter pipeline message"
#define MOST_FILTERS 32        /* a chunk's mask has no more bits */
#define FIRST_NAMED_FILTER 256 /* version 2 stores no name for a lower id */
#define UNBOUNDED UINT32_MAX

typedef struct {
    uint32_t id;
    const char *name;
    h5_undo_fn *undo;
    uint32_t growth; /* the most that its format can decode one byte to */
    uint32_t cost;   /* nanoseconds per kilobyte decoded */
} codec;

static const codec codecs[] = {
    {1, "deflate", h5_undo_deflate, 1032, 1500},
    {2, "shuffle", h5_undo_shuffle, 1, 100},
    {3, "fletcher32", h5_undo_fletcher32, 1, 50},
    {4, "szip", h5_undo_szip, UNBOUNDED, 6000},
    {5, "nbit", h5_undo_nbit, UNBOUNDED, 2000},
    {6, "scaleoffset", h5_undo_scale_offset, UNBOUNDED, 1500},
    {307, "bzip2", h5_undo_bzip2, UNBOUNDED, 50000},
    {32000, "lzf", h5_undo_lzf, 88, 1500},
    {32001, "blosc", h5_undo_blosc, UNBOUNDED, 700},
    {32004, "lz4", h5_undo_lz4, 255, 400},
    {32008, "bitshuffle", h5_undo_bitshuffle, UNBOUNDED, 500},
    {32015, "zstd", h5_undo_zstd, UNBOUNDED, 1000},
};

static const codec *find_codec(uint32_t id)
{
    for (size_t i = 0; i < SLAB_COUNT_OF(codecs); i++)
        if (codecs[i].id == id)
            return &codecs[i];
    return NULL;
}

static const char *filter_name(slab_arena *arena, uint32_t id, const uint8_t *stored, size_t size)
{
    if (size && *stored)
        return slab_arena_copy(arena, stored, size);
    const codec *known = find_codec(id);
    return known ? known->name : "unknown";
}

static slab_status parse_filter(slab_cursor *c, unsigned version, slab_arena *arena,
                                slab_filter *out, slab_error *err)
{
    out->id = (uint32_t)slab_cursor_uint(c, 2);
    size_t name_size = version == 1 || out->id >= FIRST_NAMED_FILTER ? slab_cursor_uint(c, 2) : 0;
    slab_cursor_take(c, 2); /* whether a writer may skip it, which each chunk's mask repeats */
    out->parameter_count = slab_cursor_uint(c, 2);
    const uint8_t *name = slab_cursor_take(c, name_size);
    const uint8_t *parameters = slab_cursor_take(c, 4 * out->parameter_count);
    if (version == 1 && out->parameter_count % 2)
        slab_cursor_take(c, 4);
    SLAB_TRY(slab_cursor_status(c, WHAT, err));

    out->name = filter_name(arena, out->id, name, name_size);
    out->parameters = slab_arena_copy(arena, parameters, 4 * out->parameter_count);
    return out->name && out->parameters ? SLAB_OK : slab_no_memory(err);
}

slab_status h5_pipeline_parse(slab_cursor *message, slab_arena *arena, h5_pipeline *out,
                              slab_error *err)
{
    uint64_t offset = slab_cursor_offset(message);
    unsigned version;
    SLAB_TRY(h5_version(message, WHAT, 1, 2, &version, err));
    size_t count = slab_cursor_uint(message, 1);
    slab_cursor_take(message, version == 1 ? 6 : 0);
    SLAB_TRY(slab_cursor_status(message, WHAT, err));
    if (count > MOST_FILTERS)
        return slab_corrupt(err, offset, WHAT " has %zu filters", count);

    slab_filter *filters = slab_arena_alloc(arena, count, sizeof *filters);
    if (!filters)
        return slab_no_memory(err);
    for (size_t i = 0; i < count; i++)
        SLAB_TRY(parse_filter(message, version, arena, &filters[i], err));
    *out = (h5_pipeline){.count = count, .filters = filters};
    return SLAB_OK;
}

static bool was_applied(uint32_t skipped, size_t index)
{
    return !(skipped >> index & 1);
}

slab_status h5_pipeline_check(const h5_pipeline *pipeline, uint32_t skipped, slab_error *err)
{
    for (size_t i = 0; i < pipeline->count; i++) {
        const slab_filter *filter = &pipeline->filters[i];
        if (was_applied(skipped, i) && !find_codec(filter->id))
            return slab_fail(err, SLAB_UNSUPPORTED,
                             "filter %u (%.100s) is not supported; rewrite the dataset with "
                             "another, for example by h5repack -f GZIP=4",
                             filter->id, filter->name);
    }
    return SLAB_OK;
}

uint64_t h5_pipeline_cost(const h5_pipeline *pipeline, uint32_t skipped, uint64_t plain_size)
{
    uint64_t per_kilobyte = 0;
    for (size_t i = 0; i < pipeline->count; i++) {
        const codec *known = find_codec(pipeline->filters[i].id);
        if (known && was_applied(skipped, i))
            per_kilobyte += known->cost;
    }
    return slab_saturated_product(per_kilobyte, slab_divide_up(plain_size, 1000));
}

slab_status h5_filter_output(h5_filter_job *job, uint64_t size, slab_error *err)
{
    if (size > job->most)
        return h5_filter_fault(job, H5_OVERLONG, err);
    job->output = slab_block_new(size);
    return job->output ? SLAB_OK : slab_no_memory(err);
}

/* The most bytes that the writer can have given to filter `index`. A compressor before it may have
 * made the data longer, but none doubles it. */
static uint64_t size_before(const h5_pipeline *pipeline, uint32_t skipped, size_t index,
                            uint64_t plain_size)
{
    uint64_t size = plain_size;
    for (size_t i = 0; i < index; i++) {
        if (!was_applied(skipped, i))
            continue;
        const codec *earlier = find_codec(pipeline->filters[i].id);
        if (earlier->growth > 1)
            return slab_saturated_sum(slab_saturated_product(plain_size, 2), 4096);
        if (earlier->undo == h5_undo_fletcher32)
            size = slab_saturated_sum(size, sizeof(uint32_t));
    }
    return size;
}

static slab_status undo_filter(const slab_filter *filter, uint64_t offset, uint64_t most,
                               slab_block **block, slab_error *err)
{
    const codec *known = find_codec(filter->id);
    h5_filter_job job = {
        .filter = filter,
        .name = known->name,
        .offset = offset,
        .input = slab_cursor_over((*block)->bytes, (*block)->size, offset),
        .most = slab_min(most, slab_saturated_product((*block)->size, known->growth)),
    };
    slab_status status =
        job.input.size ? known->undo(&job, err) : h5_filter_fault(&job, "data is empty", err);
    (*block)->size = job.input.size;
    if (job.output) {
        slab_release(*block);
        *block = job.output;
    }
    return status;
}

slab_status h5_pipeline_undo(const h5_pipeline *pipeline, uint32_t skipped, uint64_t offset,
                             uint64_t plain_size, slab_block **block, slab_error *err)
{
    SLAB_TRY(h5_pipeline_check(pipeline, skipped, err));
    SLAB_TRY(slab_effort_expect(h5_pipeline_cost(pipeline, skipped, plain_size), err));
    for (size_t i = pipeline->count; i-- > 0;)
        if (was_applied(skipped, i))
            SLAB_TRY(undo_filter(&pipeline->filters[i], offset,
                                 size_before(pipeline, skipped, i, plain_size), block, err));
    if ((*block)->size != plain_size)
        return slab_corrupt(err, offset, "chunk decodes to %zu bytes instead of %llu",
                            (*block)->size, (unsigned long long)plain_size);
    return SLAB_OK;
}
