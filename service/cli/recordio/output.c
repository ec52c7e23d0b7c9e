#include "cli/recordio/output.h"

#include "slab/recordio.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_OUTPUTS = 2 };

static const char *_Atomic unpublished[MOST_OUTPUTS];

static void remove_and_stop(int number)
{
    for (size_t i = 0; i < MOST_OUTPUTS; i++)
        if (unpublished[i])
            unlink(unpublished[i]);
    raise(number);
}

static void catch_interrupts(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    struct sigaction action = {.sa_handler = remove_and_stop, .sa_flags = SA_RESETHAND}, before;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    signal(SIGXFSZ, SIG_IGN); /* a size limit is then an error, as a full disk is */
}

static void replace_unpublished(const char *old, const char *new)
{
    for (size_t i = 0; i < MOST_OUTPUTS; i++)
        if (unpublished[i] == old) {
            unpublished[i] = new;
            return;
        }
}

static slab_status check_vacant(const cli_output *output, slab_error *err)
{
    struct stat status;
    if (lstat(output->path, &status) != 0)
        return SLAB_OK;
    if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
        return slab_fail(err, SLAB_INVALID, "%s exists and is not a file", output->path);
    if (!output->replace)
        return slab_fail(err, SLAB_INVALID, "%s exists; --force replaces it", output->path);
    return SLAB_OK;
}

slab_status cli_output_open(const char *path, bool replace, cli_output *out, slab_error *err)
{
    const char *slash = strrchr(path, '/');
    int folder_size = slash ? (int)(slash + 1 - path) : 0;
    if (snprintf(out->path, PATH_MAX, "%s", path) >= PATH_MAX ||
        snprintf(out->temporary, PATH_MAX, "%.*s.slabd-XXXXXX", folder_size, path) >= PATH_MAX)
        return slab_fail_errno(err, ENAMETOOLONG, path);
    out->replace = replace;
    SLAB_TRY(check_vacant(out, err));

    catch_interrupts();
    int fd = mkstemp(out->temporary);
    if (fd < 0)
        return slab_fail_errno(err, errno, path);
    replace_unpublished(NULL, out->temporary);
    mode_t mask = umask(0);
    umask(mask);
    fchmod(fd, DEFFILEMODE & ~mask); /* some file systems have no modes to set */
    out->stream = fdopen(fd, "w");
    if (!out->stream) {
        close(fd);
        return slab_no_memory(err);
    }
    return SLAB_OK;
}

slab_status cli_output_open_index(const char *records, bool replace, cli_output *out,
                                  slab_error *err)
{
    char path[PATH_MAX];
    if (!slab_record_index_path(records, path, sizeof path))
        return slab_fail_errno(err, ENAMETOOLONG, records);
    return cli_output_open(path, replace, out, err);
}

slab_status cli_output_index_line(cli_output *index, uint64_t key, uint64_t offset, slab_error *err)
{
    if (fprintf(index->stream, "%" PRIu64 "\t%" PRIu64 "\n", key, offset) < 0)
        return slab_fail_errno(err, errno, index->path);
    return SLAB_OK;
}

slab_status cli_output_finish(cli_output *output, slab_error *err)
{
    FILE *stream = output->stream;
    output->stream = NULL;
    if (fclose(stream) != 0)
        return slab_fail_errno(err, errno, output->path);
    return check_vacant(output, err);
}

slab_status cli_output_publish(cli_output *output, slab_error *err)
{
    if (rename(output->temporary, output->path) != 0)
        return slab_fail_errno(err, errno, output->path);
    replace_unpublished(output->temporary, NULL);
    return SLAB_OK;
}

void cli_output_discard(cli_output *output)
{
    if (output->stream)
        fclose(output->stream);
    output->stream = NULL;
    for (size_t i = 0; i < MOST_OUTPUTS; i++)
        if (unpublished[i] == output->temporary) {
            unlink(output->temporary);
            unpublished[i] = NULL;
        }
}
