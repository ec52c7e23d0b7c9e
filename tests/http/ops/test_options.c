/* Flags, environment, config file and help. */
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/values.h"
#include "fixture.h"

#include <stdlib.h>

static cli_settings settings;

static void read_settings(const char *const *arguments)
{
    static char *argv[32] = {"serve"};
    int argc = 1;
    while (*arguments)
        argv[argc++] = (char *)*arguments++;
    argv[argc] = NULL;
    cli_settings_clear(&settings);
    assert_int_equal(cli_settings_read(argc, argv, NULL, &settings), CLI_SUCCESS);
}

/* The folder is absent, so that options wrongly accepted cannot leave a server running. */
static void expect_refusal(const char *flag, const char *value, const char *words)
{
    const test_outcome *outcome = test_run(LIST("serve", "/absent", flag, value));
    assert_contains(outcome->err, words);
    assert_int_equal(outcome->status, CLI_USAGE);
}

static void sizes_read_as_people_write_them(void **)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } good[] = {{"0", 0},
                {"4096", 4096},
                {"12B", 12},
                {"64k", 64 << 10},
                {"256M", 256 << 20},
                {"256MB", 256 << 20},
                {"256 mb", 256 << 20},
                {"1Gi", 1 << 30},
                {"1.5GiB", 3 << 29},
                {".5K", 512},
                {"0.1K", 102},
                {"2T", 1ULL << 41}};
    uint64_t bytes;
    for (size_t i = 0; i < sizeof good / sizeof good[0]; i++) {
        assert_true(cli_parse_size(good[i].text, &bytes));
        assert_int_equal(bytes, good[i].bytes);
    }
    const char *const *bad = LIST("", "M", "-1M", "1.5", "1,5G", "1e3", "0x10", "1.2.3K", "5X",
                                  "5MBs", "inf", "nan", "99999999999999T");
    for (; *bad; bad++)
        assert_false(cli_parse_size(*bad, &bytes));
}

static void a_flag_beats_the_environment_which_beats_the_file(void **)
{
    setenv("SLABD_CONFIG",
           scratch_file("{\"threads\": 3, \"cache\": \"1G\", \"max_bins\": 7,"
                        " \"cors\": [\"http://file\"], \"allow-host\": [\"file\"]}"),
           1);
    setenv("SLABD_THREADS", "4", 1);
    setenv("SLABD_CACHE", "2M", 1);
    setenv("SLABD_CORS", "http://a, http://b", 1);
    setenv("SLABD_ALLOW_HOST", "environment", 1);
    setenv("SLABD_MAX_BINS", "", 1);
    read_settings(LIST("--threads=5", "--allow-host", "x", "--allow-host", "y"));
    for (const char *const *name = LIST("SLABD_CONFIG", "SLABD_THREADS", "SLABD_CACHE",
                                        "SLABD_CORS", "SLABD_ALLOW_HOST", "SLABD_MAX_BINS");
         *name; name++)
        unsetenv(*name);

    assert_int_equal(settings.http.threads, 5);
    assert_int_equal(settings.catalog.cache_bytes, 2 << 20);
    assert_int_equal(settings.catalog.limits.bins, 7);
    assert_string_equal(settings.http.cors_origins[0], "http://a");
    assert_string_equal(settings.http.cors_origins[1], "http://b");
    assert_null(settings.http.cors_origins[2]);
    assert_string_equal(settings.http.allowed_hosts[0], "x");
    assert_string_equal(settings.http.allowed_hosts[1], "y");
    assert_null(settings.http.allowed_hosts[2]);
}

static void values_take_their_usual_form(void **)
{
    read_settings(LIST("one", "--base-path", "/a/b/", "--cors", "HTTPS://Example.org:443/",
                       "--allow-host", "name:8080", "--follow-symlinks", "two", "--gzip", "never",
                       "--idle-timeout", "1.5m", "--", "--three"));
    assert_string_equal(settings.http.base_path, "/a/b");
    assert_string_equal(settings.http.cors_origins[0], "https://example.org");
    assert_string_equal(settings.http.allowed_hosts[0], "name");
    assert_true(settings.catalog.follow_symlinks);
    assert_int_equal(settings.http.gzip, HTTP_GZIP_NEVER);
    assert_int_equal(settings.http.idle_seconds, 90);
    assert_int_equal(settings.operand_count, 3);
    assert_string_equal(settings.operands[1], "two");
    assert_string_equal(settings.operands[2], "--three");
}

static void a_config_file_may_come_from_notepad(void **)
{
    const char *path = scratch_file("\xef\xbb\xbf{\r\n\"// note\": 1, \"token-file\": \"t\",\r\n"
                                    "\"follow-symlinks\": true, \"cache\": 1048576.0}\r\n");
    read_settings(LIST("--config", path));
    size_t folder = (size_t)(strrchr(path, '/') - path);
    assert_memory_equal(settings.http.token_file, path, folder);
    assert_string_equal(settings.http.token_file + folder, "/t");
    assert_true(settings.catalog.follow_symlinks);
    assert_int_equal(settings.catalog.cache_bytes, 1 << 20);
}

static void a_bad_flag_is_named_with_what_it_accepts(void **)
{
    expect_refusal("--cache", "lots", "--cache: expected a size such as 256M");
    expect_refusal("--threads", "0", "--threads: expected a whole number from 1 to 1024, not '0'");
    expect_refusal("--threads", NULL, "--threads: needs a value");
    expect_refusal("--gzip", "maybe", "--gzip: expected auto|always|never");
    expect_refusal("--listen", "127.0.0.1:70000", "--listen: expected HOST:PORT");
    expect_refusal("--base-path", "/a/../b", "--base-path: expected a path");
    expect_refusal("--cors", "example.org", "--cors: expected an origin");
    expect_refusal("--cache-control", "a\r\nb: c", "not 'a\\x0d\\x0ab: c'");
    expect_refusal("--token-file", "", "--token-file: expected a path");
    expect_refusal("--tls-cert", "cert.pem", "--tls-key");
    expect_refusal("--cahce", "1M", "--cahce: unknown option; the nearest is cache");
    expect_refusal("another", NULL, "one folder");

    setenv("SLABD_MAX_DEPTH", "deep", 1);
    expect_refusal(NULL, NULL, "SLABD_MAX_DEPTH: expected a whole number");
    unsetenv("SLABD_MAX_DEPTH");
}

static void a_bad_config_file_is_explained(void **)
{
    expect_refusal("--config", scratch_file("{\n\"cache\": 1,\n}"), "line 3, column 1");
    expect_refusal("--config", scratch_file("[]"), "expected an object");
    expect_refusal("--config", scratch_file("{\"cache\": 1, \"cache\": 2}"), "duplicate");
    expect_refusal("--config", scratch_file("{\"thread\": 1}"), "the nearest is threads");
    expect_refusal("--config", scratch_file("{\"threads\": 1.5}"), "\"threads\": expected a whole");
    expect_refusal("--config", scratch_file("{\"threads\": [1]}"), "expected one value");
    expect_refusal("--config", scratch_file("{\"token-file\": true}"), "text in quotes");
    expect_refusal("--config", scratch_file("{\"config\": \"x\"}"), "cannot name another");
}

static void the_sample_config_serves_the_sample(void **)
{
    read_settings(LIST("--config", SAMPLE "/../slabd.json"));
    assert_string_equal(settings.root, SAMPLE "/../sample");
}

static void help_and_the_manual_cover_every_option(void **)
{
    const test_outcome *help = test_run(LIST("serve", "--help"));
    assert_int_equal(help->status, CLI_SUCCESS);
    assert_contains(help->out, "127.0.0.1:8080");
    const char *operations = file_text(FIXTURES "/../../docs/operations.md");
    for (size_t i = 0; cli_option_at(i); i++) {
        assert_contains(help->out, cli_option_at(i)->name);
        assert_contains(operations, cli_option_at(i)->name);
    }
    assert_contains(test_run(LIST("help", "--man"))->out, "\\-\\-max\\-chunk SIZE\n");
}

static void exit_statuses_tell_usage_from_failure(void **)
{
    assert_string_equal(test_run(LIST("--version"))->out, "slabd " SLAB_VERSION "\n");
    assert_int_equal(test_run(LIST("--help"))->status, CLI_SUCCESS);
    assert_int_equal(test_run(LIST(NULL))->status, CLI_USAGE);
    const test_outcome *outcome = test_run(LIST("srve"));
    assert_int_equal(outcome->status, CLI_USAGE);
    assert_contains(outcome->err, "the nearest is serve");
    outcome = test_run(LIST("serve", "/absent", "--listen", "127.0.0.1:0"));
    assert_int_equal(outcome->status, CLI_FAILURE);
    assert_contains(outcome->err, "/absent");
}

static void printed_names_cannot_drive_a_terminal(void **)
{
    char text[128] = "";
    FILE *to = fmemopen(text, sizeof text, "w");
    cli_print(to, "%s|%s\n", "caf\xc3\xa9 \xe6\xb8\xa9", "\033[2J\n\xc2\x9b\xb0");
    fclose(to);
    assert_string_equal(text, "caf\xc3\xa9 \xe6\xb8\xa9|\\x1b[2J\\x0a\\xc2\\x9b\\xb0\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_read_as_people_write_them),
        cmocka_unit_test(a_flag_beats_the_environment_which_beats_the_file),
        cmocka_unit_test(values_take_their_usual_form),
        cmocka_unit_test(a_config_file_may_come_from_notepad),
        cmocka_unit_test(a_bad_flag_is_named_with_what_it_accepts),
        cmocka_unit_test(a_bad_config_file_is_explained),
        cmocka_unit_test(the_sample_config_serves_the_sample),
        cmocka_unit_test(help_and_the_manual_cover_every_option),
        cmocka_unit_test(exit_statuses_tell_usage_from_failure),
        cmocka_unit_test(printed_names_cannot_drive_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
