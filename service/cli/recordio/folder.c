/* Samples from a folder of class subfolders. */
#include "cli/progress.h"
#include "cli/recordio/samples.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct {
    const char *const *outputs;
    cli_samples *samples;
    unsigned classes; /* met so far */
} folder_walk;

/* Folders come first, so that a file at the top knows whether there are classes. */
static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    int order = ((*b)->fts_info == FTS_D) - ((*a)->fts_info == FTS_D);
    return order ? order : strcmp((*a)->fts_name, (*b)->fts_name);
}

/* What file managers leave behind. */
static bool is_litter(const char *name)
{
    return name[0] == '.' || strcasecmp(name, "Thumbs.db") == 0 ||
           strcasecmp(name, "desktop.ini") == 0 || strcmp(name, "__MACOSX") == 0;
}

static bool is_output(const folder_walk *walk, const struct stat *file)
{
    struct stat output;
    for (const char *const *path = walk->outputs; *path; path++)
        if (stat(*path, &output) == 0 && output.st_ino == file->st_ino &&
            output.st_dev == file->st_dev)
            return true;
    return false;
}

static slab_status visit_file(folder_walk *walk, const FTSENT *entry, slab_error *err)
{
    if (entry->fts_level == 1 && is_output(walk, entry->fts_statp))
        return SLAB_OK;
    if (entry->fts_level == 1 && walk->classes) {
        cli_print(stderr, "slabd: %s is in no class folder, and is left out\n", entry->fts_path);
        return SLAB_OK;
    }
    cli_sample *sample = cli_samples_add(walk->samples, NULL, entry->fts_path, 1);
    if (!sample)
        return slab_no_memory(err);
    sample->labels[0] = walk->classes ? (float)(walk->classes - 1) : 0;
    return SLAB_OK;
}

static slab_status visit(folder_walk *walk, const FTSENT *entry, slab_error *err)
{
    switch (entry->fts_info) {
    case FTS_D:
        if (entry->fts_level == 1)
            cli_print(stdout, "label %u: %s\n", walk->classes++, entry->fts_name);
        return SLAB_OK;
    case FTS_DP:
        return SLAB_OK;
    case FTS_F:
        return entry->fts_level
                   ? visit_file(walk, entry, err)
                   : slab_fail(err, SLAB_INVALID, "%s is not a folder; a list goes after --list",
                               entry->fts_path);
    case FTS_DC:
        return slab_fail_errno(err, ELOOP, entry->fts_path);
    case FTS_SLNONE:
        return slab_fail(err, SLAB_NOT_FOUND, "%s is a link to nothing", entry->fts_path);
    case FTS_DEFAULT:
        return slab_fail(err, SLAB_INVALID, "%s is not a regular file", entry->fts_path);
    default:
        return slab_fail_errno(err, entry->fts_errno, entry->fts_path);
    }
}

slab_status cli_samples_from_folder(const char *folder, const char *const *outputs,
                                    cli_samples *out, slab_error *err)
{
    FTS *tree = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, compare_entries);
    if (!tree)
        return slab_fail_errno(err, errno, folder);
    folder_walk walk = {.outputs = outputs, .samples = out};
    slab_status status = SLAB_OK;
    for (FTSENT *entry; status == SLAB_OK && (entry = fts_read(tree));) {
        if (entry->fts_level && is_litter(entry->fts_name))
            fts_set(tree, entry, FTS_SKIP);
        else
            status = visit(&walk, entry, err);
    }
    if (status == SLAB_OK && errno != 0) /* fts_read clears it at the end of the tree */
        status = slab_fail_errno(err, errno, folder);
    fts_close(tree);
    return status;
}
