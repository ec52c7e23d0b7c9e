/* The two kinds of key in a Zarr v3 store. `path` is the node's, from the root of the tree. */
#ifndef SLABD_API_ZARR_STORE_H
#define SLABD_API_ZARR_STORE_H

#include "api/api.h"
#include "api/zarr/array.h"

/* zarr.json; a group's describes everything below it. */
slab_status zarr_write_metadata(const char *path, const slab_node *node, slab_chain *out,
                                slab_error *err);
/* The `attributes` member. `array` is NULL for a group. */
slab_status zarr_write_attributes(const slab_node *node, const zarr_array *array, slab_chain *out,
                                  slab_error *err);
/* The value of `fill_value`. */
void zarr_write_fill(const slab_object *dataset, const zarr_array *array, slab_chain *out);

/* Answers with a chunk of `reply->node`, or with 404 if it is all fill. `indexes` is what follows
 * the c of the key, such as "/0/12". */
slab_status zarr_send_chunk(const char *path, const char *indexes, api_reply *reply,
                            slab_error *err);

#endif
