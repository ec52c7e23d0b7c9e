#include "hdf5/storage/fill.h"

enum {
    NEVER_WRITTEN = 1, /* a fill time */
    UNDEFINED_FLAG = 0x10,
    VALUE_FLAG = 0x20,
    LARGEST_DEFAULT = 64 << 10, /* of the zeros that metadata shows where no value was set */
};

typedef struct {
    bool undefined; /* unlike the default, which is zeros */
    unsigned time;
    slab_cursor value; /* empty for the default */
} fill_message;

static void parse_value(slab_cursor *c, fill_message *out)
{
    /* Old libraries wrote a size of -1 for an undefined value. */
    int32_t size = (int32_t)slab_cursor_uint(c, 4);
    out->undefined = size < 0;
    if (size > 0)
        out->value = slab_cursor_child(c, (uint64_t)size);
}

static slab_status parse_new(slab_cursor *c, fill_message *out, slab_error *err)
{
    unsigned version;
    SLAB_TRY(h5_version(c, "fill value message", 1, 3, &version, err));
    if (version < 3) {
        slab_cursor_take(c, 1); /* when space is allocated */
        out->time = slab_cursor_uint(c, 1);
        out->undefined = !slab_cursor_uint(c, 1);
        if (!out->undefined)
            parse_value(c, out);
    } else {
        unsigned flags = slab_cursor_uint(c, 1);
        out->time = flags >> 2 & 3;
        out->undefined = flags & UNDEFINED_FLAG;
        if (flags & VALUE_FLAG)
            parse_value(c, out);
    }
    return SLAB_OK;
}

static slab_status parse(const slab_file *file, const h5_header *header, slab_arena *arena,
                         fill_message *out, slab_error *err)
{
    bool old = !h5_header_find(header, H5_FILL_MESSAGE);
    slab_cursor body;
    SLAB_TRY(h5_header_body(file, header, old ? H5_OLD_FILL_MESSAGE : H5_FILL_MESSAGE, arena, &body,
                            err));
    if (!body.bytes)
        return SLAB_OK;
    if (old)
        parse_value(&body, out);
    else
        SLAB_TRY(parse_new(&body, out, err));
    return slab_cursor_status(&body, "fill value message", err);
}

/* A variable-size value lies in the global heap. If it cannot be read there, only the elements
 * that need it are spoiled. */
static slab_status describe(slab_session *session, slab_file *file, const uint8_t *stored,
                            h5_dataset *dataset, slab_error *err)
{
    if (dataset->datatype.plain) {
        dataset->object.fill = stored;
        return SLAB_OK;
    }
    slab_chain bin = {};
    slab_status status = h5_convert(session, file, &dataset->datatype, stored, 1, 0, &bin, err);
    if (status == SLAB_OK) {
        const uint8_t *bytes = slab_chain_flatten(&bin);
        if (bytes)
            dataset->object.fill = slab_arena_copy(slab_shared_arena(dataset), bytes, bin.length);
        status = dataset->object.fill ? SLAB_OK : slab_no_memory(err);
    }
    slab_chain_clear(&bin);
    return h5_tolerate(status);
}

slab_status h5_fill_load(slab_session *session, slab_file *file, const h5_header *header,
                         h5_dataset *dataset, slab_error *err)
{
    slab_arena *arena = slab_shared_arena(dataset);
    fill_message fill = {};
    SLAB_TRY(parse(file, header, arena, &fill, err));
    size_t size = h5_stored_size(dataset);
    if (fill.value.size && fill.value.size != size)
        return slab_corrupt(err, fill.value.origin,
                            "fill value has %zu bytes, but an element has %zu", fill.value.size,
                            size);
    if (!fill.value.size && (fill.undefined || size > LARGEST_DEFAULT))
        return SLAB_OK;
    const uint8_t *stored = fill.value.size ? slab_arena_copy(arena, fill.value.bytes, size)
                                            : slab_arena_alloc(arena, 1, size);
    if (!stored)
        return slab_no_memory(err);
    /* Where the value is never written, libhdf5 leaves the caller's buffer alone, and h5py's holds
     * zeros. Virtual datasets ignore the fill time. */
    if (fill.value.size && (fill.time != NEVER_WRITTEN || dataset->layout.kind == H5_VIRTUAL))
        dataset->blank = stored;
    return describe(session, file, stored, dataset, err);
}
