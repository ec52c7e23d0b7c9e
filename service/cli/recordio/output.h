/* A file that appears under its name only once it is complete. Until then it has a name that
 * starts with a dot, which is never served, and which an interrupt removes. */
#ifndef SLABD_CLI_RECORDIO_OUTPUT_H
#define SLABD_CLI_RECORDIO_OUTPUT_H

#include "slab/error.h"

#include <limits.h>
#include <stdio.h>

/* Starts as all zeros. At most two are open at once. */
typedef struct {
    char path[PATH_MAX], temporary[PATH_MAX];
    FILE *stream;
    bool replace;
} cli_output;

/* Refuses a path that exists, unless `replace`. Discard the output whatever the result. */
slab_status cli_output_open(const char *path, bool replace, cli_output *out, slab_error *err);
/* The same for the index of a RecordIO file. */
slab_status cli_output_open_index(const char *records, bool replace, cli_output *out,
                                  slab_error *err);
slab_status cli_output_index_line(cli_output *index, uint64_t key, uint64_t offset,
                                  slab_error *err);
/* Closes the stream, and reports any write that failed. */
slab_status cli_output_finish(cli_output *output, slab_error *err);
/* Gives a finished file its name. */
slab_status cli_output_publish(cli_output *output, slab_error *err);
/* Removes the file unless it was published. */
void cli_output_discard(cli_output *output);

#endif
