#include "server.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 64 };

static pid_t spawn(const char *const *first, const char *const *rest, const char *out,
                   const char *err)
{
    const char *argv[MOST_ARGUMENTS] = {SLABD};
    size_t count = 1;
    while (*first && count < MOST_ARGUMENTS - 1)
        argv[count++] = *first++;
    while (rest && *rest && count < MOST_ARGUMENTS - 1)
        argv[count++] = *rest++;
    test_write_file(out, "", 0);
    test_write_file(err, "", 0);
    pid_t pid = fork();
    assert_true(pid >= 0);
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(open(out, O_WRONLY | O_APPEND | O_CLOEXEC), STDOUT_FILENO);
        dup2(open(err, O_WRONLY | O_APPEND | O_CLOEXEC), STDERR_FILENO);
        execv(SLABD, (char **)argv);
        _exit(127);
    }
    return pid;
}

static int exit_status(pid_t pid)
{
    int status = 0;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static const char *output_path(const char *name)
{
    static const char *folder;
    if (!folder)
        folder = test_folder();
    return test_path(folder, name);
}

const test_outcome *test_run(const char *const *arguments)
{
    static test_outcome outcome;
    free(outcome.out);
    free(outcome.err);
    const char *out = output_path("out"), *err = output_path("err");
    outcome.status = exit_status(spawn(arguments, NULL, out, err));
    outcome.out = (char *)test_read_file(out, &outcome.out_size);
    outcome.err = (char *)test_read_file(err, NULL);
    return &outcome;
}

/* The first URL in the log, without its base path. */
static bool find_url(test_server *server)
{
    static const char host[] = "://127.0.0.1:";
    char *log = (char *)test_read_file(server->log, NULL);
    const char *at = strstr(log, host);
    if (at && strchr(at, '\n')) {
        server->port = (int)strtol(at + strlen(host), NULL, 10);
        snprintf(server->url, sizeof server->url, "%s%s%d", at[-1] == 's' ? "https" : "http", host,
                 server->port);
    }
    free(log);
    return server->port != 0;
}

static void fail_with_log(const test_server *server, const char *what)
{
    char *log = (char *)test_read_file(server->log, NULL);
    print_error("%s\n", what);
    fputs(log, stderr);
    free(log);
    fail();
}

void test_server_start(test_server *server, const char *root, const char *const *options)
{
    static unsigned started;
    *server = (test_server){};
    snprintf(server->log, sizeof server->log, "%s%u", output_path("log"), started++);
    server->pid =
        spawn(LIST("serve", root, "--listen", "127.0.0.1:0"), options, server->log, server->log);
    for (int tries = 0; !find_url(server); tries++) {
        if (tries == 10000 || waitpid(server->pid, NULL, WNOHANG))
            fail_with_log(server, "the server did not start:");
        usleep(2000);
    }
    server->curl = curl_easy_init();
    assert_non_null(server->curl);
}

static void clear_reply(test_reply *reply)
{
    free(reply->headers);
    free(reply->body);
    json_decref(reply->json);
    *reply = (test_reply){};
}

void test_server_stop(test_server *server)
{
    clear_reply(&server->reply);
    curl_easy_cleanup(server->curl);
    server->curl = NULL;
    kill(server->pid, SIGTERM);
    if (exit_status(server->pid) != 0)
        fail_with_log(server, "the server did not exit cleanly:");
}

const test_reply *test_request(test_server *server, const char *method, const char *target,
                               const char *const *headers)
{
    struct curl_slist *list = NULL;
    for (; headers && *headers; headers++)
        list = curl_slist_append(list, *headers);
    test_reply reply = {};
    size_t header_size;
    FILE *head = open_memstream(&reply.headers, &header_size);
    FILE *body = open_memstream(&reply.body, &reply.size);

    CURL *curl = server->curl;
    curl_easy_setopt(curl, CURLOPT_URL, server->url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_REQUEST_TARGET, target);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)(strcmp(method, "HEAD") == 0));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, head);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, 120L);
    reply.curl_code = (int)curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
    curl_slist_free_all(list);
    fclose(head);
    fclose(body);

    reply.json = json_loadb(reply.body, reply.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    clear_reply(&server->reply);
    server->reply = reply;
    return &server->reply;
}

const test_reply *test_get(test_server *server, const char *target, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, target);
    int length = vasprintf(&text, target, arguments);
    va_end(arguments);
    assert_true(length >= 0);
    const test_reply *reply = test_request(server, "GET", text, NULL);
    free(text);
    return reply;
}

const char *test_header(const test_reply *reply, const char *name)
{
    static char values[8][1024];
    static unsigned next;
    char *value = values[next++ % 8];
    snprintf(value, sizeof values[0], "\n%s: ", name);
    const char *at = strcasestr(reply->headers, value);
    if (!at)
        return NULL;
    at += strlen(value);
    snprintf(value, sizeof values[0], "%.*s", (int)strcspn(at, "\r"), at);
    return value;
}

void test_expect_reply(const test_reply *reply, long status, const char *words, const char *file,
                       int line)
{
    if (reply->status != status || reply->curl_code) {
        print_error("status %ld (%s), not %ld: %.500s\n", reply->status,
                    curl_easy_strerror((CURLcode)reply->curl_code), status, reply->body);
        _fail(file, line);
    }
    test_contains(reply->body, words, file, line);
}

int test_connect(const test_server *server, const char *text)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_true(fd >= 0);
    struct timeval patience = {.tv_sec = 20};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)server->port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(send(fd, text, strlen(text), MSG_NOSIGNAL), strlen(text));
    return fd;
}
