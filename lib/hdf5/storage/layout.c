/* The data layout message, versions 1 to 5 (specification IV.A.2.i). Version 5 has the fields of
 * version 4, and only widens the chunk sizes in the index, which states that width itself. */
#include "hdf5/storage/dataset.h"

enum { PLAIN_EDGES = 0x01, FILTERED_SINGLE_CHUNK = 0x02 };

const char *h5_layout_name(h5_layout_kind kind)
{
    static const char *const names[] = {"compact", "contiguous", "chunked", "virtual", "external"};
    return names[kind];
}

/* The last of the `count` dimensions is the element size, which the datatype gives too. */
static slab_status parse_chunks(slab_cursor *c, unsigned count, unsigned width, slab_arena *arena,
                                h5_layout *out, slab_error *err)
{
    SLAB_TRY(slab_cursor_status(c, "data layout message", err));
    if (count < 2 || count > SLAB_MAX_RANK + 1 || width < 1 || width > 8)
        return slab_corrupt(err, out->origin,
                            "data layout message has %u chunk dimensions of %u bytes each", count,
                            width);
    uint64_t *chunks = slab_arena_alloc(arena, count, sizeof *chunks);
    if (!chunks)
        return slab_no_memory(err);
    for (unsigned i = 0; i < count; i++)
        chunks[i] = slab_cursor_uint(c, width);
    out->rank = count - 1;
    out->chunks = chunks;
    return SLAB_OK;
}

static slab_status parse_compact(slab_cursor *c, unsigned width, slab_arena *arena, h5_layout *out,
                                 slab_error *err)
{
    out->size = slab_cursor_uint(c, width);
    const uint8_t *bytes = slab_cursor_take(c, out->size);
    SLAB_TRY(slab_cursor_status(c, "compact data", err));
    out->compact = slab_arena_copy(arena, bytes, out->size);
    return out->compact ? SLAB_OK : slab_no_memory(err);
}

static slab_status unknown_class(const h5_layout *layout, slab_error *err)
{
    return slab_corrupt(err, layout->origin, "data layout message has the unknown class %u",
                        (unsigned)layout->kind);
}

static slab_status parse_versions_1_and_2(const slab_file *file, slab_cursor *c, slab_arena *arena,
                                          h5_layout *out, slab_error *err)
{
    unsigned count = slab_cursor_uint(c, 1);
    out->kind = slab_cursor_uint(c, 1);
    slab_cursor_take(c, 5);
    if (out->kind > H5_CHUNKED)
        return unknown_class(out, err);
    if (out->kind != H5_COMPACT)
        out->address = h5_address(file, c);
    if (out->kind == H5_CHUNKED)
        return parse_chunks(c, count, 4, arena, out, err);
    slab_cursor_take(c, 4 * count); /* the shape, cut to 32 bits */
    return out->kind == H5_COMPACT ? parse_compact(c, 4, arena, out, err) : SLAB_OK;
}

static slab_status parse_indexed(const slab_file *file, slab_cursor *c, slab_arena *arena,
                                 h5_layout *out, slab_error *err)
{
    /* The parameters of an index are repeated in its header, and read there. */
    static const uint8_t parameter_sizes[] = {
        [H5_INDEX_FIXED_ARRAY] = 1, [H5_INDEX_EXTENSIBLE_ARRAY] = 5, [H5_INDEX_BTREE2] = 6};
    unsigned flags = slab_cursor_uint(c, 1), count = slab_cursor_uint(c, 1);
    SLAB_TRY(parse_chunks(c, count, slab_cursor_uint(c, 1), arena, out, err));
    unsigned index = slab_cursor_uint(c, 1);
    SLAB_TRY(slab_cursor_status(c, "data layout message", err));
    if (flags & ~(PLAIN_EDGES | FILTERED_SINGLE_CHUNK))
        return slab_corrupt(err, out->origin, "data layout message has unknown flags 0x%x", flags);
    if (index == H5_INDEX_BTREE1 || index > H5_INDEX_BTREE2)
        return slab_corrupt(err, out->origin, "data layout message has the unknown chunk index %u",
                            index);
    out->index = index;
    out->plain_edges = flags & PLAIN_EDGES;
    if (index == H5_INDEX_SINGLE && (flags & FILTERED_SINGLE_CHUNK)) {
        out->size = h5_length(file, c);
        out->skipped = slab_cursor_uint(c, 4);
    }
    slab_cursor_take(c, parameter_sizes[index]);
    out->address = h5_address(file, c);
    return SLAB_OK;
}

static slab_status parse_versions_3_to_5(const slab_file *file, slab_cursor *c, unsigned version,
                                         slab_arena *arena, h5_layout *out, slab_error *err)
{
    out->kind = slab_cursor_uint(c, 1);
    if (out->kind == H5_COMPACT)
        return parse_compact(c, 2, arena, out, err);
    if (out->kind == H5_CHUNKED && version > 3)
        return parse_indexed(file, c, arena, out, err);
    if (out->kind == H5_CHUNKED) {
        unsigned count = slab_cursor_uint(c, 1);
        out->address = h5_address(file, c);
        return parse_chunks(c, count, 4, arena, out, err);
    }
    out->address = h5_address(file, c);
    if (out->kind == H5_CONTIGUOUS)
        out->size = h5_length(file, c);
    else if (out->kind == H5_VIRTUAL && version > 3)
        out->heap_index = slab_cursor_uint(c, 4);
    else
        return unknown_class(out, err);
    return SLAB_OK;
}

slab_status h5_layout_parse(const slab_file *file, slab_cursor body, slab_arena *arena,
                            h5_layout *out, slab_error *err)
{
    *out = (h5_layout){.origin = body.origin, .address = H5_UNDEFINED, .size = H5_UNDEFINED};
    unsigned version;
    SLAB_TRY(h5_version(&body, "data layout message", 1, 5, &version, err));
    SLAB_TRY(version < 3 ? parse_versions_1_and_2(file, &body, arena, out, err)
                         : parse_versions_3_to_5(file, &body, version, arena, out, err));
    return slab_cursor_status(&body, "data layout message", err);
}
