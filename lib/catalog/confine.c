/* Confinement to the root.
 *
 * A walk finds the real path of a name and refuses what lies outside. Anything may be swapped
 * after that, so the walk grants nothing: a file is opened one component at a time, following no
 * symlink, and an open one is reused only if the walk met that very inode, unchanged. */
#include "catalog/catalog.h"

#include "slab/effort.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

const char *slab_path_next(const char **path, size_t *length)
{
    for (;;) {
        const char *name = *path + strspn(*path, "/");
        *path = strchrnul(name, '/');
        *length = (size_t)(*path - name);
        if (*length != 1 || *name != '.')
            return *length ? name : NULL;
    }
}

void slab_path_normalise(char *path)
{
    const char *rest = path, *name;
    size_t length, used = 0;
    while ((name = slab_path_next(&rest, &length))) {
        if (length == 2 && memcmp(name, "..", 2) == 0) {
            while (used && path[--used] != '/')
                continue;
        } else {
            path[used++] = '/';
            memmove(path + used, name, length);
            used += length;
        }
    }
    path[used] = '\0';
}

bool slab_name_is_hidden(const slab_catalog *catalog, const char *name)
{
    return *name == '.' && !catalog->options.unconfined;
}

/* What follows `root` in a normal absolute path, or NULL. */
static const char *below(const char *root, const char *path)
{
    size_t length = strlen(root);
    if (strncmp(path, root, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length + (path[length] == '/');
}

bool slab_path_beside(const slab_catalog *catalog, const char *referrer, const char *name,
                      char *out)
{
    char path[3 * PATH_MAX];
    if (strlen(name) >= PATH_MAX)
        return false;
    if (*name == '/')
        snprintf(path, sizeof path, "%s", name);
    else
        snprintf(path, sizeof path, "%s/%s/../%s", catalog->root_path, referrer, name);
    slab_path_normalise(path);
    const char *inside = below(catalog->root_path, path);
    if (!inside)
        inside = below(catalog->given_path, path);
    if (inside || !catalog->options.unconfined)
        return inside && snprintf(out, PATH_MAX, "%s", inside) < PATH_MAX;
    int used = 0; /* up to the top, and down from there */
    for (const char *at = catalog->root_path; *at && used < PATH_MAX; at++)
        used += *at == '/' ? snprintf(out + used, PATH_MAX - used, "../") : 0;
    return used < PATH_MAX && snprintf(out + used, PATH_MAX - used, "%s", path) < PATH_MAX - used;
}

int slab_catalog_stat(const slab_catalog *catalog, int at, const char *path, struct statx *out)
{
    int flags = AT_EMPTY_PATH | (catalog->options.follow_symlinks ? 0 : AT_SYMLINK_NOFOLLOW) |
                (catalog->remote ? AT_STATX_FORCE_SYNC : 0);
    return statx(at, path, flags, STATX_BASIC_STATS, out);
}

static slab_status refuse_outside(slab_error *err)
{
    return slab_fail(err, SLAB_FORBIDDEN,
                     "this is outside the served folder, as is any name that starts with a dot");
}

static slab_status refuse_replaced(slab_error *err)
{
    return slab_fail(err, SLAB_BUSY, "it was replaced while being opened; try again");
}

static slab_status fail_to_reach(slab_error *err)
{
    if (errno == ENOENT)
        return slab_fail(err, SLAB_NOT_FOUND, "no such file or folder");
    return slab_fail_errno(err, errno, "cannot be opened");
}

static slab_status examine(const slab_catalog *catalog, slab_place *place, slab_error *err)
{
    return slab_catalog_stat(catalog, catalog->root, place->path, &place->about) == 0
               ? SLAB_OK
               : fail_to_reach(err);
}

/* One answer for both outside and absent, so that a symlink cannot probe what exists. */
static slab_status resolve_symlink(const slab_catalog *catalog, slab_place *place, slab_error *err)
{
    SLAB_TRY(slab_effort_wait(err));
    char path[2 * PATH_MAX], real[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", catalog->root_path, place->path);
    const char *inside = realpath(path, real) ? below(catalog->root_path, real) : NULL;
    if (!inside || *inside == '.' || strstr(inside, "/."))
        return slab_fail(err, SLAB_FORBIDDEN,
                         "a symlink leads outside the served folder, or nowhere; "
                         "--follow-symlinks trusts such links");
    place->length = strlen(inside);
    memcpy(place->path, inside, place->length + 1);
    SLAB_TRY(examine(catalog, place, err));
    return S_ISLNK(place->about.stx_mode) ? refuse_replaced(err) : SLAB_OK;
}

static slab_status descend(const slab_catalog *catalog, const char *name, size_t length,
                           slab_place *place, slab_error *err)
{
    if (slab_name_is_hidden(catalog, name))
        return refuse_outside(err);
    if (place->length + length + 2 > sizeof place->path)
        return slab_fail(err, SLAB_NOT_FOUND, "the path is too long");
    if (place->length)
        place->path[place->length++] = '/';
    memcpy(place->path + place->length, name, length);
    place->length += length;
    place->path[place->length] = '\0';
    SLAB_TRY(examine(catalog, place, err));
    if (S_ISLNK(place->about.stx_mode))
        SLAB_TRY(resolve_symlink(catalog, place, err));
    if (!S_ISDIR(place->about.stx_mode) && !S_ISREG(place->about.stx_mode))
        return slab_fail(err, SLAB_NOT_FOUND, "this is neither a file nor a folder");
    return SLAB_OK;
}

slab_status slab_place_step(const slab_catalog *catalog, const char *folder, const char *name,
                            slab_place *out, slab_error *err)
{
    out->length = strlen(folder);
    memcpy(out->path, folder, out->length);
    return descend(catalog, name, strlen(name), out, err);
}

slab_status slab_place_walk(const slab_catalog *catalog, const char **path, slab_place *out,
                            slab_error *err)
{
    if (catalog->remote)
        SLAB_TRY(slab_effort_wait(err));
    out->path[0] = '\0';
    out->length = 0;
    size_t length;
    const char *name = slab_path_next(path, &length);
    if (!name)
        return examine(catalog, out, err);
    do
        SLAB_TRY(descend(catalog, name, length, out, err));
    while (S_ISDIR(out->about.stx_mode) && (name = slab_path_next(path, &length)));
    return SLAB_OK;
}

static int open_beneath(const slab_catalog *catalog, const char *path)
{
    /* O_NONBLOCK, in case a FIFO has been swapped in. */
    int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    if (catalog->options.follow_symlinks || !*path)
        return openat(catalog->root, *path ? path : ".", flags);
    int at = catalog->root;
    while (*path && at >= 0) {
        char name[NAME_MAX + 2];
        size_t length;
        const char *start = slab_path_next(&path, &length);
        snprintf(name, sizeof name, "%.*s", (int)length, start);
        int next =
            openat(at, name, O_NOFOLLOW | (*path ? O_PATH | O_DIRECTORY | O_CLOEXEC : flags));
        int failure = errno;
        if (at != catalog->root)
            close(at);
        at = next;
        errno = failure;
    }
    return at;
}

/* By inode, so that no other name for a secret serves it. */
static bool is_secret(const slab_catalog *catalog, const struct statx *about)
{
    for (const char *const *path = catalog->options.hidden; path && *path; path++) {
        struct stat secret;
        if (stat(*path, &secret) == 0 && secret.st_ino == about->stx_ino &&
            secret.st_dev == makedev(about->stx_dev_major, about->stx_dev_minor))
            return true;
    }
    return false;
}

slab_status slab_place_open(const slab_catalog *catalog, slab_place *place, int *fd,
                            slab_error *err)
{
    SLAB_TRY(slab_effort_wait(err));
    unsigned kind = place->about.stx_mode & S_IFMT;
    *fd = open_beneath(catalog, place->path);
    if (*fd < 0)
        return errno == ELOOP || errno == ENOTDIR ? refuse_replaced(err) : fail_to_reach(err);
    slab_status status = SLAB_OK;
    if (slab_catalog_stat(catalog, *fd, "", &place->about) != 0)
        status = fail_to_reach(err);
    else if ((place->about.stx_mode & S_IFMT) != kind)
        status = refuse_replaced(err);
    else if (is_secret(catalog, &place->about))
        status = refuse_outside(err);
    if (status != SLAB_OK) {
        close(*fd);
        *fd = -1;
    }
    return status;
}
