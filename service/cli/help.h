/* --help and the man page, from the tables of commands and options. */
#ifndef SLABD_CLI_HELP_H
#define SLABD_CLI_HELP_H

#include "cli/commands.h"

#include <stdio.h>

void cli_print_overview(FILE *to);
void cli_print_command_help(const cli_command *command);

#endif
