#include "cli/commands.h"

#include "cli/progress.h"
#include "slab/parameter.h"

#include <string.h>

#define FLAGS(...) ((const cli_flag_help[]){__VA_ARGS__, {}})

const cli_command cli_commands[] = {
    {.name = "serve",
     .run = cli_serve,
     .operands = "[DIR]",
     .summary = "Serve a folder over HTTP",
     .details = "Serves the HDF5, netCDF-4 and RecordIO files below DIR, and prints its URL. "
                "SIGTERM and SIGINT let replies finish and exit with 0. SIGHUP rereads tokens and "
                "certificates, and reopens the access log.",
     .example = "slabd serve /data --listen 0.0.0.0:8080 --token-file /etc/slabd/tokens",
     .options = CLI_ALL_OPTIONS},
    {.name = "get",
     .run = cli_get,
     .operands = "'FILE[/OBJECT][?QUERY]'",
     .summary = "Write a reply without a server",
     .details = "Writes to standard output what /datasets would answer: metadata without a "
                "query, and data with one.",
     .example = "slabd get 'run7.h5/scan/counts?rows=0:10&format=csv'",
     .options = CLI_READING_OPTIONS},
    {.name = "inspect",
     .run = cli_inspect,
     .operands = "FILE[/OBJECT]",
     .summary = "Show an HDF5 object's structures and B-trees",
     .details = "Shows the messages in an object's header, and the B-trees that they lead to.",
     .example = "slabd inspect run7.h5/scan/counts",
     .options = CLI_READING_OPTIONS,
     .flags = FLAGS({"--json", "Write JSON, not text"},
                    {"--nodes", "With --json, include every node of the B-trees"})},
    {.name = "verify",
     .run = cli_verify,
     .operands = "FILE...",
     .summary = "Read everything and check every checksum",
     .details = "Reads every object, attribute and chunk, names what is damaged, and exits with 1 "
                "if anything is.",
     .example = "slabd verify *.h5",
     .options = CLI_READING_OPTIONS},
    {.name = "pack",
     .run = cli_pack,
     .operands = "OUT.rec [DIR]",
     .summary = "Write a RecordIO file and its index",
     .details = "Packs the files below DIR, or those that a list names, into OUT.rec and OUT.idx.",
     .example = "slabd pack train.rec images",
     .flags = FLAGS({"--list FILE.lst", "A list as MXNet's im2rec writes it. Its paths start from "
                                        "DIR, or else from its own folder"},
                    {"--force", "Replace existing files"})},
    {.name = "index",
     .run = cli_index,
     .operands = "FILE.rec",
     .summary = "Write the index of a RecordIO file",
     .details = "Writes FILE.idx beside FILE.rec.",
     .example = "slabd index train.rec",
     .flags = FLAGS({"--force", "Replace an existing index; the keys become row numbers"})},
    {.name = "health",
     .run = cli_health,
     .operands = "",
     .summary = "Check that a server on this machine answers",
     .details = "Asks for /healthz where serve would listen, given the same options, environment "
                "and config file. Exits with 0 on a 200 within five seconds.",
     .example = "slabd health --listen 127.0.0.1:9000"},
    {.name = "help",
     .run = cli_help,
     .operands = "[COMMAND]",
     .summary = "Explain a command",
     .details = "The same as COMMAND --help.",
     .example = "slabd help --man | man -l -",
     .flags = FLAGS({"--man", "Write the man page"})},
    {},
};

const cli_command *cli_command_find(const char *name)
{
    const char *nearest = cli_commands[0].name;
    for (const cli_command *command = cli_commands; command->name; command++) {
        if (strcmp(name, command->name) == 0)
            return command;
        nearest = slab_nearest(name, (const char *[]){nearest, command->name, NULL});
    }
    cli_usage_error("unknown command '%s'; the nearest is %s, and --help lists all", name, nearest);
    return NULL;
}
