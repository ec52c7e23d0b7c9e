/* What `slabd pack` is to pack, from a folder or from a list. */
#ifndef SLABD_CLI_RECORDIO_SAMPLES_H
#define SLABD_CLI_RECORDIO_SAMPLES_H

#include "slab/error.h"

#include <stddef.h>

typedef struct cli_sample {
    struct cli_sample *next;
    uint64_t key;
    uint64_t line; /* of the list; 0 without one */
    const char *path;
    uint32_t label_count;
    float labels[];
} cli_sample;

/* All zeros is none. */
typedef struct {
    cli_sample *first, *last;
    uint64_t count;
} cli_samples;

/* Each subfolder is a class, labelled by its place in byte order, and holds files at any depth.
 * Without subfolders, the folder's own files get label 0. Prints each class and its label. The
 * files that `outputs` names (NULL-terminated) are left out. */
slab_status cli_samples_from_folder(const char *folder, const char *const *outputs,
                                    cli_samples *out, slab_error *err);
/* im2rec's list: on each line a key, one or more labels and a path, with tabs between them. Paths
 * start from `folder`, or from the list's own if that is NULL. */
slab_status cli_samples_from_list(const char *list, const char *folder, cli_samples *out,
                                  slab_error *err);

/* A sample with room for its labels, at the end. `folder` may be NULL. NULL without memory. */
cli_sample *cli_samples_add(cli_samples *samples, const char *folder, const char *path,
                            size_t label_count);
void cli_samples_clear(cli_samples *samples);

#endif
