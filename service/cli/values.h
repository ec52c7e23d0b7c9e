/* The text of option values. */
#ifndef SLABD_CLI_VALUES_H
#define SLABD_CLI_VALUES_H

#include <stdint.h>

/* 4096, 256M, 256MB, 1.5GiB: every unit is a power of 1024. */
bool cli_parse_size(const char *text, uint64_t *out);
/* 90, 90s, 2m, 1h. */
bool cli_parse_seconds(const char *text, uint64_t *out);
bool cli_parse_count(const char *text, uint64_t *out);
/* true, yes, on or 1, and their opposites. */
bool cli_parse_switch(const char *text, uint64_t *out);

typedef struct {
    char text[24];
} cli_size_text;

/* In the largest unit that keeps it exact. */
cli_size_text cli_format_size(uint64_t bytes);

/* Each says whether the text is valid, and may shorten it to its usual form. */
bool cli_tidy_address(char *text);
bool cli_tidy_base_path(char *text);
bool cli_tidy_origin(char *text);
bool cli_tidy_host(char *text);
bool cli_tidy_header(char *text);

#endif
