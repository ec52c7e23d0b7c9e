/* How a dataset appears as a Zarr array. It follows from the dataset alone, so the request for a
 * chunk arrives at the same answer as the one for the metadata did, on any replica. */
#ifndef SLABD_API_ZARR_ARRAY_H
#define SLABD_API_ZARR_ARRAY_H

#include "slab/tree.h"

typedef enum {
    ZARR_NUMBER,
    ZARR_BOOLEAN,
    ZARR_COMPLEX,
    ZARR_CHARACTER, /* netCDF's char, which xarray joins along the last axis */
    ZARR_STRING,
} zarr_element;

/* Numbered as HDF5 numbers its filters. */
typedef enum {
    ZARR_UNCOMPRESSED = 0,
    ZARR_ZLIB = 1,
    ZARR_BLOSC = 32001,
    ZARR_ZSTD = 32015
} zarr_compressor;

typedef struct {
    zarr_element element;
    const char *type_name;
    const slab_type *number; /* of a number, or of each part of a complex one */
    uint64_t chunks[SLAB_MAX_RANK];
    bool stored_grid;  /* the chunks are those of the file */
    bool pass_through; /* and are sent as stored; only then is any of the rest set */
    bool big_endian, shuffled;
    zarr_compressor compressor;
    const slab_filter *compression; /* the compressor's filter */
    size_t trailer;                 /* bytes at the end of each stored chunk that are not sent */
} zarr_array;

/* SLAB_UNACCEPTABLE if Zarr cannot hold the dataset. */
slab_status zarr_array_plan(const slab_object *dataset, zarr_array *out, slab_error *err);

/* Writes the value of `codecs`. */
void zarr_write_codecs(slab_chain *out, const zarr_array *array, size_t element_size);
/* Applies the codecs to a whole chunk in bin form. */
slab_status zarr_encode(const zarr_array *array, size_t element_size, slab_chain *chunk,
                        slab_error *err);
/* Whether clients can decompress what this filter wrote. */
bool zarr_has_compressor(const slab_filter *filter);

#endif
