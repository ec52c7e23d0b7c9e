/* A command's settings: defaults, then the config file, the environment and the flags. */
#ifndef SLABD_CLI_SETTINGS_H
#define SLABD_CLI_SETTINGS_H

#include "http/server.h"

/* An option that belongs to one command, and to its command line only. */
typedef struct {
    const char *name;   /* without the dashes; a single letter is typed with one */
    bool *given;        /* set if it is there; or NULL */
    const char **value; /* NULL if it takes none */
} cli_flag;

typedef struct {
    http_config http;
    slab_options catalog;
    const char *root, *config_file;
    char **operands; /* the arguments that are not options, within argv */
    int operand_count;
    void **owned; /* the text and lists above */
    size_t owned_count;
} cli_settings;

/* `argv` starts at the command's name, and is reordered. `flags` ends with a NULL name, or is
 * NULL. Returns CLI_SUCCESS, or prints what is wrong and returns the exit status. Clear the
 * settings whatever the result. --help never gets here. */
int cli_settings_read(int argc, char **argv, const cli_flag *flags, cli_settings *out);
void cli_settings_clear(cli_settings *settings);

#endif
