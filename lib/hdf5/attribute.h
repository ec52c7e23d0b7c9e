/* Attributes (specification IV.A.2.m). */
#ifndef SLAB_HDF5_ATTRIBUTE_H
#define SLAB_HDF5_ATTRIBUTE_H

#include "hdf5/dataspace.h"
#include "hdf5/header.h"
#include "hdf5/value/datatype.h"

/* An attribute message, cut into its parts. It borrows from the message. */
typedef struct {
    const char *name;
    h5_message datatype, dataspace;
    slab_cursor data;
} h5_attribute_parts;

/* An attribute whose elements are still as the file stores them. */
typedef struct {
    h5_datatype datatype;
    slab_shape shape;
    uint64_t count;
    slab_cursor data; /* exactly `count` elements */
} h5_attribute;

/* `out->name` is set if the name could be read, whatever else fails. */
slab_status h5_attribute_split(slab_cursor body, h5_attribute_parts *out, slab_error *err);
/* The type goes into the arena; the data stays borrowed. */
slab_status h5_attribute_parse(const slab_file *file, const h5_attribute_parts *parts,
                               slab_arena *arena, h5_attribute *out, slab_error *err);
/* Copies the attribute of that name into the arena. Its `count` is 0 if there is none. */
slab_status h5_attribute_find(slab_session *session, const slab_file *file, const h5_header *header,
                              const char *name, slab_arena *arena, h5_attribute *out,
                              slab_error *err);

/* All of an object's attributes in bin form. One that cannot be read carries its error. */
slab_status h5_attributes_read(slab_session *session, slab_file *file, const h5_header *header,
                               const slab_attributes **out, slab_error *err);

#endif
