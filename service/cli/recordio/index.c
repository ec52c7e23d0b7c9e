/* slabd index: lists every record of a file, keyed by its row number. */
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/recordio/output.h"
#include "cli/settings.h"
#include "slab/recordio.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

typedef struct {
    const char *path;
    slab_record_reader *reader;
    cli_output index;
    cli_progress progress;
    uint64_t count;
} indexer;

static slab_status list_records(indexer *job, slab_error *err)
{
    for (; !slab_record_reader_done(job->reader); job->count++) {
        uint64_t offset = slab_record_reader_tell(job->reader);
        if (slab_record_read(job->reader, NULL, err) != SLAB_OK) {
            if (slab_record_reader_truncated(job->reader))
                return SLAB_OK;
            return slab_error_prefix(err, offset ? "%s" : "%s is not a RecordIO file", job->path);
        }
        SLAB_TRY(cli_output_index_line(&job->index, job->count, offset, err));
        cli_progress_update(&job->progress, offset);
    }
    return SLAB_OK;
}

static slab_status write_index(indexer *job, int fd, bool force, slab_error *err)
{
    if (slab_record_reader_open(fd, &job->reader, err) != SLAB_OK)
        return slab_error_prefix(err, "%s", job->path);
    SLAB_TRY(cli_output_open_index(job->path, force, &job->index, err));
    job->progress = cli_progress_start("indexing", (uint64_t)lseek(fd, 0, SEEK_END));
    SLAB_TRY(list_records(job, err));
    SLAB_TRY(cli_output_finish(&job->index, err));
    return cli_output_publish(&job->index, err);
}

static void report(const indexer *job)
{
    if (slab_record_reader_truncated(job->reader))
        cli_print(stderr,
                  "slabd: %s is truncated: the record at offset %" PRIu64
                  " is incomplete, and is left out\n",
                  job->path, slab_record_reader_tell(job->reader));
    cli_print(stdout, "%s: %" PRIu64 " record%s\n", job->index.path, job->count,
              job->count == 1 ? "" : "s");
}

static int index_file(const char *path, bool force)
{
    slab_error err;
    indexer job = {.path = path};
    int fd = open(path, O_RDONLY | O_NONBLOCK);
    slab_status status =
        fd < 0 ? slab_fail_errno(&err, errno, path) : write_index(&job, fd, force, &err);
    cli_progress_clear(&job.progress);
    if (status == SLAB_OK)
        report(&job);
    cli_output_discard(&job.index);
    slab_record_reader_free(job.reader);
    if (fd >= 0)
        close(fd);
    return status == SLAB_OK ? CLI_SUCCESS : cli_failure("%s", err.message);
}

int cli_index(int argc, char **argv)
{
    bool force = false;
    cli_settings settings;
    int status =
        cli_settings_read(argc, argv, (cli_flag[]){{"force", &force, NULL}, {}}, &settings);
    if (status == CLI_SUCCESS)
        status = settings.operand_count == 1
                     ? index_file(settings.operands[0], force)
                     : cli_usage_error("index takes one file, as in: slabd index train.rec");
    cli_settings_clear(&settings);
    return status;
}
