#include "cli/local.h"

#include "cli/machine.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

static bool is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

/* The length of the longest start of `path` that is a folder. Changes `path` meanwhile. */
static size_t leading_folders(char *path)
{
    if (is_folder(path))
        return strlen(path);
    size_t length = 0;
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool folder = slash == path || is_folder(path);
        *slash = '/';
        if (!folder)
            break;
        length = (size_t)(slash - path) + 1;
    }
    return length;
}

/* The root is the working folder if the argument lies below it, so that paths in replies are
 * those that `slabd serve` would give there. Otherwise it is the file's own folder. */
static const char *split_argument(const char *argument, char root[PATH_MAX])
{
    while (strncmp(argument, "./", 2) == 0)
        argument += 1 + strspn(argument + 1, "/");
    snprintf(root, PATH_MAX, "%s", argument);
    bool below = *argument != '/' && *argument != '.' && !strstr(argument, "/.");
    size_t length = below ? 0 : leading_folders(root);
    snprintf(root + length, PATH_MAX - length, "%s", length ? "" : ".");
    return argument + length;
}

slab_status cli_local_open(const cli_settings *settings, const char *argument, cli_local *out,
                           slab_error *err)
{
    char root[PATH_MAX];
    *out = (cli_local){.path = split_argument(argument, root)};
    cli_tune_allocator(settings->http.threads);
    if (settings->http.threads > 1)
        SLAB_TRY(slab_pool_new(settings->http.threads, 0, &out->pool, err));
    slab_options options = settings->catalog;
    options.pool = out->pool;
    options.unconfined = true;
    return slab_catalog_open(root, &options, &out->catalog, err);
}

void cli_local_close(cli_local *local)
{
    slab_catalog_close(local->catalog);
    slab_pool_free(local->pool);
    *local = (cli_local){};
}
