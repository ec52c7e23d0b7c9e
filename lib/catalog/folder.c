/* Folders, as a format whose only object lists its entries. */
#include "catalog/catalog.h"

#include "slab/effort.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static slab_status folder_root(slab_session *, slab_file *, const slab_object **out, slab_error *)
{
    static slab_object folder = {.ref = {.count = 1}, .kind = SLAB_DIRECTORY};
    *out = slab_retain(&folder);
    return SLAB_OK;
}

static slab_status add_entries(const slab_node *folder, DIR *entries, const char *only,
                               slab_link_sink *sink, slab_error *err)
{
    const slab_catalog *catalog = slab_session_catalog(folder->session);
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (!entry)
            return errno ? slab_fail_errno(err, errno, "listing the folder") : SLAB_OK;
        const char *name = entry->d_name;
        if (!slab_name_is_hidden(catalog, name) && strcmp(name, ".") != 0 &&
            strcmp(name, "..") != 0 && (!only || strcmp(name, only) == 0))
            SLAB_TRY(slab_link_add(sink, &(slab_link){.name = name}, err));
    }
}

static slab_status folder_links(const slab_node *folder, const char *only, slab_link_sink *sink,
                                slab_error *err)
{
    SLAB_TRY(slab_effort_wait(err));
    int fd = openat(folder->file->source.fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *entries = fd >= 0 ? fdopendir(fd) : NULL;
    if (!entries) {
        slab_status status = slab_fail_errno(err, errno, "listing the folder");
        if (fd >= 0)
            close(fd);
        return status;
    }
    slab_status status = add_entries(folder, entries, only, sink, err);
    closedir(entries);
    return status;
}

const slab_format slab_folder_format = {.root = folder_root, .links = folder_links};

/* What a signature said, cached by the file's version. */
typedef struct {
    slab_ref ref;
    const slab_format *format; /* NULL if it is none of ours */
} verdict;

typedef struct {
    const slab_catalog *catalog;
    slab_place place;
} candidate;

static slab_status load_verdict(void *context, void **out, slab_error *err)
{
    candidate *file = context;
    slab_source source = {};
    SLAB_TRY(slab_place_open(file->catalog, &file->place, &source.fd, err));
    source.size = file->place.about.stx_size;
    const slab_format *format = NULL;
    slab_status status = slab_recognise(&source, &format, err);
    close(source.fd);
    if (slab_is_transient(status))
        return status;
    verdict *made = slab_shared_new(sizeof *made);
    if (!made)
        return slab_no_memory(err);
    made->format = format;
    *out = made;
    return SLAB_OK;
}

slab_status slab_folder_entry(const slab_node *folder, const char *name, const char **format,
                              slab_error *err)
{
    SLAB_TRY(slab_effort_wait(err));
    candidate file;
    file.catalog = slab_session_catalog(folder->session);
    SLAB_TRY(slab_place_step(file.catalog, folder->file->path, name, &file.place, err));
    *format = NULL;
    if (S_ISDIR(file.place.about.stx_mode))
        return SLAB_OK;

    slab_key key = {.load = load_verdict, .number = slab_version_of(&file.place.about)};
    void *found;
    SLAB_TRY(slab_is_settled(&file.place.about)
                 ? slab_cache_get(folder->file->scope, &key, &file, &found, err)
                 : load_verdict(&file, &found, err));
    const slab_format *recognised = ((const verdict *)found)->format;
    slab_release(found);
    if (!recognised)
        return slab_fail(err, SLAB_NOT_FOUND, "not a recognised file");
    *format = recognised->name;
    return SLAB_OK;
}
