/* A user's own FILE[/OBJECT] argument, opened without a server and without confinement. */
#ifndef SLABD_CLI_LOCAL_H
#define SLABD_CLI_LOCAL_H

#include "cli/settings.h"

typedef struct {
    slab_pool *pool;
    slab_catalog *catalog;
    const char *path; /* for slab_lookup; borrowed from the argument */
} cli_local;

/* The argument is relative or absolute, is not percent-decoded, and may name a folder. Close the
 * result, after its sessions, whatever the status. */
slab_status cli_local_open(const cli_settings *settings, const char *argument, cli_local *out,
                           slab_error *err);
void cli_local_close(cli_local *local);

#endif
