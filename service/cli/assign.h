/* Moving an option's value between text and its field in the settings. */
#ifndef SLABD_CLI_ASSIGN_H
#define SLABD_CLI_ASSIGN_H

#include "cli/options.h"

/* Adds to a list, and replaces anything else. The error says what the option accepts. */
slab_status cli_assign(cli_settings *settings, const cli_option *option, const char *text,
                       slab_error *err);
/* Empties the option if it is a list, so that one source's items replace another's. */
void cli_reset_list(cli_settings *settings, const cli_option *option);
/* The value as it could be typed; empty if there is none. */
void cli_show(const cli_settings *settings, const cli_option *option, char *to, size_t room);

#endif
