#include "cli/assign.h"

#include "cli/values.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "integer fields are copied to and from the low bytes of a uint64_t");

static void store(cli_settings *settings, const cli_option *option, const void *value)
{
    memcpy((char *)settings + option->offset, value, option->size);
}

static void load(const cli_settings *settings, const cli_option *option, void *value)
{
    memcpy(value, (const char *)settings + option->offset, option->size);
}

/* Memory that lasts as long as the settings. NULL without any. */
static void *allocate(cli_settings *settings, size_t size)
{
    void **owned = reallocarray(settings->owned, settings->owned_count + 1, sizeof *owned);
    if (!owned)
        return NULL;
    settings->owned = owned;
    return owned[settings->owned_count++] = calloc(size, 1);
}

static slab_status keep_text(cli_settings *settings, const cli_option *option, const char *text,
                             size_t length, const char **out, slab_error *err)
{
    char *copy = allocate(settings, length + 1);
    if (!copy)
        return slab_no_memory(err);
    *out = memcpy(copy, text, length);
    if (option->tidy ? option->tidy(copy) : length > 0)
        return SLAB_OK;
    return slab_fail(err, SLAB_INVALID, "expected %s, not '%.*s'",
                     option->tidy ? option->accepts : "a path", (int)length, text);
}

static slab_status append_item(cli_settings *settings, const cli_option *option, const char *text,
                               size_t length, slab_error *err)
{
    const char *const *old = NULL;
    load(settings, option, &old);
    size_t count = 0;
    while (old[count])
        count++;
    const char **list = allocate(settings, (count + 2) * sizeof *list);
    if (!list)
        return slab_no_memory(err);
    memcpy(list, old, count * sizeof *list);
    store(settings, option, &list);
    return keep_text(settings, option, text, length, &list[count], err);
}

static slab_status append_items(cli_settings *settings, const cli_option *option, const char *text,
                                slab_error *err)
{
    static const char separators[] = ", ";
    for (size_t length; *(text += strspn(text, separators)); text += length) {
        length = strcspn(text, separators);
        SLAB_TRY(append_item(settings, option, text, length, err));
    }
    return SLAB_OK;
}

void cli_reset_list(cli_settings *settings, const cli_option *option)
{
    static const char *const none[] = {NULL};
    if (option->kind == CLI_LIST)
        store(settings, option, &(const char *const *){none});
}

/* The length of a choice, and where it starts; 0 past the last. */
static size_t choice_at(const cli_option *option, uint64_t index, const char **start)
{
    const char *at = option->placeholder;
    for (; index && *at; index--) {
        at += strcspn(at, "|");
        at += *at == '|';
    }
    *start = at;
    return strcspn(at, "|");
}

static slab_status parse_choice(const cli_option *option, const char *text, uint64_t *out,
                                slab_error *err)
{
    const char *choice;
    size_t length;
    for (*out = 0; (length = choice_at(option, *out, &choice)); ++*out)
        if (strlen(text) == length && strncasecmp(text, choice, length) == 0)
            return SLAB_OK;
    return slab_fail(err, SLAB_INVALID, "expected %s, not '%s'", option->placeholder, text);
}

static void show_number(const cli_option *option, uint64_t number, char *to, size_t room)
{
    if (option->kind == CLI_SIZE)
        snprintf(to, room, "%s", cli_format_size(number).text);
    else
        snprintf(to, room, "%" PRIu64 "%s", number, option->kind == CLI_SECONDS ? "s" : "");
}

static slab_status parse_number(const cli_option *option, const char *text, uint64_t *out,
                                slab_error *err)
{
    bool (*parse)(const char *text, uint64_t *out) = cli_parse_count;
    const char *description = "a whole number";
    if (option->kind == CLI_SIZE) {
        parse = cli_parse_size;
        description = "a size such as 256M, 256MB or 1.5GiB,";
    } else if (option->kind == CLI_SECONDS) {
        parse = cli_parse_seconds;
        description = "a time such as 90, 90s or 2m, in whole seconds";
    }
    if (parse(text, out) && *out >= option->least && *out <= option->most)
        return SLAB_OK;
    char least[32], most[32];
    show_number(option, option->least, least, sizeof least);
    show_number(option, option->most, most, sizeof most);
    return slab_fail(err, SLAB_INVALID, "expected %s from %s to %s, not '%s'", description, least,
                     most, text);
}

slab_status cli_assign(cli_settings *settings, const cli_option *option, const char *text,
                       slab_error *err)
{
    if (option->kind == CLI_LIST)
        return append_items(settings, option, text, err);
    if (option->kind == CLI_TEXT || option->kind == CLI_PATH) {
        const char *kept = NULL;
        SLAB_TRY(keep_text(settings, option, text, strlen(text), &kept, err));
        store(settings, option, &kept);
        return SLAB_OK;
    }
    uint64_t number = 0;
    if (option->kind == CLI_CHOICE)
        SLAB_TRY(parse_choice(option, text, &number, err));
    else if (option->kind != CLI_SWITCH)
        SLAB_TRY(parse_number(option, text, &number, err));
    else if (!cli_parse_switch(text, &number))
        return slab_fail(err, SLAB_INVALID, "expected true or false, not '%s'", text);
    store(settings, option, &number);
    return SLAB_OK;
}

void cli_show(const cli_settings *settings, const cli_option *option, char *to, size_t room)
{
    const char *text = NULL;
    uint64_t number = 0;
    *to = '\0';
    if (option->kind == CLI_TEXT || option->kind == CLI_PATH) {
        load(settings, option, &text);
        snprintf(to, room, "%s", text ? text : "");
    } else if (option->kind == CLI_CHOICE) {
        load(settings, option, &number);
        int length = (int)choice_at(option, number, &text);
        snprintf(to, room, "%.*s", length, text);
    } else if (option->kind != CLI_LIST && option->kind != CLI_SWITCH) {
        load(settings, option, &number);
        show_number(option, number, to, room);
    }
}
