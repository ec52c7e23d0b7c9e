/* Talking to a person: progress, failures, and text that came from a file. */
#ifndef SLABD_CLI_PROGRESS_H
#define SLABD_CLI_PROGRESS_H

#include "slab/error.h"

#include <stdio.h>

/* Like fprintf, but control characters and invalid UTF-8 come out as \xNN, so that a name cannot
 * drive the terminal or forge a line. Only newlines that end `format` itself are kept. */
void cli_print(FILE *to, const char *format, ...) SLAB_PRINTF(2, 3);
/* The same for text as it is. */
void cli_print_text(FILE *to, const char *text);

/* Both print "slabd: message" on standard error, and return CLI_FAILURE and CLI_USAGE. */
int cli_failure(const char *format, ...) SLAB_PRINTF(1, 2);
int cli_usage_error(const char *format, ...) SLAB_PRINTF(1, 2);

/* One line on standard error, redrawn a few times a second. Silent unless that is a terminal, and
 * for work that is over quickly. Not thread-safe. */
typedef struct {
    const char *label; /* borrowed */
    uint64_t total;    /* 0 if unknown */
    uint64_t due;      /* of the next redraw */
    bool terminal, drawn;
} cli_progress;

cli_progress cli_progress_start(const char *label, uint64_t total);
void cli_progress_update(cli_progress *progress, uint64_t done);
/* Erases the line. Call it before printing anything else; updates may follow. */
void cli_progress_clear(cli_progress *progress);

#endif
