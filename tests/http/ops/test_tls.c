/* HTTPS, with certificates made on the spot. */
#include "fixture.h"

#include <curl/curl.h>
#include <gnutls/x509.h>
#include <signal.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    const char *certificate, *key;
} identity;

static const char *save(gnutls_datum_t pem)
{
    const char *path = scratch_file("");
    test_write_file(path, pem.data, pem.size);
    gnutls_free(pem.data);
    return path;
}

/* Self-signed, for 127.0.0.1. */
static identity make_identity(void)
{
    gnutls_x509_privkey_t key;
    gnutls_x509_crt_t certificate;
    gnutls_x509_privkey_init(&key);
    gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA, 256, 0);
    gnutls_x509_crt_init(&certificate);
    gnutls_x509_crt_set_version(certificate, 3);
    gnutls_x509_crt_set_serial(certificate, "\1", 1);
    gnutls_x509_crt_set_dn(certificate, "CN=test", NULL);
    gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_IPADDRESS, "\177\0\0\1", 4, 0);
    gnutls_x509_crt_set_activation_time(certificate, time(NULL) - 3600);
    gnutls_x509_crt_set_expiration_time(certificate, time(NULL) + 3600);
    gnutls_x509_crt_set_key(certificate, key);
    assert_int_equal(gnutls_x509_crt_sign2(certificate, certificate, key, GNUTLS_DIG_SHA256, 0), 0);

    gnutls_datum_t certificate_text, key_text;
    gnutls_x509_crt_export2(certificate, GNUTLS_X509_FMT_PEM, &certificate_text);
    gnutls_x509_privkey_export2(key, GNUTLS_X509_FMT_PEM, &key_text);
    gnutls_x509_crt_deinit(certificate);
    gnutls_x509_privkey_deinit(key);
    return (identity){save(certificate_text), save(key_text)};
}

/* On a new connection that trusts only this certificate. */
static const test_reply *get_trusting(test_server *server, const char *certificate,
                                      const char *target)
{
    curl_easy_cleanup(server->curl);
    server->curl = curl_easy_init();
    curl_easy_setopt(server->curl, CURLOPT_CAINFO, certificate);
    return test_request(server, "GET", target, NULL);
}

static void start(test_server *server, identity own)
{
    test_server_start(server, SAMPLE, LIST("--tls-cert", own.certificate, "--tls-key", own.key));
    assert_contains(server->url, "https://");
}

static void https_carries_the_same_bytes(void **)
{
    static const char target[] = "/datasets/diffraction.h5/scan/detector/counts?rows=:";
    identity own = make_identity();
    test_server secure, plain;
    start(&secure, own);
    test_server_start(&plain, SAMPLE, NULL);
    const test_reply *got = get_trusting(&secure, own.certificate, target);
    const test_reply *wanted = test_request(&plain, "GET", target, NULL);
    assert_reply(got, 200, "");
    assert_int_equal(got->size, wanted->size);
    assert_memory_equal(got->body, wanted->body, wanted->size);

    const char *address = secure.url + strlen("https://");
    assert_int_equal(
        test_run(LIST("health", "--listen", address, "--tls-cert", own.certificate))->status, 0);
    assert_int_equal(test_run(LIST("health", "--listen", address))->status, 1);
    test_server_stop(&secure);
    test_server_stop(&plain);
}

static void hangup_swaps_the_certificate_only_for_a_whole_pair(void **)
{
    identity old = make_identity(), new = make_identity();
    identity live = {scratch_file(file_text(old.certificate)), scratch_file(file_text(old.key))};
    test_server server;
    start(&server, live);

    test_copy_file(new.certificate, live.certificate);
    kill(server.pid, SIGHUP);
    await_words(server.log, "reload failed");
    assert_reply(get_trusting(&server, old.certificate, "/healthz"), 200, "ok");

    test_copy_file(new.key, live.key);
    kill(server.pid, SIGHUP);
    await_words(server.log, "reloaded");
    assert_reply(get_trusting(&server, new.certificate, "/healthz"), 200, "ok");
    assert_int_equal(get_trusting(&server, old.certificate, "/healthz")->curl_code,
                     CURLE_PEER_FAILED_VERIFICATION);
    test_server_stop(&server);
}

static double processor_seconds(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    assert_int_equal(clock_getcpuclockid(pid, &clock), 0);
    assert_int_equal(clock_gettime(clock, &used), 0);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static void a_stalled_handshake_costs_little_and_ends(void **)
{
    identity own = make_identity();
    test_server server;
    test_server_start(
        &server, SAMPLE,
        LIST("--tls-cert", own.certificate, "--tls-key", own.key, "--idle-timeout", "1"));
    double before = processor_seconds(server.pid);
    int fd = test_connect(&server, "\x16\x03\x01"); /* how a ClientHello begins */
    char alert[64];
    assert_in_range(recv(fd, alert, sizeof alert, MSG_WAITALL), 0, sizeof alert - 1);
    assert_true(processor_seconds(server.pid) - before < 0.25);

    assert_reply(get_trusting(&server, own.certificate, "/healthz"), 200, "ok");
    await_metric(&server, "slabd_connections 1\n");
    close(fd);
    test_server_stop(&server);
}

static void a_bad_key_stops_the_start(void **)
{
    identity own = make_identity();
    const char *key = scratch_file("not a key");
    const test_outcome *outcome = test_run(LIST("serve", test_folder(), "--listen", "127.0.0.1:0",
                                                "--tls-cert", own.certificate, "--tls-key", key));
    assert_int_equal(outcome->status, 1);
    assert_contains(outcome->err, key);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(https_carries_the_same_bytes),
        cmocka_unit_test(hangup_swaps_the_certificate_only_for_a_whole_pair),
        cmocka_unit_test(a_stalled_handshake_costs_little_and_ends),
        cmocka_unit_test(a_bad_key_stops_the_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
