/* The netCDF view of an HDF5 file, which is the one xarray expects: variables over named
 * dimensions, without the datasets and attributes that only record those. */
#ifndef SLABD_API_ZARR_NETCDF_H
#define SLABD_API_ZARR_NETCDF_H

#include "slab/tree.h"

#include <jansson.h>

/* As slab_lookup, where the last name is netCDF's. */
slab_status netcdf_lookup(slab_session *session, const char *path, slab_node *out, slab_error *err);
/* A group's child. Leaves `out` empty for a placeholder, and for a link that cannot be followed. */
slab_status netcdf_follow(const slab_node *group, const slab_link *link, slab_node *out,
                          slab_error *err);
/* The name of the variable that a link of this name holds. Borrowed from it. */
const char *netcdf_name(const char *link_name);
bool netcdf_is_bookkeeping(const slab_attributes *attributes, const char *name);

/* What one request has learnt about the lengths of dimensions. Starts as all zeros. */
typedef struct {
    json_t *groups; /* from a group's identity, to each dimension's greatest length in it */
    uint64_t visited;
} netcdf_survey;

typedef struct {
    slab_shape shape;                 /* an unlimited axis is as long as its longest variable */
    const slab_dimensions *source;    /* holds the names */
    const char *names[SLAB_MAX_RANK]; /* NULL where the axis has none */
    bool clashes[SLAB_MAX_RANK];      /* a longer axis has the same name */
} netcdf_axes;

/* Of the dataset at `path`. Release `out->source` whatever the result. */
slab_status netcdf_find_axes(netcdf_survey *survey, const char *path, const slab_node *dataset,
                             netcdf_axes *out, slab_error *err);
void netcdf_survey_clear(netcdf_survey *survey);

#endif
