#include "cli/config_file.h"

#include "cli/assign.h"
#include "ops/text_file.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

static slab_status assign_path(cli_settings *settings, const cli_option *option, const char *path,
                               const char *config_path, slab_error *err)
{
    const char *slash = strrchr(config_path, '/');
    if (!slash || !*path || *path == '/' || strcmp(path, "-") == 0)
        return cli_assign(settings, option, path, err);
    char *joined = NULL;
    if (asprintf(&joined, "%.*s/%s", (int)(slash - config_path), config_path, path) < 0)
        return slab_no_memory(err);
    slab_status status = cli_assign(settings, option, joined, err);
    free(joined);
    return status;
}

/* A number or a boolean means what its text would on the command line. */
static slab_status assign_scalar(cli_settings *settings, const cli_option *option,
                                 const json_t *value, const char *config_path, slab_error *err)
{
    if (json_is_string(value) && option->kind == CLI_PATH)
        return assign_path(settings, option, json_string_value(value), config_path, err);
    if (json_is_string(value))
        return cli_assign(settings, option, json_string_value(value), err);
    if (option->kind == CLI_TEXT || option->kind == CLI_PATH || option->kind == CLI_LIST)
        return slab_fail(err, SLAB_INVALID, "expected %s as text in quotes", option->placeholder);
    if (json_is_boolean(value))
        return cli_assign(settings, option, json_is_true(value) ? "true" : "false", err);
    if (!json_is_number(value))
        return slab_fail(err, SLAB_INVALID, "expected one value, not a list or an object");
    char text[32];
    snprintf(text, sizeof text, "%.17g", json_number_value(value));
    return cli_assign(settings, option, text, err);
}

/* JSON has no comments, so keys that start with // stand in for them. Null keeps the default. */
static slab_status apply_member(cli_settings *settings, const char *key, const json_t *value,
                                const char *config_path, slab_error *err)
{
    if (strncmp(key, "//", 2) == 0)
        return SLAB_OK;
    const cli_option *option = NULL;
    SLAB_TRY(cli_option_find(key, &option, err));
    if (option->offset == offsetof(cli_settings, config_file))
        return slab_fail(err, SLAB_INVALID, "one config file cannot name another");
    if (json_is_null(value))
        return SLAB_OK;
    if (option->kind != CLI_LIST || !json_is_array(value))
        return assign_scalar(settings, option, value, config_path, err);
    for (size_t i = 0; i < json_array_size(value); i++)
        SLAB_TRY(assign_scalar(settings, option, json_array_get(value, i), config_path, err));
    return SLAB_OK;
}

static slab_status apply_document(cli_settings *settings, json_t *document, const char *path,
                                  slab_error *err)
{
    if (!json_is_object(document))
        return slab_fail(err, SLAB_INVALID, "%s: expected an object such as {\"cache\": \"1G\"}",
                         path);
    for (void *at = json_object_iter(document); at; at = json_object_iter_next(document, at)) {
        const char *key = json_object_iter_key(at);
        if (apply_member(settings, key, json_object_iter_value(at), path, err) != SLAB_OK)
            return slab_error_prefix(err, "%s: \"%s\"", path, key);
    }
    return SLAB_OK;
}

slab_status cli_apply_config_file(cli_settings *settings, const char *path, slab_error *err)
{
    char *text = NULL;
    if (ops_read_text(path, &text, err) != SLAB_OK)
        return slab_error_prefix(err, "config");
    json_error_t problem;
    json_t *document = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    free(text);
    if (!document)
        return slab_fail(err, SLAB_INVALID, "%s: line %d, column %d: invalid JSON: %s", path,
                         problem.line, problem.column, problem.text);
    slab_status status = apply_document(settings, document, path, err);
    json_decref(document);
    return status;
}
