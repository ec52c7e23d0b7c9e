/* /zarr: any group or dataset as a read-only Zarr v3 store.
 *
 * A client reads a 404 for a chunk as "all fill", so that status is kept for chunks that are, and
 * for metadata that does not exist. */
#include "api/routes.h"
#include "api/zarr/netcdf.h"
#include "api/zarr/store.h"

#include <stdlib.h>

/* The start of the name that ends at `end`. */
static char *name_before(char *path, char *end)
{
    char *slash = memrchr(path, '/', (size_t)(end - path));
    return slash ? slash + 1 : path;
}

/* The c of a path that ends like "/c/0/12", or NULL. */
static char *find_chunk_key(char *path)
{
    char *end = path + strlen(path), *name;
    while ((name = name_before(path, end)) > path && name < end &&
           name + strspn(name, "0123456789") == end)
        end = name - 1;
    return name > path && *name == 'c' && name + 1 == end ? name : NULL;
}

static slab_status answer_chunk(const api_request *request, const char *path, const char *indexes,
                                api_reply *reply, slab_error *err)
{
    slab_status status = netcdf_lookup(request->session, path, &reply->node, err);
    if (status == SLAB_OK)
        status = zarr_send_chunk(path, indexes, reply, err);
    return status == SLAB_NOT_FOUND ? err->kind = SLAB_MISSING_SOURCE : status;
}

static slab_status answer_metadata(const api_request *request, const char *path, api_reply *reply,
                                   slab_error *err)
{
    SLAB_TRY(netcdf_lookup(request->session, path, &reply->node, err));
    reply->media_type = "application/json";
    return zarr_write_metadata(path, &reply->node, &reply->body, err);
}

/* Cuts the key off `path`. */
static slab_status answer(const api_request *request, char *path, api_reply *reply, slab_error *err)
{
    char *key = name_before(path, path + strlen(path));
    if (strncmp(key, ".z", 2) == 0)
        return slab_fail(err, SLAB_NOT_FOUND, "this is a Zarr v3 store; its metadata is zarr.json");
    if (strcmp(key, "zarr.json") == 0) {
        *(key > path ? key - 1 : key) = '\0';
        return answer_metadata(request, path, reply, err);
    }
    if (!(key = find_chunk_key(path)))
        return slab_fail(err, SLAB_INVALID,
                         "the keys of a Zarr store are zarr.json and chunks such as c/0/0; give "
                         "this URL to a Zarr client, with any # in a name written as %%23");
    key[-1] = '\0';
    return answer_chunk(request, path, key + 1, reply, err);
}

static slab_status handle(const api_request *request, api_reply *reply, slab_error *err)
{
    char *path = strdup(request->path);
    if (!path)
        return slab_no_memory(err);
    slab_status status = answer(request, path, reply, err);
    free(path);
    return status;
}

const api_route api_zarr_route = {
    .name = "zarr",
    .parameters = (const char *const[]){NULL},
    .handle = handle,
};
