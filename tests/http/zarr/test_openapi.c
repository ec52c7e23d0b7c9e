/* The OpenAPI document and the server know the same routes and parameters. */
#include "api/api.h"
#include "server.h"

#include <stdio.h>

static test_server server;
static json_t *document;

static int start(void **)
{
    test_server_start(&server, FIXTURES "/zarr", LIST("--base-path", "/data"));
    document = json_incref(test_get(&server, "/data/openapi.json")->json);
    return json_object_get(document, "paths") ? 0 : -1;
}

static int stop(void **)
{
    json_decref(document);
    test_server_stop(&server);
    return 0;
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static json_t *resolve(json_t *parameter)
{
    const char *reference = text_of(parameter, "$ref");
    json_t *shared = json_object_get(json_object_get(document, "components"), "parameters");
    return reference ? json_object_get(shared, strrchr(reference, '/') + 1) : parameter;
}

/* Adds the query parameters of a path to `found`, by name. */
static void collect_parameters(json_t *item, json_t *found)
{
    size_t i;
    json_t *listed;
    json_array_foreach(json_object_get(json_object_get(item, "get"), "parameters"), i, listed)
    {
        json_t *parameter = resolve(listed);
        if (strcmp(text_of(parameter, "in"), "query") == 0)
            json_object_set(found, text_of(parameter, "name"), parameter);
    }
}

/* Counts the documented paths of the route, and collects their parameters. */
static size_t collect_route(const api_route *route, json_t *parameters)
{
    size_t count = 0;
    const char *path;
    json_t *item;
    json_object_foreach(json_object_get(document, "paths"), path, item)
    {
        api_request request;
        slab_error err;
        assert_ok(api_request_parse(path, "", &request, &err));
        if (request.route == route) {
            collect_parameters(item, parameters);
            count++;
        }
        api_request_clear(&request);
    }
    return count;
}

static void routes_and_parameters_agree(void **)
{
    for (const api_route *const *route = api_routes; *route; route++) {
        json_t *documented = json_object();
        if (collect_route(*route, documented) == 0)
            fail_msg("/%s is not in the document", (*route)->name);
        for (const char *const *name = (*route)->parameters; name && *name; name++)
            if (json_object_del(documented, *name) != 0)
                fail_msg("/%s takes %s, which is not in the document", (*route)->name, *name);
        if ((*route)->parameters && json_object_size(documented))
            fail_msg("/%s does not take %s", (*route)->name,
                     json_object_iter_key(json_object_iter(documented)));
        json_decref(documented);
    }
}

static void every_fixed_path_answers(void **)
{
    const char *path;
    json_t *item;
    json_object_foreach(json_object_get(document, "paths"), path, item)
    {
        const char *query = strstr(path, "/paths")      ? "?file=arrays.h5"
                            : strstr(path, "/h5grove/") ? "?file=arrays.h5&path=/square"
                                                        : "";
        if (!strchr(path, '{'))
            assert_reply(test_get(&server, "/data%s%s", path, query), 200, "");
    }
}

static void names_the_base_path(void **)
{
    assert_string_equal(text_of(json_array_get(json_object_get(document, "servers"), 0), "url"),
                        "/data");
    assert_string_equal(text_of(json_object_get(document, "info"), "version"), SLAB_VERSION);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(routes_and_parameters_agree),
        cmocka_unit_test(every_fixed_path_answers),
        cmocka_unit_test(names_the_base_path),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
