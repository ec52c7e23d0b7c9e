/* Request threads append lines to a backlog, and one thread writes it out. If the disk or the
 * pipe cannot keep up, lines are dropped and counted, and serving goes on. */
#include "ops/access_log.h"

#include "slab/json.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <netdb.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { LARGEST_BACKLOG = 4 << 20, GATHER_MICROSECONDS = 2000, CLOSING_SECONDS = 2 };

struct ops_access_log {
    const char *path;
    int fd; /* reopening swaps the file behind this number */
    pthread_t writer;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    slab_chain backlog;
    uint64_t dropped;
    bool closing;
};

static void write_time(slab_chain *out)
{
    struct timespec now;
    struct tm parts;
    char text[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(text, sizeof text, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    slab_chain_printf(out, "\"%s.%03ldZ\"", text, now.tv_nsec / 1000000);
}

static void write_peer(slab_chain *out, const struct sockaddr *peer)
{
    char host[NI_MAXHOST];
    bool known = peer && getnameinfo(peer, sizeof(struct sockaddr_storage), host, sizeof host, NULL,
                                     0, NI_NUMERICHOST) == 0;
    slab_json_string(out, known ? host : NULL);
}

static void write_text(slab_chain *out, const char *text)
{
    slab_json_bytes(out, text ? text : "", text ? strlen(text) : 0, SLAB_JSON_ASCII);
}

/* No route takes a token in its query, but people try: the target ends where one would begin. */
static void write_target(slab_chain *out, const char *target)
{
    static const char name[] = "token=";
    const char *query = target ? strchr(target, '?') : NULL;
    const char *secret = query ? strcasestr(query, name) : NULL;
    if (secret)
        slab_json_bytes(out, target, (size_t)(secret - target) + strlen(name), SLAB_JSON_ASCII);
    else
        write_text(out, target);
}

static void write_line(slab_chain *out, const ops_access *access)
{
    slab_chain_text(out, "{\"time\":");
    write_time(out);
    slab_chain_text(out, ",\"peer\":");
    write_peer(out, access->peer);
    slab_chain_text(out, ",\"method\":");
    write_text(out, access->method);
    slab_chain_text(out, ",\"target\":");
    write_target(out, access->target);
    uint64_t microseconds = access->nanoseconds / 1000;
    slab_chain_printf(
        out, ",\"status\":%u,\"bytes\":%" PRIu64 ",\"seconds\":%" PRIu64 ".%06u,\"complete\":%s}\n",
        access->status, access->bytes, microseconds / 1000000, (unsigned)(microseconds % 1000000),
        access->complete ? "true" : "false");
}

void ops_access_log_write(ops_access_log *log, const ops_access *access)
{
    slab_chain line = {};
    write_line(&line, access);
    const uint8_t *bytes = slab_chain_flatten(&line);
    pthread_mutex_lock(&log->lock);
    if (bytes && log->backlog.length < LARGEST_BACKLOG)
        slab_chain_write(&log->backlog, bytes, line.length);
    else
        log->dropped++;
    pthread_cond_signal(&log->changed);
    pthread_mutex_unlock(&log->lock);
    slab_chain_clear(&line);
}

/* Waits for lines and takes them all. False once the log is closed and empty. */
static bool take_backlog(ops_access_log *log, slab_chain *lines)
{
    pthread_mutex_lock(&log->lock);
    while (!log->backlog.length && !log->backlog.failed && !log->closing)
        pthread_cond_wait(&log->changed, &log->lock);
    if (log->dropped)
        slab_chain_printf(&log->backlog, "{\"dropped\":%" PRIu64 "}\n", log->dropped);
    log->dropped = 0;
    *lines = log->backlog;
    log->backlog = (slab_chain){};
    bool more = lines->count || lines->failed || !log->closing;
    pthread_mutex_unlock(&log->lock);
    return more;
}

/* Gives up at the first error: a full disk must not stop the server. */
static void write_fully(int fd, slab_span span)
{
    for (size_t done = 0; done < span.size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, span.bytes + done, span.size - done));
        if (written <= 0)
            return;
        done += (size_t)written;
    }
}

static void *run_writer(void *context)
{
    ops_access_log *log = context;
    for (slab_chain lines; take_backlog(log, &lines); usleep(GATHER_MICROSECONDS)) {
        for (size_t i = 0; i < lines.count; i++)
            write_fully(log->fd, lines.spans[i]);
        slab_chain_clear(&lines);
    }
    return NULL;
}

static slab_status open_file(const char *path, int *fd, slab_error *err)
{
    *fd = strcmp(path, "-") == 0 ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                 : open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0640);
    if (*fd < 0)
        return slab_fail(err, SLAB_IO, "access-log: %s: %s", path, strerror(errno));
    return SLAB_OK;
}

slab_status ops_access_log_open(const char *path, ops_access_log **out, slab_error *err)
{
    int fd;
    SLAB_TRY(open_file(path, &fd, err));
    ops_access_log *log = malloc(sizeof *log);
    if (log)
        *log = (ops_access_log){.path = path,
                                .fd = fd,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER};
    int failure = log ? pthread_create(&log->writer, NULL, run_writer, log) : ENOMEM;
    if (failure) {
        close(fd);
        free(log);
        return slab_fail(err, SLAB_NO_MEMORY, "access-log: %s", strerror(failure));
    }
    *out = log;
    return SLAB_OK;
}

slab_status ops_access_log_reopen(ops_access_log *log, slab_error *err)
{
    int fd;
    SLAB_TRY(open_file(log->path, &fd, err));
    slab_status status = SLAB_OK;
    if (dup3(fd, log->fd, O_CLOEXEC) < 0)
        status = slab_fail_errno(err, errno, "access-log");
    close(fd);
    return status;
}

void ops_access_log_close(ops_access_log *log)
{
    if (!log)
        return;
    pthread_mutex_lock(&log->lock);
    log->closing = true;
    pthread_cond_signal(&log->changed);
    pthread_mutex_unlock(&log->lock);
    /* A pipe that nobody reads must not keep the process alive: its writer is left behind. */
    struct timespec deadline = {.tv_sec = time(NULL) + 1 + CLOSING_SECONDS};
    if (pthread_timedjoin_np(log->writer, NULL, &deadline) != 0)
        return;
    close(log->fd);
    free(log);
}
