#include "cli/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "-._~"

static const char size_units[] = "KMGT";

static bool is_one_of(const char *text, const char *const *words)
{
    while (*words && strcasecmp(text, *words) != 0)
        words++;
    return *words;
}

/* Reads plain decimal digits, perhaps with a fraction, and returns the unit after them or NULL. */
static const char *read_quantity(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    if (end == text || end != text + strspn(text, DIGITS "."))
        return NULL;
    return end + strspn(end, " ");
}

/* Up to 2^53, below which a double counts exactly. */
static bool to_whole(double number, uint64_t *out)
{
    if (number > 0x1p53)
        return false;
    *out = (uint64_t)number;
    return (double)*out == number;
}

bool cli_parse_size(const char *text, uint64_t *out)
{
    double number;
    const char *unit = read_quantity(text, &number);
    if (!unit)
        return false;
    const char *prefix = *unit ? strchr(size_units, toupper((unsigned char)*unit)) : NULL;
    if (!prefix)
        return is_one_of(unit, (const char *[]){"", "B", NULL}) && to_whole(number, out);
    number *= (double)(UINT64_C(1024) << 10 * (prefix - size_units));
    return is_one_of(unit + 1, (const char *[]){"", "B", "i", "iB", NULL}) &&
           to_whole(floor(number), out);
}

bool cli_parse_seconds(const char *text, uint64_t *out)
{
    double number;
    const char *unit = read_quantity(text, &number);
    if (!unit || !is_one_of(unit, (const char *[]){"", "s", "m", "min", "h", NULL}))
        return false;
    int letter = tolower((unsigned char)*unit);
    return to_whole(number * (letter == 'h' ? 3600 : letter == 'm' ? 60 : 1), out);
}

bool cli_parse_count(const char *text, uint64_t *out)
{
    return *text && !text[strspn(text, DIGITS)] && to_whole(strtod(text, NULL), out);
}

bool cli_parse_switch(const char *text, uint64_t *out)
{
    *out = is_one_of(text, (const char *[]){"true", "yes", "on", "1", NULL});
    return *out || is_one_of(text, (const char *[]){"false", "no", "off", "0", NULL});
}

cli_size_text cli_format_size(uint64_t bytes)
{
    char unit[2] = "";
    for (const char *next = size_units; *next && bytes && bytes % 1024 == 0; bytes /= 1024)
        *unit = *next++;
    cli_size_text size;
    snprintf(size.text, sizeof size.text, "%" PRIu64 "%s", bytes, unit);
    return size;
}

/* Past a name, an IPv4 address or a bracketed IPv6 address; NULL if there is none. */
static char *skip_host(char *text)
{
    size_t length =
        *text == '[' ? 1 + strspn(text + 1, NAME_CHARACTERS ":%") : strspn(text, NAME_CHARACTERS);
    if (*text == '[')
        return length > 1 && text[length] == ']' ? text + length + 1 : NULL;
    return length ? text + length : NULL;
}

static bool is_port(const char *text)
{
    uint64_t port;
    return *text == ':' && cli_parse_count(text + 1, &port) && port <= UINT16_MAX;
}

static void drop_ending(char *text, const char *ending)
{
    size_t length = strlen(text), size = strlen(ending);
    if (length >= size && strcmp(text + length - size, ending) == 0)
        text[length - size] = '\0';
}

bool cli_tidy_address(char *text)
{
    const char *rest = skip_host(text);
    return rest && is_port(rest);
}

bool cli_tidy_base_path(char *text)
{
    drop_ending(text, "/");
    while (*text == '/' && text[1] != '.' && strspn(text + 1, NAME_CHARACTERS))
        text += 1 + strspn(text + 1, NAME_CHARACTERS);
    return !*text;
}

/* As a browser sends it: in lower case, without a path or the scheme's own port. */
bool cli_tidy_origin(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    drop_ending(text, "/");
    if (strncmp(text, "http://", strlen("http://")) == 0)
        drop_ending(text, ":80");
    if (strncmp(text, "https://", strlen("https://")) == 0)
        drop_ending(text, ":443");
    char *mark = text + strspn(text, NAME_CHARACTERS);
    if (mark == text || strncmp(mark, "://", strlen("://")) != 0)
        return strcmp(text, "*") == 0 || strcmp(text, "null") == 0;
    const char *rest = skip_host(mark + strlen("://"));
    return rest && (!*rest || is_port(rest));
}

bool cli_tidy_host(char *text)
{
    char *rest = skip_host(text);
    if (rest && is_port(rest))
        *rest = '\0';
    return (rest && !*rest) || strcmp(text, "*") == 0;
}

bool cli_tidy_header(char *text)
{
    while (isprint((unsigned char)*text))
        text++;
    return !*text;
}
