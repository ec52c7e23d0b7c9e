/* The path of each object in a file, by address, as references need it. */
#ifndef SLAB_HDF5_PATHS_H
#define SLAB_HDF5_PATHS_H

#include "hdf5/file.h"

typedef struct h5_paths h5_paths;

/* Walks the whole file once, and is then cached. Release it with slab_release. */
slab_status h5_paths_load(slab_session *session, const slab_file *file, const h5_paths **out,
                          slab_error *err);
/* Builds "/a/b" in the arena; NULL if no hard link leads to the object. Of several paths, it is
 * the one that libhdf5 gives. Fails if the object may lie in a group that is damaged. */
slab_status h5_paths_find(const h5_paths *paths, uint64_t address, slab_arena *arena,
                          const char **out, slab_error *err);
/* Fails as the first object did that could not be searched, if there was one. */
slab_status h5_paths_damage(const h5_paths *paths, slab_error *err);
/* The objects that were found, the root first. */
size_t h5_paths_count(const h5_paths *paths);
uint64_t h5_paths_address(const h5_paths *paths, size_t index);

#endif
