/* What the parts of the catalog share. */
#ifndef SLAB_CATALOG_CATALOG_H
#define SLAB_CATALOG_CATALOG_H

#include "model/format.h"

#include <limits.h>
#include <sys/stat.h>

/* What an open file weighs in its cache: so much that the cache in effect counts them. */
enum { SLAB_FILE_WEIGHT = 1 << 20 };

struct slab_catalog {
    slab_options options;
    int root;
    char root_path[PATH_MAX];  /* real and absolute, with no slash at the end: "" for / */
    char given_path[PATH_MAX]; /* the same, with its symlinks as the operator typed them */
    bool remote;               /* on a network file system: slow to ask, and on another clock */
    slab_cache *cache, *file_cache;
    slab_scope *files; /* open files by path, in file_cache */
    _Atomic uint64_t next_serial, open_files;
};

/* Something that exists inside the root. */
typedef struct {
    char path[PATH_MAX]; /* relative to the root, free of symlinks unless they are trusted */
    size_t length;
    struct statx about;
} slab_place;

typedef enum { SLAB_OPEN_PLAIN, SLAB_OPEN_RECOGNISED } slab_open_mode;

/* confine.c */

/* Walks `*path` through folders, up to its end or to a file, and leaves the rest in it. */
slab_status slab_place_walk(const slab_catalog *catalog, const char **path, slab_place *out,
                            slab_error *err);
/* Walks to one entry of a folder that has been walked to. */
slab_status slab_place_step(const slab_catalog *catalog, const char *folder, const char *name,
                            slab_place *out, slab_error *err);
/* Opens it for reading, so that no symlink swapped in meanwhile leads elsewhere, and refreshes
 * `about`. */
slab_status slab_place_open(const slab_catalog *catalog, slab_place *place, int *fd,
                            slab_error *err);
/* The path, from the root, of a name relative to the folder of `referrer` or absolute. `out` has
 * PATH_MAX bytes. False if it lies outside. */
bool slab_path_beside(const slab_catalog *catalog, const char *referrer, const char *name,
                      char *out);
/* Removes empty, `.` and `..` components from an absolute path. The top becomes "". */
void slab_path_normalise(char *path);
/* The next component that is not empty or `.`, which `*path` then lies after. NULL at the end. */
const char *slab_path_next(const char **path, size_t *length);
bool slab_name_is_hidden(const slab_catalog *catalog, const char *name);
int slab_catalog_stat(const slab_catalog *catalog, int at, const char *path, struct statx *out);

/* file.c */

/* The current version of the file or folder, from the table of open files if it is there. What was
 * opened after `since` is recent enough, however shortly before that it changed. */
slab_status slab_file_at(slab_catalog *catalog, slab_place *place, slab_open_mode mode,
                         uint64_t since, slab_file **out, slab_error *err);
slab_status slab_file_in_memory(slab_catalog *catalog, const void *bytes, size_t size,
                                slab_file **out, slab_error *err);
/* Whether the path leads into an open file, so that the kernel can walk it from memory. */
bool slab_path_is_open(slab_catalog *catalog, const char *path);
/* Finds the format of a regular file by its signature. */
slab_status slab_recognise(const slab_source *source, const slab_format **out, slab_error *err);
uint64_t slab_version_of(const struct statx *about);
/* Whether it last changed so long ago that any further change must alter its version. */
bool slab_is_settled(const struct statx *about);
bool slab_file_is_settled(const slab_file *file);
bool slab_file_is_folder(const slab_file *file);

/* session.c */

slab_catalog *slab_session_catalog(const slab_session *session);
/* Walks `*path` as slab_place_walk does, and opens what it finds at the version that the session
 * first saw. Present or not, it enters the digest. */
slab_status slab_session_open(slab_session *session, const char **path, slab_open_mode mode,
                              slab_file **out, slab_error *err);

/* listing.c */

slab_status slab_node_find_bytes(const slab_node *group, const char *name, size_t length,
                                 const slab_listing **out, slab_error *err);

/* folder.c */

extern const slab_format slab_folder_format;

#endif
