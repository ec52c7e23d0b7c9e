#include "cli/settings.h"

#include "cli/assign.h"
#include "cli/commands.h"
#include "cli/config_file.h"
#include "cli/progress.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_NAME = 64 };

/* A flag from the table, held back until the config file and the environment have had their say. */
typedef struct {
    const cli_option *option;
    const char *value;
} assignment;

typedef struct {
    char **rest; /* the arguments still to read; ends with NULL */
    const cli_flag *flags;
    assignment *assignments;
    size_t count;
} command_line;

/* The value after an equals sign, or else the next argument. */
static slab_status take_value(command_line *line, const char *attached, const char **out,
                              slab_error *err)
{
    if (!attached && (!*line->rest || strncmp(*line->rest, "--", 2) == 0))
        return slab_fail(err, SLAB_INVALID, "needs a value");
    *out = attached ? attached : *line->rest++;
    return SLAB_OK;
}

static slab_status read_own_flag(command_line *line, const cli_flag *flag, const char *attached,
                                 slab_error *err)
{
    if (flag->given)
        *flag->given = true;
    if (flag->value)
        return take_value(line, attached, flag->value, err);
    return attached ? slab_fail(err, SLAB_INVALID, "takes no value") : SLAB_OK;
}

static slab_status read_flag(command_line *line, const char *argument, slab_error *err)
{
    char name[LONGEST_NAME];
    argument += argument[1] == '-' ? 2 : 1;
    size_t length = strcspn(argument, "=");
    snprintf(name, sizeof name, "%.*s", (int)length, argument);
    const char *attached = argument[length] ? argument + length + 1 : NULL;
    for (const cli_flag *flag = line->flags; flag && flag->name; flag++)
        if (strcmp(name, flag->name) == 0)
            return read_own_flag(line, flag, attached, err);

    assignment *next = &line->assignments[line->count++];
    SLAB_TRY(cli_option_find(name, &next->option, err));
    if (!attached && next->option->kind == CLI_SWITCH)
        attached = "true";
    return take_value(line, attached, &next->value, err);
}

static slab_status read_arguments(command_line *line, cli_settings *settings, slab_error *err)
{
    settings->operands = line->rest;
    for (bool only_operands = false; *line->rest;) {
        char *argument = *line->rest++;
        if (only_operands || argument[0] != '-' || !argument[1])
            settings->operands[settings->operand_count++] = argument;
        else if (strcmp(argument, "--") == 0)
            only_operands = true;
        else if (read_flag(line, argument, err) != SLAB_OK)
            return slab_error_prefix(err, "%.*s", (int)strcspn(argument, "="), argument);
    }
    return SLAB_OK;
}

/* An empty variable counts as unset. Unknown ones are not errors: Kubernetes sets SLABD_PORT and
 * others for a service named slabd. */
static slab_status apply_variable(cli_settings *settings, const cli_option *option, slab_error *err)
{
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, "SLABD_%s", option->name);
    for (char *at = name; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
    const char *value = getenv(name);
    if (!value || !*value)
        return SLAB_OK;
    cli_reset_list(settings, option);
    if (cli_assign(settings, option, value, err) != SLAB_OK)
        return slab_error_prefix(err, "%s", name);
    return SLAB_OK;
}

static slab_status apply_environment_and_flags(cli_settings *settings, const command_line *line,
                                               slab_error *err)
{
    for (size_t i = 0; cli_option_at(i); i++)
        SLAB_TRY(apply_variable(settings, cli_option_at(i), err));
    const assignment *end = line->assignments + line->count;
    for (const assignment *flag = line->assignments; flag < end; flag++)
        cli_reset_list(settings, flag->option);
    for (const assignment *flag = line->assignments; flag < end; flag++)
        if (cli_assign(settings, flag->option, flag->value, err) != SLAB_OK)
            return slab_error_prefix(err, "--%s", flag->option->name);
    return SLAB_OK;
}

/* The environment and the flags go first to name the config file, and again to overrule it. */
static slab_status read_settings(command_line *line, cli_settings *settings, slab_error *err)
{
    SLAB_TRY(read_arguments(line, settings, err));
    SLAB_TRY(apply_environment_and_flags(settings, line, err));
    if (!settings->config_file)
        return SLAB_OK;
    SLAB_TRY(cli_apply_config_file(settings, settings->config_file, err));
    return apply_environment_and_flags(settings, line, err);
}

int cli_settings_read(int argc, char **argv, const cli_flag *flags, cli_settings *out)
{
    *out = cli_default_settings();
    command_line line = {argv + 1, flags, calloc((size_t)argc, sizeof(assignment)), 0};
    slab_error err;
    slab_status status = line.assignments ? read_settings(&line, out, &err) : slab_no_memory(&err);
    free(line.assignments);
    if (status == SLAB_OK)
        return CLI_SUCCESS;
    return (status == SLAB_INVALID ? cli_usage_error : cli_failure)("%s", err.message);
}

void cli_settings_clear(cli_settings *settings)
{
    for (size_t i = 0; i < settings->owned_count; i++)
        free(settings->owned[i]);
    free(settings->owned);
    *settings = (cli_settings){};
}
