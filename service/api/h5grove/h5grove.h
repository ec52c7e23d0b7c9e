/* h5grove's protocol, which H5Web speaks, as a translation onto the tree and its streams. */
#ifndef SLABD_API_H5GROVE_H
#define SLABD_API_H5GROVE_H

#include "api/api.h"

typedef enum { H5GROVE_VALID_LINKS, H5GROVE_NO_LINKS, H5GROVE_ALL_LINKS } h5grove_resolution;

/* What a path names: an object, or else a link that was not followed. All zeros is empty. */
typedef struct {
    slab_node node;
    const slab_link *link;       /* NULL for an object */
    const slab_listing *listing; /* holds `link`, unless the caller does */
} h5grove_entity;

/* A request, with the parameters that every endpoint shares looked up. */
typedef struct {
    const api_request *request;
    const char *path;
    h5grove_resolution resolution;
    slab_node root;
    h5grove_entity entity;
} h5grove_call;

/* Close the call whatever the result. */
slab_status h5grove_call_open(const api_request *request, h5grove_call *out, slab_error *err);
void h5grove_call_close(h5grove_call *call);
/* Fails unless the call names an object of this kind, which the message calls `noun`. */
slab_status h5grove_expect(const h5grove_call *call, slab_kind kind, const char *noun,
                           slab_error *err);

/* A group's links in h5grove's order, which is that of their bytes. */
typedef struct {
    const slab_listing *listing;
    size_t count;
    const slab_link **links;
} h5grove_children;

/* Close them whatever the result. */
slab_status h5grove_children_open(const slab_node *group, h5grove_children *out, slab_error *err);
void h5grove_children_close(h5grove_children *children);

/* With `keyed_members`, as before h5grove 4, a compound's members are an object, not an array. */
void h5grove_write_type(slab_chain *out, const slab_type *type, bool keyed_members);

/* The endpoints. */
slab_status h5grove_meta(const h5grove_call *call, api_reply *reply, slab_error *err);
slab_status h5grove_paths(const h5grove_call *call, api_reply *reply, slab_error *err);
slab_status h5grove_attr(const h5grove_call *call, api_reply *reply, slab_error *err);
slab_status h5grove_data(const h5grove_call *call, api_reply *reply, slab_error *err);
slab_status h5grove_stats(const h5grove_call *call, api_reply *reply, slab_error *err);

#endif
