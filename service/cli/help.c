#include "cli/help.h"

#include "cli/assign.h"

enum { PAGE_WIDTH = 80, TERM_WIDTH = 29 };

#define PURPOSE "serve HDF5, netCDF-4 and RecordIO files over HTTP, in place"

static const char sources[] =
    "Each option is also a variable such as SLABD_TOKEN_FILE, and a key such as \"token-file\" in "
    "the config file. A flag beats the environment, which beats the file. A SIZE is like 256M, "
    "256MB or 1.5GiB, always in powers of 1024; a TIME is like 90, 90s or 2m.";
static const char exit_statuses[] = "The exit status is 0, 1 for a failure, or 2 for wrong usage.";

/* How one kind of output sets a page. */
typedef struct {
    void (*heading)(FILE *to, const char *title);
    void (*paragraph)(FILE *to, const char *text);
    void (*entry)(FILE *to, const char *term, const char *text);
} typesetter;

/* Continues at column `indent`, and comes back to it after each break. */
static void wrap(FILE *to, int indent, const char *text)
{
    for (int column = indent; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > PAGE_WIDTH)
            column = fprintf(to, "\n%*s", indent, "") - 1;
        column += fprintf(to, "%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    fputc('\n', to);
}

static void plain_heading(FILE *to, const char *title)
{
    fprintf(to, "\n%s:\n", title);
}

static void plain_paragraph(FILE *to, const char *text)
{
    fputc('\n', to);
    wrap(to, 0, text);
}

static void plain_entry(FILE *to, const char *term, const char *text)
{
    wrap(to, fprintf(to, "  %-*s ", TERM_WIDTH - 3, term), text);
}

/* One line of text after a request. The leading \& keeps a dot or a quote from being another. */
static void roff_line(FILE *to, const char *request, const char *text)
{
    fprintf(to, "%s\\&", request);
    for (; *text; text++) {
        if (*text == '\'')
            fputs("\\(aq", to);
        else
            fprintf(to, "%s%c", *text == '-' ? "\\" : "", *text);
    }
    fputc('\n', to);
}

static void roff_heading(FILE *to, const char *title)
{
    roff_line(to, ".SS ", title);
}

static void roff_paragraph(FILE *to, const char *text)
{
    roff_line(to, ".PP\n", text);
}

static void roff_entry(FILE *to, const char *term, const char *text)
{
    roff_line(to, ".TP\n.B ", term);
    roff_line(to, "", text);
}

static const typesetter plain = {plain_heading, plain_paragraph, plain_entry};
static const typesetter roff = {roff_heading, roff_paragraph, roff_entry};

static void set_option(const typesetter *style, const cli_option *option,
                       const cli_settings *defaults)
{
    char term[64], value[64], text[512];
    snprintf(term, sizeof term, "--%s%s%s", option->name, option->placeholder ? " " : "",
             option->placeholder ? option->placeholder : "");
    cli_show(defaults, option, value, sizeof value);
    const char *usual = option->automatic ? option->automatic : value;
    snprintf(text, sizeof text, *usual ? "%s (default: %s)" : "%s%s", option->help, usual);
    style->entry(stdout, term, text);
}

static void set_options(const typesetter *style, bool with_server)
{
    cli_settings defaults = cli_default_settings();
    for (const cli_option_group *group = cli_option_groups; group->title; group++) {
        if (group->server_only && !with_server)
            continue;
        style->heading(stdout, group->title);
        for (const cli_option *option = group->options; option->name; option++)
            set_option(style, option, &defaults);
    }
    style->paragraph(stdout, sources);
}

static void set_flags(const typesetter *style, const cli_command *command)
{
    for (const cli_flag_help *flag = command->flags; flag && flag->form; flag++)
        style->entry(stdout, flag->form, flag->help);
}

void cli_print_overview(FILE *to)
{
    fputs("slabd: " PURPOSE "\n\nUsage: slabd COMMAND [ARGUMENTS] [OPTIONS]\n", to);
    plain_heading(to, "Commands");
    for (const cli_command *command = cli_commands; command->name; command++)
        fprintf(to, "  %-9s %s\n", command->name, command->summary);
    plain_paragraph(to,
                    "slabd COMMAND --help explains one, and slabd --version gives the version.");
    wrap(to, 0, exit_statuses);
}

void cli_print_command_help(const cli_command *command)
{
    printf("Usage: slabd %s%s%s [OPTIONS]\n", command->name, *command->operands ? " " : "",
           command->operands);
    plain_paragraph(stdout, command->details);
    printf("\nExample: %s\n", command->example);
    if (command->flags)
        plain_heading(stdout, "Options");
    set_flags(&plain, command);
    if (command->options != CLI_NO_OPTIONS)
        set_options(&plain, command->options == CLI_ALL_OPTIONS);
}

static void print_manual(void)
{
    puts(".TH SLABD 1 \"\" \"slabd " SLAB_VERSION "\" \"User Commands\"\n.nh\n.ad l");
    roff_line(stdout, ".SH NAME\nslabd \\- ", PURPOSE);
    puts(".SH SYNOPSIS\n.B slabd\n.I command\n.RI [ arguments ]\n.RI [ options ]\n.SH COMMANDS");
    for (const cli_command *command = cli_commands; command->name; command++) {
        char synopsis[128];
        snprintf(synopsis, sizeof synopsis, "slabd %s %s", command->name, command->operands);
        roff_heading(stdout, synopsis);
        roff_line(stdout, "", command->details);
        roff_line(stdout, ".IP\n", command->example);
        set_flags(&roff, command);
    }
    puts(".SH OPTIONS");
    set_options(&roff, true);
    roff_line(stdout, ".SH EXIT STATUS\n", exit_statuses);
}

int cli_help(int argc, char **argv)
{
    if (argc < 2) {
        cli_print_overview(stdout);
    } else if (strcmp(argv[1], "--man") == 0) {
        print_manual();
    } else {
        const cli_command *command = cli_command_find(argv[1]);
        if (!command)
            return CLI_USAGE;
        cli_print_command_help(command);
    }
    return CLI_SUCCESS;
}
