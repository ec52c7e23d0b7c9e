/* External raw storage: contiguous data that is spread over plain files (specification IV.A.2.h).
 */
#ifndef SLAB_HDF5_STORAGE_EXTERNAL_H
#define SLAB_HDF5_STORAGE_EXTERNAL_H

#include "hdf5/storage/dataset.h"

typedef struct {
    const char *name;
    uint64_t offset;     /* in that file */
    uint64_t start, end; /* in the dataset's bytes */
} h5_raw_segment;

typedef struct h5_raw_files {
    size_t count;
    h5_raw_segment segments[];
} h5_raw_files;

slab_status h5_raw_files_parse(const slab_file *file, slab_cursor body, slab_arena *arena,
                               const h5_raw_files **out, slab_error *err);
/* How many bytes the files are said to hold together. */
uint64_t h5_raw_files_size(const h5_raw_files *files);

/* An h5_read_fn. With a NULL `to` it only opens the files. What lies past the end of a file reads
 * as zeros, as the format demands. */
slab_status h5_read_external(const slab_node *node, uint64_t offset, uint8_t *to, size_t size,
                             slab_error *err);

#endif
