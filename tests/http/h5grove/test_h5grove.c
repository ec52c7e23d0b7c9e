/* h5grove's protocol, as H5Web uses it. tests/clients compares it with h5grove itself. */
#include "server.h"

static test_server server;

static int start(void **)
{
    test_server_start(&server, FIXTURES "/h5grove", NULL);
    return 0;
}

static int stop(void **)
{
    test_server_stop(&server);
    return 0;
}

static const test_reply *ask(const char *endpoint, const char *rest)
{
    return test_get(&server, "/h5grove/%s?file=grove.h5&path=%s", endpoint, rest);
}

/* `expected` is JSON written with single quotes. */
static void assert_json(const json_t *actual, const char *expected)
{
    char text[1024];
    size_t size = strlen(expected);
    assert_true(size < sizeof text);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(expected[i] == '\'' ? '"' : expected[i]);
    json_t *wanted = json_loadb(text, size, JSON_DECODE_ANY, NULL);
    assert_non_null(wanted);
    if (!json_equal(actual, wanted))
        fail_msg("expected %s, got %s", expected, server.reply.body);
    json_decref(wanted);
}

static const json_t *type_of(const char *endpoint, const char *path)
{
    return json_object_get(ask(endpoint, path)->json, "type");
}

static void assert_bytes(const test_reply *reply, const void *bytes, size_t size)
{
    assert_int_equal(reply->status, 200);
    assert_int_equal(reply->size, size);
    assert_memory_equal(reply->body, bytes, size);
}

static void describes_datasets_and_groups(void **)
{
    assert_reply(test_get(&server, "/h5grove/"), 200, "ok");
    assert_json(ask("meta", "/cube")->json,
                "{'name':'cube','kind':'dataset','shape':[2,3,4],'chunks':[1,3,4],"
                "'filters':[{'id':1,'name':'deflate'}],"
                "'type':{'class':0,'dtype':'<i2','size':2,'order':0,'sign':1},'attributes':["
                "{'name':'grid','shape':[2,2],'type':{'class':1,'dtype':'<f4','size':4,'order':0}},"
                "{'name':'none','shape':null,"
                "'type':{'class':0,'dtype':'<i4','size':4,'order':0,'sign':1}},"
                "{'name':'units','shape':[],'type':{'class':3,'dtype':'|O','size':8,'cset':1,"
                "'strpad':0,'strPad':0,'vlen':true}}]}");
    assert_json(ask("meta", "/runs")->json,
                "{'name':'runs','kind':'group','attributes':[],'children':["
                "{'name':'scan_10','kind':'group','attributes':[]},"
                "{'name':'scan_2','kind':'group','attributes':[]}]}");
    assert_json(json_object_get(test_get(&server, "/h5grove/meta?file=/grove.h5")->json, "name"),
                "''");
    assert_reply(ask("meta", "/types/named"), 200, "\"kind\":\"datatype\"");
}

static void a_trailing_slash_selects_the_older_members(void **)
{
    assert_json(type_of("meta", "/types/complex"),
                "{'class':6,'dtype':'<c8','size':8,'members':["
                "{'name':'r','class':1,'dtype':'<f4','size':4,'order':0},"
                "{'name':'i','class':1,'dtype':'<f4','size':4,'order':0}]}");
    assert_json(type_of("meta/", "/types/complex"),
                "{'class':6,'dtype':'<c8','size':8,'members':{"
                "'r':{'class':1,'dtype':'<f4','size':4,'order':0},"
                "'i':{'class':1,'dtype':'<f4','size':4,'order':0}}}");
}

static void types_describe_the_bytes_that_are_sent(void **)
{
    assert_json(type_of("meta", "/types/big"),
                "{'class':0,'dtype':'>u2','size':2,'order':1,'sign':0}");
    assert_bytes(ask("data", "/types/big&format=bin"), "\0\1\1\2", 4);
    assert_bytes(ask("data", "/types/big&format=bin&dtype=safe"), "\1\0\2\1", 4);
    assert_reply(ask("stats", "/types/big"), 200, "\"max\":258");
    assert_json(type_of("meta", "/types/extended"), "{'class':1,'dtype':'<f8','size':8,'order':0}");
    assert_bytes(ask("data", "/types/extended&format=bin"), &(double){1.5}, sizeof(double));
    const float widened[] = {0.5F, -2};
    assert_bytes(ask("data", "/types/half&format=bin&dtype=safe"), widened, sizeof widened);
}

static void links_resolve_as_asked(void **)
{
    assert_reply(ask("meta", "/links/soft"), 200, "\"kind\":\"dataset\"");
    assert_json(ask("data", "/links/external")->json, "42");
    assert_json(ask("meta", "/links/soft&resolve_links=none")->json,
                "{'name':'soft','kind':'soft_link','target_path':'/cube'}");
    assert_json(ask("meta", "/links/lost")->json,
                "{'name':'lost','kind':'external_link','target_path':'/value',"
                "'target_file':'absent.h5'}");
    assert_reply(ask("meta", "/links/dangling&resolve_links=all"), 404, "Cannot resolve");
    assert_reply(ask("paths", "/links&resolve_links=all"), 404, "Cannot resolve");
    assert_reply(ask("meta", "/links"), 200, "\"target_file\":\"secret.h5\"");
    assert_null(strstr(server.reply.body, "private"));
}

static void paths_enter_each_group_once(void **)
{
    assert_json(ask("paths", "/runs/")->json, "['/runs/','/runs/scan_10','/runs/scan_2']");
    assert_reply(ask("paths", "/"), 200, "\"/links/soft\",\"/links/top\",\"/runs\"");
}

static void gives_attributes(void **)
{
    assert_json(ask("attr", "/cube&attr_keys=units&attr_keys=none&attr_keys=units")->json,
                "{'units':'mm','none':null}");
    assert_int_equal(json_object_size(ask("attr", "/cube")->json), 3);
    assert_reply(ask("attr", "/cube&attr_keys=weight"), 404, "no attribute weight");
}

static void gives_values(void **)
{
    assert_json(ask("data", "/cube&selection=-1,1:,::2")->json, "[[16,18],[20,22]]");
    assert_json(ask("data", "/cube&selection=1,1:,::2&flatten=true")->json, "[16,18,20,22]");
    assert_json(ask("data", "/cube&selection=0,:1,:2&flatten=False")->json, "[[0,1]]");
    assert_json(ask("data", "/types/table&selection=1&own=ignored")->json, "[2,'two',[2.5,3.5]]");
    assert_json(ask("data", "/types/nothing")->json, "null");
    assert_json(ask("data", "/a+b%2Bc&selection=2::2")->json, "[null,null]");
    assert_json(ask("stats", "/cube&selection=0,0")->json,
                "{'strict_positive_min':1,'positive_min':0,'min':0,'max':3,'mean':1,'std':1}");
}

static void exports_are_attachments(void **)
{
    const test_reply *reply = ask("data", "/cube&selection=0&format=tiff");
    assert_string_equal(test_header(reply, "Content-Type"), "image/tiff");
    assert_string_equal(test_header(reply, "Content-Disposition"),
                        "attachment; filename=\"data.tiff\"");
    assert_null(test_header(ask("data", "/cube&format=bin"), "Content-Disposition"));
}

static void errors_use_the_words_that_h5web_knows(void **)
{
    assert_reply(test_get(&server, "/h5grove/meta?file=absent.h5"), 404, "File not found");
    assert_reply(test_get(&server, "/h5grove/meta?file="), 404, "File not found");
    assert_reply(test_get(&server, "/h5grove/meta?file=grove.h5/runs"), 404, "File not found");
    assert_reply(test_get(&server, "/h5grove/meta?file=../grove.h5"), 403, "Permission denied");
    assert_reply(ask("meta", "/runs/absent"), 404, "not a valid path");
    assert_reply(ask("meta", "/cube/below"), 404, "not a valid path");
    assert_true(json_is_string(json_object_get(server.reply.json, "message")));
}

static void unusable_arguments_are_422(void **)
{
    assert_reply(test_get(&server, "/h5grove/meta"), 422, "file is required");
    assert_reply(ask("meta", "/&resolve_links=some"), 422, "only_valid");
    assert_reply(ask("data", "/cube&format=png"), 422, "tiff");
    assert_reply(ask("data", "/cube&dtype=f4"), 422, "safe");
    assert_reply(ask("data", "/types/text&dtype=safe"), 422, "safe");
    assert_reply(ask("data", "/cube&selection=5"), 422, "5");
    assert_reply(ask("data", "/runs"), 422, "not a dataset");
    assert_reply(ask("paths", "/cube"), 422, "not a group");
    assert_reply(ask("tree", "/"), 404, "no such endpoint");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(describes_datasets_and_groups),
        cmocka_unit_test(a_trailing_slash_selects_the_older_members),
        cmocka_unit_test(types_describe_the_bytes_that_are_sent),
        cmocka_unit_test(links_resolve_as_asked),
        cmocka_unit_test(paths_enter_each_group_once),
        cmocka_unit_test(gives_attributes),
        cmocka_unit_test(gives_values),
        cmocka_unit_test(exports_are_attachments),
        cmocka_unit_test(errors_use_the_words_that_h5web_knows),
        cmocka_unit_test(unusable_arguments_are_422),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
