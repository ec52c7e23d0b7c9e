#include "catalog/catalog.h"

#include "base/checked.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

slab_options slab_default_options(void)
{
    return (slab_options){
        .cache_bytes = 256 << 20,
        .open_files = 512,
        .limits = {.nodes = 100000,
                   .depth = 16,
                   .row_items = 10000,
                   .bins = 100000,
                   .cells = 64 << 20,
                   .chunk_bytes = 1 << 30},
    };
}

static bool is_remote(int fd)
{
    /* NFS, SMB, CIFS, SMB2, FUSE, Ceph, Lustre, GPFS, BeeGFS, 9P, AFS */
    static const uint32_t kinds[] = {0x6969,     0x517b,     0xff534d42, 0xfe534d42,
                                     0x65735546, 0x00c36400, 0x0bd00bd0, 0x47504653,
                                     0x19830326, 0x01021997, 0x5346414f};
    struct statfs about;
    if (fstatfs(fd, &about) != 0)
        return true;
    for (size_t i = 0; i < SLAB_COUNT_OF(kinds); i++)
        if ((uint32_t)about.f_type == kinds[i])
            return true;
    return false;
}

static slab_status open_root(slab_catalog *catalog, const char *root, slab_error *err)
{
    catalog->root = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (catalog->root < 0 || !realpath(root, catalog->root_path))
        return slab_fail_errno(err, errno, root);
    snprintf(catalog->given_path, PATH_MAX, "%s", *root == '/' ? root : catalog->root_path);
    slab_path_normalise(catalog->root_path);
    slab_path_normalise(catalog->given_path);
    catalog->remote = is_remote(catalog->root);
    return SLAB_OK;
}

static slab_status make_caches(slab_catalog *catalog, slab_error *err)
{
    catalog->cache = slab_cache_new(catalog->options.cache_bytes);
    catalog->file_cache =
        slab_cache_new(slab_max(catalog->options.open_files, 4) * (uint64_t)SLAB_FILE_WEIGHT);
    catalog->files = catalog->file_cache ? slab_scope_new(catalog->file_cache) : NULL;
    return catalog->cache && catalog->files ? SLAB_OK : slab_no_memory(err);
}

slab_status slab_catalog_open(const char *root, const slab_options *options, slab_catalog **out,
                              slab_error *err)
{
    slab_catalog *catalog = calloc(1, sizeof *catalog);
    if (!catalog)
        return slab_no_memory(err);
    catalog->options = options ? *options : slab_default_options();
    catalog->options.follow_symlinks |= catalog->options.unconfined;
    slab_status status = open_root(catalog, root, err);
    if (status == SLAB_OK)
        status = make_caches(catalog, err);
    if (status == SLAB_OK)
        *out = catalog;
    else
        slab_catalog_close(catalog);
    return status;
}

void slab_catalog_close(slab_catalog *catalog)
{
    if (!catalog)
        return;
    slab_scope_free(catalog->files);
    slab_cache_free(catalog->file_cache);
    slab_cache_free(catalog->cache);
    if (catalog->root >= 0)
        close(catalog->root);
    free(catalog);
}

slab_statistics slab_catalog_statistics(slab_catalog *catalog)
{
    slab_statistics counts = {.open_files = catalog->open_files};
    slab_cache_counts(catalog->cache, &counts.cache_hits, &counts.cache_misses,
                      &counts.cache_bytes);
    return counts;
}
