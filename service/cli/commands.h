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
int cli_health(int argc, char **argv);
int cli_help(int argc, char **argv);

typedef struct {
    const char *form; /* such as "--list FILE" */
    const char *help;
} cli_flag_help;

typedef struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *operands;
    const char *summary, *details; /* a phrase, and sentences */
    const char *example;
    enum { CLI_NO_OPTIONS, CLI_READING_OPTIONS, CLI_ALL_OPTIONS } options; /* shown in its help */
    const cli_flag_help *flags; /* its own, ending with a NULL form; or NULL */
} cli_command;

/* Ends with a NULL name. */
extern const cli_command cli_commands[];

/* Prints a usage error if there is none. */
const cli_command *cli_command_find(const char *name);

#endif
