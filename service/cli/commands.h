/* The subcommands. Each takes the arguments from its own name on, and returns the exit status. */
#ifndef SLABD_CLI_COMMANDS_H
#define SLABD_CLI_COMMANDS_H

enum { CLI_SUCCESS, CLI_FAILURE, CLI_USAGE };

int cli_serve(int argc, char **argv);
int cli_get(int argc, char **argv);
int cli_inspect(int argc, char **argv);
int cli_verify(int argc, char **argv);
int cli_pack(int argc, char **argv);
int cli_index(int argc, char **argv);

#endif
