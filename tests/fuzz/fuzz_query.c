/* Queries on fixtures. The first byte picks a dataset, and the rest is name=value&name=value. */
#include "base/checked.h"
#include "slab/stream.h"

#include <stdlib.h>

enum { LONGEST_QUERY = 300, MOST_PIECES = 4, PIECE_BYTES = 8 << 10 };

static const char *const datasets[] = {
    "dashboards.h5/trades", "dashboards.h5/ramp",    "dashboards.h5/image",
    "dashboards.h5/words",  "dashboards.h5/complex", "dashboards.h5/half",
    "dashboards.h5/scalar", "dashboards.h5/null",    "dashboards.h5/empty",
    "dashboards.h5/ragged", "dashboards.h5/sparse",  "dashboards.h5/virtual",
    "ocean.nc/sst",         "ocean.nc/level",        "ocean.nc/salt",
};

#define PARAMETER(name) {#name, offsetof(slab_query, name)}

static const struct {
    const char *name;
    size_t offset;
} parameters[] = {
    PARAMETER(rows),    PARAMETER(key),    PARAMETER(select),   PARAMETER(part),  PARAMETER(fields),
    PARAMETER(missing), PARAMETER(join),   PARAMETER(format),   PARAMETER(dtype), PARAMETER(decode),
    PARAMETER(int64),   PARAMETER(escape), PARAMETER(colormap), PARAMETER(range), PARAMETER(scale),
    PARAMETER(flip),    PARAMETER(reduce), PARAMETER(bins),     PARAMETER(to),    PARAMETER(every),
};

static slab_query parse(char *text)
{
    slab_query query = {};
    size_t tests = 0;
    for (char *value; (value = strsep(&text, "&"));) {
        const char *name = strsep(&value, "=");
        query.h5grove |= strcmp(name, "h5grove") == 0;
        query.flatten |= strcmp(name, "flatten") == 0;
        if (value && strcmp(name, "where") == 0 && tests < SLAB_MAX_TESTS)
            query.where[tests++] = value;
        for (size_t i = 0; i < SLAB_COUNT_OF(parameters); i++)
            if (strcmp(name, parameters[i].name) == 0)
                *(const char **)((char *)&query + parameters[i].offset) = value;
    }
    return query;
}

static slab_catalog *open_catalog(void)
{
    slab_options options = slab_default_options();
    options.cache_bytes = 4 << 20;
    options.limits.cells = 20000;
    options.limits.bins = 2000;
    slab_catalog *catalog;
    slab_error err;
    if (slab_catalog_open(FIXTURES "/transform", &options, &catalog, &err) != SLAB_OK)
        abort();
    return catalog;
}

/* Reads the start of the reply. One that ends must have the length that it announced. */
static slab_status drain(slab_stream *stream, slab_error *err)
{
    uint64_t length = 0, announced = slab_stream_about(stream)->length;
    for (int i = 0; i < MOST_PIECES && !slab_stream_done(stream); i++) {
        slab_chain piece = {};
        slab_status status = slab_stream_next(stream, PIECE_BYTES, &piece, err);
        length += piece.length;
        slab_chain_clear(&piece);
        SLAB_TRY(status);
    }
    if (slab_stream_done(stream) && announced != SLAB_UNKNOWN_LENGTH && announced != length)
        abort();
    return SLAB_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static slab_catalog *catalog;
    if (!catalog)
        catalog = open_catalog();
    if (size < 1 || size > LONGEST_QUERY)
        return 0;
    char text[LONGEST_QUERY] = "";
    memcpy(text, bytes + 1, size - 1);
    slab_query query = parse(text);

    slab_session *session = slab_session_new(catalog);
    slab_node node;
    slab_error err;
    if (!session ||
        slab_lookup(session, datasets[bytes[0] % SLAB_COUNT_OF(datasets)], &node, &err) != SLAB_OK)
        abort();
    slab_stream *stream = NULL;
    slab_status status = slab_stream_open(&node, &query, &stream, &err);
    if (status == SLAB_OK)
        status = drain(stream, &err);
    /* The files are sound, so only the request can be at fault. */
    if (status != SLAB_OK && status != SLAB_INVALID && status != SLAB_LIMIT &&
        status != SLAB_UNACCEPTABLE)
        abort();
    slab_stream_close(stream);
    slab_node_release(&node);
    slab_session_free(session);
    return 0;
}
