/* The JSON document of a node, written straight into the reply. */
#ifndef SLABD_API_METADATA_H
#define SLABD_API_METADATA_H

#include "api/api.h"

/* As typed; NULL where absent. */
typedef struct {
    const char *limit, *depth, *after;
} api_paging;

typedef struct {
    const api_request *request;
    slab_chain *out;
    slab_error *err;
} api_document;

/* Where a node is, as a list from it back to the request's path. */
typedef struct api_trail {
    const struct api_trail *parent;
    const char *name;      /* at the start: the whole path */
    const slab_node *node; /* NULL until it is opened */
} api_trail;

slab_status api_write_metadata(const api_request *request, const slab_node *node,
                               const api_paging *paging, slab_chain *out, slab_error *err);

/* Shared by metadata.c and children.c. All but the first continue an object that has a member. */
void api_write_href(const api_document *document, const api_trail *trail);
void api_write_identity(const api_document *document, const api_trail *trail, const char *kind,
                        const char *format);
void api_write_shape_and_dtype(slab_chain *out, const slab_object *dataset);
slab_status api_write_children(const api_document *document, const api_trail *group,
                               const api_paging *paging);

#endif
