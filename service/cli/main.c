#include "cli/help.h"
#include "cli/progress.h"

#include <errno.h>
#include <string.h>

static bool is_help_flag(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static bool asks_for_help(char **arguments)
{
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        if (is_help_flag(*arguments))
            return true;
    return false;
}

static int run(int argc, char **argv)
{
    if (argc < 1) {
        cli_print_overview(stderr);
        return CLI_USAGE;
    }
    if (is_help_flag(argv[0]))
        return cli_help(argc, argv);
    if (strcmp(argv[0], "--version") == 0 || strcmp(argv[0], "-V") == 0) {
        puts("slabd " SLAB_VERSION);
        return CLI_SUCCESS;
    }
    const cli_command *command = cli_command_find(argv[0]);
    if (!command)
        return CLI_USAGE;
    if (!asks_for_help(argv))
        return command->run(argc, argv);
    cli_print_command_help(command);
    return CLI_SUCCESS;
}

int main(int argc, char **argv)
{
    setvbuf(stderr, NULL, _IOLBF, 0);
    int status = run(argc - 1, argv + 1);
    if (status == CLI_SUCCESS && (fflush(stdout) != 0 || ferror(stdout)))
        return cli_failure("standard output: %s", strerror(errno));
    return status;
}
