/* A request target, a newline and a Range header, through every route's handler. */
#include "http/http.h"

#include "slab/effort.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_range(const char *header, uint64_t length)
{
    uint64_t first, end;
    if (header && http_parse_range(header, length, &first, &end) && end > length)
        abort();
}

static void answer(slab_catalog *catalog, const char *target)
{
    api_request request;
    api_reply reply = {};
    slab_error err;
    slab_status status = api_request_parse(target, "", &request, &err);
    request.session = slab_session_new(catalog);
    slab_session_set_deadline(request.session, slab_now() + MILLISECONDS(50));
    if (status == SLAB_OK)
        status = api_handle(&request, &reply, &err);
    if (status == SLAB_OK && reply.stream)
        status = slab_stream_next(reply.stream, 4096, &reply.body, &err);
    if (status != SLAB_OK)
        api_fail(&request, &err, &reply);
    api_reply_clear(&reply);
    slab_session_free(request.session);
    api_request_clear(&request);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static slab_catalog *catalog;
    slab_options options = slab_default_options();
    options.cache_bytes = 16 << 20;
    options.limits.cells = 1 << 16;
    slab_error err;
    if (!catalog && slab_catalog_open(FIXTURES "/core", &options, &catalog, &err) != SLAB_OK)
        abort();
    char *text = strndup((const char *)data, size), *range = text;
    answer(catalog, strsep(&range, "\n"));
    check_range(range, size % 4 * 100);
    free(text);
    return 0;
}
