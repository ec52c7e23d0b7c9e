/* Headers, conditions, ranges, compression and errors. */
#include "server.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <zlib.h>

#define GRID "/datasets/tree.h5/g/grid"
#define SEVENS "/datasets/tree.h5/sevens"

static test_server server;
static const char *root;

static int set_up(void **)
{
    root = test_folder();
    test_copy_file(FIXTURES "/core/tree.h5", test_path(root, "tree.h5"));
    test_copy_file(FIXTURES "/core/tree.h5", test_path(root, "other.h5"));
    test_server_start(&server, root, LIST("--gzip", "always"));
    usleep(2100000); /* until the files' tags can match */
    return 0;
}

static int tear_down(void **)
{
    test_server_stop(&server);
    return 0;
}

static const test_reply *get_with(const char *target, const char *name, const char *value)
{
    char header[256];
    snprintf(header, sizeof header, "%s: %s", name, value);
    return test_request(&server, "GET", target, LIST(header));
}

static void data_comes_with_its_description(void **)
{
    const test_reply *reply = test_get(&server, GRID "?rows=-2:&_=1");
    assert_int_equal(reply->size, 2 * 30 * 4);
    assert_memory_equal(reply->body, ((int32_t[]){540, 541}), 8);
    static const char *const headers[][2] = {
        {"X-Shape", "2,6,5"},          {"X-Dtype", "<i4"},
        {"X-Total-Rows", "20"},        {"X-Rows", "18:20"},
        {"Content-Length", "240"},     {"Content-Type", "application/octet-stream"},
        {"Cache-Control", "no-cache"}, {"X-Content-Type-Options", "nosniff"},
    };
    for (size_t i = 0; i < sizeof headers / sizeof headers[0]; i++)
        assert_string_equal(test_header(reply, headers[i][0]), headers[i][1]);
    assert_null(test_header(test_get(&server, GRID "?rows=1,2"), "X-Rows"));
    assert_string_equal(test_get(&server, "/datasets/tree.h5/words?rows=2")->body, "three");
    assert_memory_equal(test_get(&server, "/datasets/tree.h5/words?rows=2,")->body, "\5\0\0\0three",
                        9);
}

static void errors_name_the_cause(void **)
{
    static const struct {
        const char *target;
        long status;
        const char *words;
    } cases[] = {
        {GRID "?row=1", 400, "did you mean \\\"rows\\\""},
        {GRID "?rows=1&rows=2", 400, "given twice"},
        {GRID "?rows=20", 400, "tree.h5/g/grid: rows=20"},
        {GRID "?rows=1&limit=2", 400, "page data with rows"},
        {GRID "?rows=%zz", 400, "two hex digits"},
        {GRID "%00", 400, "%00"},
        {GRID "?rows=1&wait=1", 400, "plain range"},
        {GRID "?rows=1:&wait=301", 400, "limit of 300"},
        {GRID "?version=0", 412, "version_changed"},
        {"/datasets/tree.h5%2Fg", 404, "slash"},
        {"/datasets/%2e%2e/tree.h5", 403, "\"error\":\"forbidden\""},
        {"/datasets/absent\xff", 404, "\"error\":\"not_found\""},
        {"/datasetsx", 404, "no such route"},
        {"/datasets/tree.h5/words?format=npy", 406, "not_acceptable"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        assert_reply(test_get(&server, "%s", cases[i].target), cases[i].status, cases[i].words);
        assert_non_null(server.reply.json);
    }
    assert_reply(test_request(&server, "DELETE", GRID, NULL), 405, "only reads");
    assert_string_equal(test_header(&server.reply, "Allow"), "GET, HEAD, OPTIONS");
    assert_reply(test_get(&server, "http://localhost" GRID), 200, "\"shape\"");
}

static void the_longest_row_list_fits(void **)
{
    slab_chain list = {};
    for (int i = 0; i < 10000; i++)
        slab_chain_text(&list, i ? "%2C0000002" : "2");
    assert_int_equal(test_get(&server, GRID "?rows=%s", test_text(&list))->size, 10000 * 30 * 4);
    assert_reply(test_get(&server, GRID "?rows=%s,1", test_text(&list)), 400, "limit of 10000");
    slab_chain_clear(&list);
}

static void ranges_resume_a_download(void **)
{
    const char *target = "/datasets/tree.h5/g/time?rows=:";
    const test_reply *reply = get_with(target, "Range", "bytes=8-23");
    assert_int_equal(reply->status, 206);
    assert_string_equal(test_header(reply, "Content-Range"), "bytes 8-23/160");
    assert_memory_equal(reply->body, ((double[]){1, 2}), 16);
    assert_memory_equal(get_with(target, "Range", "bytes=-8")->body, &(double){19}, 8);
    assert_int_equal(get_with(SEVENS "?rows=:", "Range", "bytes=399999999-")->size, 1);
    assert_int_equal(get_with(target, "Range", "bytes=150-999")->size, 10);
    assert_int_equal(get_with(target, "Range", "bytes=0-1,4-5")->size, 160);
    assert_reply(get_with(target, "Range", "bytes=160-"), 416, "160 bytes");
    assert_string_equal(test_header(&server.reply, "Content-Range"), "bytes */160");

    char current[64];
    snprintf(current, sizeof current, "If-Range: %s",
             test_header(test_get(&server, "%s", target), "ETag"));
    assert_int_equal(test_request(&server, "GET", target, LIST("Range: bytes=1-", current))->status,
                     206);
    assert_int_equal(
        test_request(&server, "GET", target, LIST("Range: bytes=1-", "If-Range: \"old\""))->status,
        200);
}

static void tags_cover_the_request_and_every_file(void **)
{
    const char *target = "/datasets/tree.h5/links/beside?format=json";
    char tag[64];
    snprintf(tag, sizeof tag, "%s", test_header(test_get(&server, "%s", target), "ETag"));
    assert_int_equal(get_with(target, "If-None-Match", tag)->status, 304);
    assert_int_equal(get_with(GRID "?format=json", "If-None-Match", tag)->status, 200);
    assert_string_not_equal(test_header(get_with(target, "Accept-Encoding", "gzip"), "ETag"), tag);
    assert_reply(test_get(&server, GRID "?rows=0&version=%s",
                          test_header(test_get(&server, "/datasets/tree.h5"), "X-Version")),
                 200, "");

    test_copy_file(FIXTURES "/core/tree.h5", test_path(root, "other.h5"));
    assert_int_equal(get_with(target, "If-None-Match", tag)->status, 200);
    snprintf(tag, sizeof tag, "%s", test_header(&server.reply, "ETag"));
    assert_int_equal(get_with(target, "If-None-Match", tag)->status, 200);
}

static void assert_gzip_agrees(const char *target)
{
    const test_reply *reply = get_with(target, "Accept-Encoding", "br, gzip;q=0.5");
    assert_string_equal(test_header(reply, "Content-Encoding"), "gzip");
    const char *path = test_path(root, "reply.gz");
    test_write_file(path, reply->body, reply->size);
    reply = get_with(target, "Accept-Encoding", "gzip;q=0");
    assert_null(test_header(reply, "Content-Encoding"));
    char *inflated = malloc(reply->size + 1);
    gzFile file = gzopen(path, "rb");
    assert_int_equal(gzread(file, inflated, (unsigned)reply->size + 1), reply->size);
    assert_int_equal(gzclose(file), Z_OK);
    assert_memory_equal(inflated, reply->body, reply->size);
    free(inflated);
}

static void text_is_compressed_when_accepted(void **)
{
    assert_gzip_agrees("/datasets/tree.h5");
    assert_gzip_agrees(SEVENS "?rows=0:0&format=json");
    assert_gzip_agrees(SEVENS "?rows=0:20&format=json");
    assert_null(
        test_header(get_with(SEVENS "?rows=0", "Accept-Encoding", "gzip"), "Content-Encoding"));
}

/* The fixture ends where the data of `wide` would begin. Its first plane gets noise, and its second
 * the same 1,100 random numbers in every row. */
static void noise_and_repeats_are_both_compressed(void **)
{
    enum { WIDTH = 1100, PLANE = 150 * WIDTH };
    test_copy_file(FIXTURES "/storage/hollow.h5", test_path(root, "noise.h5"));
    FILE *file = fopen(test_path(root, "noise.h5"), "a");
    assert_non_null(file);
    uint64_t seed = 1;
    for (int i = 0; i < 2 * PLANE; i++) {
        seed = i >= PLANE && i % WIDTH == 0 ? 1 : seed;
        fwrite(&(uint32_t){(uint32_t)test_random(&seed)}, 4, 1, file);
    }
    assert_int_equal(fclose(file), 0);
    assert_gzip_agrees("/datasets/noise.h5/wide?rows=0&format=json");
    const test_reply *reply =
        get_with("/datasets/noise.h5/wide?rows=1&format=json", "Accept-Encoding", "gzip");
    assert_in_range(reply->size, 1000, 2 * PLANE);
}

/* Everything that the server sends until it closes the connection. */
static const char *converse(const char *requests)
{
    static char received[1 << 16];
    int fd = test_connect(&server, requests);
    ssize_t size = recv(fd, received, sizeof received - 1, MSG_WAITALL);
    assert_true(size > 0);
    received[size] = '\0';
    close(fd);
    return received;
}

static void head_sends_nothing_but_headers(void **)
{
    const char *text = converse("HEAD " SEVENS "?rows=: HTTP/1.1\r\nHost: localhost\r\n\r\n"
                                "HEAD " SEVENS "?format=json HTTP/1.1\r\nHost: localhost\r\n\r\n");
    assert_contains(text, "Content-Length: 400000000\r\n\r\nHTTP/1.1 200");
    assert_string_equal(strstr(strstr(text + 1, "HTTP/1.1"), "\r\n\r\n"), "\r\n\r\n");
}

static void http_1_0_gets_only_replies_of_known_length(void **)
{
    assert_contains(converse("GET " GRID "?format=json HTTP/1.0\r\n\r\n"), "599]]]");
    const char *text = converse("GET " SEVENS "?format=json HTTP/1.0\r\n\r\n");
    assert_contains(text, " 426 ");
    assert_contains(text, "proxy_http_version 1.1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_comes_with_its_description),
        cmocka_unit_test(errors_name_the_cause),
        cmocka_unit_test(the_longest_row_list_fits),
        cmocka_unit_test(ranges_resume_a_download),
        cmocka_unit_test(tags_cover_the_request_and_every_file),
        cmocka_unit_test(text_is_compressed_when_accepted),
        cmocka_unit_test(noise_and_repeats_are_both_compressed),
        cmocka_unit_test(head_sends_nothing_but_headers),
        cmocka_unit_test(http_1_0_gets_only_replies_of_known_length),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
