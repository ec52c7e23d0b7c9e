#include "cli/progress.h"

#include "cli/commands.h"
#include "slab/effort.h"

#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

enum { FIRST_DRAW_NANOSECONDS = 500000000, REDRAW_NANOSECONDS = 200000000 };

/* The size of the printable UTF-8 character at `text`, or 0. */
static size_t printable_size(const char *text)
{
    static locale_t utf8;
    if (*text >= ' ' && *text <= '~')
        return 1;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    wchar_t character = 0;
    size_t size = mbrtowc(&character, text, strnlen(text, 4), &(mbstate_t){});
    bool printable = size <= 4 && iswprint((wint_t)character);
    uselocale(before);
    return printable ? size : 0;
}

void cli_print_text(FILE *to, const char *text)
{
    while (*text) {
        size_t plain = 0;
        for (size_t size; text[plain] && (size = printable_size(text + plain));)
            plain += size;
        fwrite(text, 1, plain, to);
        text += plain;
        if (*text)
            fprintf(to, "\\x%02x", (unsigned char)*text++);
    }
}

SLAB_PRINTF(2, 0) static void print_list(FILE *to, const char *format, va_list arguments)
{
    const char *newlines = format + strlen(format);
    while (newlines > format && newlines[-1] == '\n')
        newlines--;
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    if (length < 0) {
        fputs("(out of memory)", to);
    } else {
        text[(size_t)length - strlen(newlines)] = '\0';
        cli_print_text(to, text);
        free(text);
    }
    fputs(newlines, to);
}

void cli_print(FILE *to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_list(to, format, arguments);
    va_end(arguments);
}

SLAB_PRINTF(1, 0) static void complain(const char *format, va_list arguments)
{
    fflush(stdout);
    fputs("slabd: ", stderr);
    print_list(stderr, format, arguments);
    fputc('\n', stderr);
}

int cli_failure(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    return CLI_FAILURE;
}

int cli_usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    return CLI_USAGE;
}

cli_progress cli_progress_start(const char *label, uint64_t total)
{
    return (cli_progress){.label = label,
                          .total = total,
                          .due = slab_now() + FIRST_DRAW_NANOSECONDS,
                          .terminal = isatty(STDERR_FILENO)};
}

void cli_progress_update(cli_progress *progress, uint64_t done)
{
    if (!progress->terminal || slab_now() < progress->due)
        return;
    cli_progress_clear(progress);
    /* Short enough not to wrap, which would defeat the erasing. */
    if (progress->total)
        cli_print(stderr, "%.50s %3.0f%%", progress->label,
                  100 * (double)done / (double)progress->total);
    else
        cli_print(stderr, "%.50s %" PRIu64, progress->label, done);
    fflush(stderr);
    progress->drawn = true;
    progress->due = slab_now() + REDRAW_NANOSECONDS;
}

void cli_progress_clear(cli_progress *progress)
{
    if (!progress->drawn)
        return;
    fputs("\r\033[K", stderr);
    fflush(stderr);
    progress->drawn = false;
}
