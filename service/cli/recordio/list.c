/* Samples from a list in the form of MXNet's im2rec. */
#include "cli/recordio/samples.h"

#include "slab/parameter.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

typedef struct {
    const char *folder;
    cli_samples *samples;
    uint64_t line;
} list_parser;

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t size = strlen(text);
    while (size && strchr(BLANKS, text[size - 1]))
        size--;
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it does not know strlen */
    text[size] = '\0';
    return text;
}

/* Moves past a label and the separator, a tab or a space, that must follow it. */
static bool take_label(char **text, char separator, float *out)
{
    char *start = *text + strspn(*text, " "), *end;
    double value = strtod(start, &end);
    *out = (float)value;
    if (*start == '\t' || end == start || (isinf(*out) && !isinf(value)))
        return false;
    end += separator == '\t' ? strspn(end, " ") : 0;
    if (*end != separator)
        return false;
    *text = end + 1;
    return true;
}

/* The path is what follows the numbers. */
static slab_status find_path(char *labels, char separator, char **path, size_t *label_count,
                             slab_error *err)
{
    float label;
    for (*path = labels; take_label(path, separator, &label);)
        ++*label_count;
    if (strchr(*path, '\t'))
        return slab_fail(err, SLAB_INVALID, "the label '%.*s' is not a number",
                         (int)strcspn(*path, "\t"), *path);
    if (*label_count == 0)
        return slab_fail(err, SLAB_INVALID, "expected a key, a label and a path, between tabs");
    *path = trim(*path);
    return SLAB_OK;
}

static slab_status parse_line(list_parser *parser, char *line, slab_error *err)
{
    const char *separator = strchr(line, '\t') ? "\t" : " ";
    char *labels = line, *path;
    const char *key_text = trim(strsep(&labels, separator));
    labels = labels ? labels : line + strlen(line);
    uint64_t key;
    size_t label_count = 0;
    SLAB_TRY(find_path(labels, *separator, &path, &label_count, err));
    SLAB_TRY(slab_parse_count("key", key_text, 0, UINT64_MAX, &key, err));

    const char *folder = path[0] == '/' ? NULL : parser->folder;
    cli_sample *sample = cli_samples_add(parser->samples, folder, path, label_count);
    if (!sample)
        return slab_no_memory(err);
    sample->key = key;
    sample->line = parser->line;
    for (size_t i = 0; i < label_count; i++)
        take_label(&labels, *separator, &sample->labels[i]);
    return SLAB_OK;
}

/* Text up to an LF, which holds several lines if they end with a lone CR. */
static slab_status parse_lines(list_parser *parser, char *text, size_t size, slab_error *err)
{
    if (strlen(text) != size) {
        parser->line++;
        return slab_fail(err, SLAB_INVALID, "this is not UTF-8 text; save the list as UTF-8");
    }
    size -= size && text[size - 1] == '\n';
    size -= size && text[size - 1] == '\r';
    text[size] = '\0';
    if (parser->line == 0 && strncmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    while (text) {
        char *line = trim(strsep(&text, "\r"));
        parser->line++;
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): trim stays within the line */
        if (*line)
            SLAB_TRY(parse_line(parser, line, err));
    }
    return SLAB_OK;
}

static slab_status parse_list(list_parser *parser, const char *list, slab_error *err)
{
    FILE *stream = fopen(list, "r");
    if (!stream)
        return slab_fail_errno(err, errno, list);
    char *text = NULL;
    size_t capacity = 0;
    slab_status status = SLAB_OK;
    for (ssize_t size; status == SLAB_OK && (size = getline(&text, &capacity, stream)) >= 0;)
        status = parse_lines(parser, text, (size_t)size, err);
    if (status != SLAB_OK)
        slab_error_prefix(err, "%s: line %" PRIu64, list, parser->line);
    else if (!feof(stream))
        status = slab_fail_errno(err, errno, list);
    free(text);
    fclose(stream);
    return status;
}

slab_status cli_samples_from_list(const char *list, const char *folder, cli_samples *out,
                                  slab_error *err)
{
    char *copy = strdup(list);
    if (!copy)
        return slab_no_memory(err);
    list_parser parser = {.folder = folder ? folder : dirname(copy), .samples = out};
    slab_status status = parse_list(&parser, list, err);
    free(copy);
    return status;
}
