/* The table of open files, and telling when one has changed.
 *
 * Timestamps move in ticks, so a file can change twice with the same ones. What was read within a
 * tick of a change serves only the requests that were already there. What was read within two
 * seconds of one, the tick of the coarsest file systems, is read again once they have passed. */
#include "catalog/catalog.h"

#include "base/checked.h"
#include "slab/effort.h"
#include "slab/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <math.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#define TICK_NANOSECONDS 20000000
#define SETTLING_NANOSECONDS 2000000000

enum { BYTES_PER_SAMPLE = 4 << 20, MOST_SAMPLES = 16 };

typedef struct {
    slab_file file;
    slab_catalog *catalog;
    struct statx about;
    uint64_t opened_at;
    bool settled, within_tick; /* when it was opened */
    char path[];
} open_file;

static const open_file *details(const slab_file *file)
{
    return (const open_file *)file;
}

uint64_t slab_version_of(const struct statx *about)
{
    /* Not the device: its number differs between machines that mount one volume. */
    uint64_t identity[] = {about->stx_ino,          about->stx_size,
                           about->stx_mtime.tv_sec, about->stx_mtime.tv_nsec,
                           about->stx_ctime.tv_sec, about->stx_ctime.tv_nsec};
    return slab_hash(identity, sizeof identity, 0);
}

static double nanoseconds_since(struct statx_timestamp then)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return ((double)now.tv_sec - (double)then.tv_sec) * 1e9 + (double)(now.tv_nsec - then.tv_nsec);
}

static bool changed_within(const struct statx *about, double nanoseconds)
{
    return nanoseconds_since(about->stx_ctime) < nanoseconds;
}

bool slab_is_settled(const struct statx *about)
{
    return !changed_within(about, SETTLING_NANOSECONDS);
}

bool slab_file_is_settled(const slab_file *file)
{
    return details(file)->settled;
}

bool slab_file_is_folder(const slab_file *file)
{
    return S_ISDIR(details(file)->about.stx_mode);
}

static bool same_inode(const struct statx *a, const struct statx *b)
{
    return a->stx_ino == b->stx_ino && a->stx_dev_major == b->stx_dev_major &&
           a->stx_dev_minor == b->stx_dev_minor;
}

static bool is_current(const open_file *known, const struct statx *now, uint64_t since)
{
    return same_inode(&known->about, now) && known->file.version == slab_version_of(now) &&
           (known->settled || known->opened_at > since ||
            (!known->within_tick && !slab_is_settled(now)));
}

int slab_file_descriptor(const slab_file *file)
{
    return file->source.fd;
}

bool slab_extent_is_resident(const slab_extent *extent)
{
    if (details(extent->file)->catalog->remote)
        return false;
    uint64_t samples = slab_min(extent->size / BYTES_PER_SAMPLE + 1, MOST_SAMPLES);
    for (uint64_t i = 1; i <= samples; i++) {
        uint64_t at = extent->offset + slab_fraction(i, extent->size - 1, samples);
        slab_presence presence = slab_source_probe(&extent->file->source, at);
        /* File systems that cannot tell, tmpfs and overlays among them, get the benefit. */
        if (presence != SLAB_CACHED)
            return presence == SLAB_UNTOLD;
    }
    return true;
}

bool slab_file_is_quiet(const slab_file *file)
{
    return file->source.growing ||
           fabs(nanoseconds_since(details(file)->about.stx_mtime)) >= SETTLING_NANOSECONDS;
}

bool slab_file_rewritten(const slab_file *file)
{
    const struct statx *then = &details(file)->about;
    struct statx now;
    if (file->source.fd < 0 || !S_ISREG(then->stx_mode))
        return false;
    if (slab_catalog_stat(details(file)->catalog, file->source.fd, "", &now) != 0)
        return true;
    /* Not the change time, which also moves when the file is renamed over or deleted. */
    if (now.stx_size == then->stx_size && now.stx_mtime.tv_sec == then->stx_mtime.tv_sec &&
        now.stx_mtime.tv_nsec == then->stx_mtime.tv_nsec)
        return false;
    return !file->source.growing || now.stx_size < then->stx_size ||
           (file->format->intact && !file->format->intact(file, now.stx_size));
}

bool slab_file_outdated(const slab_file *file)
{
    const slab_catalog *catalog = details(file)->catalog;
    struct statx now;
    return slab_catalog_stat(catalog, catalog->root, file->path, &now) != 0 ||
           !is_current(details(file), &now, UINT64_MAX);
}

static bool is_gone(const void *value)
{
    const open_file *known = value;
    struct statx now;
    return statx(known->catalog->root, known->path, AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO,
                 &now) != 0 ||
           !same_inode(&known->about, &now);
}

void slab_catalog_sweep(slab_catalog *catalog)
{
    slab_scope_prune(catalog->files, is_gone);
}

static void destroy_file(void *value)
{
    open_file *opened = value;
    slab_scope_free(opened->file.scope);
    slab_release(opened->file.state);
    if (opened->file.source.fd >= 0)
        close(opened->file.source.fd);
    opened->catalog->open_files--;
    free(opened);
}

static open_file *new_file(slab_catalog *catalog, const char *path)
{
    size_t path_size = strlen(path) + 1;
    open_file *made = calloc(1, sizeof *made + path_size);
    slab_scope *scope = made ? slab_scope_new(catalog->cache) : NULL;
    if (!scope) {
        free(made);
        return NULL;
    }
    slab_ref_init(&made->file.ref, SLAB_FILE_WEIGHT - PATH_MAX / 4, destroy_file);
    made->file.path = memcpy(made->path, path, path_size);
    made->file.source.fd = -1;
    made->file.serial = ++catalog->next_serial;
    made->file.scope = scope;
    made->file.options = &catalog->options;
    made->catalog = catalog;
    catalog->open_files++;
    return made;
}

slab_status slab_recognise(const slab_source *source, const slab_format **out, slab_error *err)
{
    /* RecordIO first: its signature is at the very start, and a record may be an HDF5 file. */
    static const slab_format *const formats[] = {&slab_recordio_format, &slab_hdf5_format};
    for (size_t i = 0; i < SLAB_COUNT_OF(formats); i++) {
        slab_status status = formats[i]->probe(source, err);
        if (status != SLAB_NOT_FOUND) {
            *out = status == SLAB_OK ? formats[i] : NULL;
            return status;
        }
    }
    return slab_fail(err, SLAB_NOT_FOUND, "this is not an HDF5, netCDF-4 or RecordIO file");
}

static slab_status open_format(open_file *made, const open_file *previous, slab_error *err)
{
    slab_file *file = &made->file;
    if (S_ISDIR(made->about.stx_mode)) {
        file->format = &slab_folder_format;
        return SLAB_OK;
    }
    SLAB_TRY(slab_recognise(&file->source, &file->format, err));
    bool continues = previous && previous->file.format == file->format &&
                     same_inode(&previous->about, &made->about);
    return file->format->open(file, continues ? &previous->file : NULL, err);
}

/* Neither knows RWF_NOWAIT. One is memory, and the other a container's image on a local disk. */
static bool is_prompt(int fd)
{
    struct statfs about;
    return fstatfs(fd, &about) == 0 &&
           (about.f_type == TMPFS_MAGIC || about.f_type == OVERLAYFS_SUPER_MAGIC);
}

static slab_status open_place(open_file *made, slab_place *place, slab_error *err)
{
    made->opened_at = slab_now();
    SLAB_TRY(slab_place_open(made->catalog, place, &made->file.source.fd, err));
    made->about = place->about;
    made->file.source.size = place->about.stx_size;
    made->file.source.prompt = !made->catalog->remote && is_prompt(made->file.source.fd);
    made->file.version = slab_version_of(&place->about);
    made->settled = slab_is_settled(&place->about);
    made->within_tick = made->catalog->remote || place->about.stx_ctime.tv_nsec == 0 ||
                        changed_within(&place->about, TICK_NANOSECONDS);
    return SLAB_OK;
}

static slab_status hand_over(open_file *made, slab_status status, slab_file **out)
{
    if (status == SLAB_OK)
        *out = &made->file;
    else
        slab_release(made);
    return status;
}

slab_status slab_file_at(slab_catalog *catalog, slab_place *place, slab_open_mode mode,
                         uint64_t since, slab_file **out, slab_error *err)
{
    slab_key key = {.number = mode, .name = place->path, .name_size = place->length};
    open_file *known = slab_cache_peek(catalog->files, &key);
    if (known && is_current(known, &place->about, since))
        return hand_over(known, SLAB_OK, out);

    open_file *made = new_file(catalog, place->path);
    slab_status status = made ? open_place(made, place, err) : slab_no_memory(err);
    if (status == SLAB_OK && mode == SLAB_OPEN_RECOGNISED)
        status = open_format(made, known, err);
    if (status == SLAB_OK)
        slab_cache_put(catalog->files, &key, made);
    slab_release(known);
    return hand_over(made, status, out);
}

slab_status slab_file_in_memory(slab_catalog *catalog, const void *bytes, size_t size,
                                slab_file **out, slab_error *err)
{
    open_file *made = new_file(catalog, "(memory)");
    if (!made)
        return slab_no_memory(err);
    made->file.source.memory = bytes;
    made->file.source.size = size;
    return hand_over(made, open_format(made, NULL, err), out);
}

bool slab_path_is_open(slab_catalog *catalog, const char *path)
{
    size_t length;
    for (const char *end = path; !catalog->remote && slab_path_next(&end, &length);) {
        slab_key key = {
            .number = SLAB_OPEN_RECOGNISED, .name = path, .name_size = (size_t)(end - path)};
        open_file *known = slab_cache_peek(catalog->files, &key);
        bool found = known && S_ISREG(known->about.stx_mode);
        slab_release(known);
        if (found)
            return true;
    }
    return false;
}
