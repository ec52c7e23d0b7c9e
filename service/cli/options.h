/* The one table of options, behind flags, environment, config file, --help and the man page. */
#ifndef SLABD_CLI_OPTIONS_H
#define SLABD_CLI_OPTIONS_H

#include "cli/settings.h"

typedef enum {
    CLI_TEXT,   /* const char * */
    CLI_PATH,   /* the same; in a config file, relative to that file */
    CLI_LIST,   /* const char *const *; repeated or comma-separated */
    CLI_SWITCH, /* the rest are unsigned integers of any width */
    CLI_CHOICE,
    CLI_COUNT,
    CLI_SIZE,
    CLI_SECONDS,
} cli_value_kind;

typedef struct {
    const char *name;
    const char *placeholder; /* for CLI_CHOICE, the choices with | between them */
    cli_value_kind kind;
    size_t offset, size; /* of its field in cli_settings */
    const char *help;
    const char *automatic; /* describes a default that depends on the machine */
    uint64_t least, most;
    bool (*tidy)(char *text);
    const char *accepts; /* what `tidy` does */
} cli_option;

typedef struct {
    const char *title;
    bool server_only;
    const cli_option *options; /* end with a NULL name */
} cli_option_group;

/* Ends with a NULL title. */
extern const cli_option_group cli_option_groups[];

/* NULL past the last. */
const cli_option *cli_option_at(size_t index);
/* Dashes and underscores are alike. The error names the nearest option. */
slab_status cli_option_find(const char *name, const cli_option **out, slab_error *err);

cli_settings cli_default_settings(void);

#endif
