#include "cli/hdf5/table.h"

#include "cli/progress.h"

#include <stdlib.h>
#include <string.h>

#define MOST_COLUMNS 16
/* A longer cell pushes the rest of its own row aside, rather than widening every row. */
#define WIDEST_COLUMN 48
#define GAP 2

typedef struct {
    const char *key;
    size_t width;
    bool numeric;
} column;

/* `nested` text is inside a cell that has other things in it. */
static void write_value(FILE *to, json_t *value, bool nested)
{
    const char *key, *separator = "";
    json_t *item;
    size_t index;
    if (json_is_object(value)) {
        json_object_foreach(value, key, item)
        {
            fprintf(to, "%s%s=", separator, key);
            write_value(to, item, true);
            separator = " ";
        }
    } else if (json_is_array(value)) {
        fputc('[', to);
        json_array_foreach(value, index, item)
        {
            fputs(index ? ", " : "", to);
            write_value(to, item, true);
        }
        fputc(']', to);
    } else if (json_is_string(value)) {
        const char *quote = nested && strchr(json_string_value(value), ' ') ? "\"" : "";
        fputs(quote, to);
        cli_print_text(to, json_string_value(value));
        fputs(quote, to);
    } else if (json_is_integer(value)) {
        fprintf(to, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (value) {
        fputs(json_is_null(value) ? "-" : json_is_true(value) ? "yes" : "no", to);
    }
}

/* In characters as printed. Without memory it is 0, which only spoils the alignment. */
static size_t width_of(json_t *value)
{
    char *text = NULL;
    size_t size = 0, width = 0;
    FILE *memory = open_memstream(&text, &size);
    if (!memory)
        return 0;
    write_value(memory, value, false);
    fclose(memory);
    for (size_t i = 0; text && i < size; i++)
        width += (text[i] & 0xc0) != 0x80;
    free(text);
    return width;
}

static void pad(size_t count)
{
    printf("%*s", (int)count, "");
}

static bool is_field(const char *key, json_t *value)
{
    bool table = json_is_array(value) && !json_is_integer(json_array_get(value, 0));
    return !table && !json_is_object(value) && strcmp(key, "error") != 0;
}

void cli_print_fields(unsigned indent, json_t *object)
{
    const char *key;
    json_t *value;
    size_t width = 0;
    json_object_foreach(object, key, value)
    {
        if (is_field(key, value) && strlen(key) > width)
            width = strlen(key);
    }
    json_object_foreach(object, key, value)
    {
        if (!is_field(key, value))
            continue;
        printf("%*s%-*s", (int)indent, "", (int)width + GAP, key);
        write_value(stdout, value, false);
        putchar('\n');
    }
}

/* Widens the key's column, which is added if it is new. Returns how many there are. */
static size_t fit(column *columns, size_t count, const char *key, json_t *value)
{
    size_t i = 0;
    while (i < count && strcmp(columns[i].key, key) != 0)
        i++;
    if (i == MOST_COLUMNS)
        return count;
    if (i == count)
        columns[count++] = (column){key, strlen(key), true};
    size_t width = width_of(value);
    if (width > columns[i].width && width <= WIDEST_COLUMN)
        columns[i].width = width;
    columns[i].numeric &= json_is_integer(value) || json_is_null(value);
    return count;
}

/* Spaces are owed until something follows them, so that no line ends with any. The headings are
 * the row NULL. */
static void print_row(unsigned indent, const column *columns, size_t count, json_t *row)
{
    size_t owed = indent;
    for (const column *c = columns; c < columns + count; c++) {
        json_t *value = json_object_get(row, c->key);
        size_t width = row ? width_of(value) : strlen(c->key);
        size_t spare = width < c->width ? c->width - width : 0;
        if (row && (!value || (json_is_object(value) && !json_object_size(value)))) {
            owed += c->width + GAP;
            continue;
        }
        pad(owed + (c->numeric ? spare : 0));
        if (row)
            write_value(stdout, value, false);
        else
            fputs(c->key, stdout);
        owed = (c->numeric ? 0 : spare) + GAP;
    }
    putchar('\n');
}

void cli_print_table(unsigned indent, json_t *rows)
{
    column columns[MOST_COLUMNS];
    size_t count = 0, index;
    const char *key;
    json_t *row, *value;
    json_array_foreach(rows, index, row)
    {
        json_object_foreach(row, key, value)
        {
            count = fit(columns, count, key, value);
        }
    }
    if (count)
        print_row(indent, columns, count, NULL);
    json_array_foreach(rows, index, row)
    {
        print_row(indent, columns, count, row);
    }
}

void cli_print_stop(unsigned indent, json_t *object)
{
    const char *error = json_string_value(json_object_get(object, "error"));
    if (error)
        cli_print(stdout, "%*sSTOPPED: %s\n", (int)indent, "", error);
}
