/* slabd pack: writes files as MXNet's image records, with their bytes as they are. */
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/recordio/output.h"
#include "cli/recordio/samples.h"
#include "cli/settings.h"
#include "slab/chain.h"
#include "slab/recordio.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *path, *folder, *list;
    bool force;
    cli_output records, index;
    cli_samples samples;
    slab_record_writer *writer;
    cli_progress progress;
    uint64_t other_files; /* that are no known kind of image */
} packer;

static slab_status read_exactly(int fd, const char *path, uint8_t *to, size_t size, slab_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = read(fd, to + done, size - done);
        if (got < 0)
            return slab_fail_errno(err, errno, path);
        if (got == 0)
            return slab_fail(err, SLAB_BUSY, "%s shrank while it was being read", path);
        done += (size_t)got;
    }
    return SLAB_OK;
}

/* Makes the header, any further labels, and the file's bytes. Release `out` whatever the result. */
static slab_status load_payload(packer *job, const cli_sample *sample, int fd, slab_block **out,
                                slab_error *err)
{
    slab_image_header header = {.id = sample->key};
    if (sample->label_count == 1)
        header.label = sample->labels[0];
    else
        header.label_count = sample->label_count;
    size_t labels_size = header.label_count * sizeof(float);

    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return slab_fail(err, SLAB_INVALID, "%s is not a regular file", sample->path);
    size_t size = (size_t)file.st_size;
    if (sizeof header + labels_size + size >= SLAB_RECORD_LIMIT)
        return slab_fail(err, SLAB_LIMIT, "%s is too large: a record holds less than 512 MiB",
                         sample->path);
    *out = slab_block_new(sizeof header + labels_size + size);
    if (!*out)
        return slab_no_memory(err);
    uint8_t *image =
        mempcpy(mempcpy((*out)->bytes, &header, sizeof header), sample->labels, labels_size);
    SLAB_TRY(read_exactly(fd, sample->path, image, size, err));
    job->other_files += !slab_image_media_type(image, size);
    return SLAB_OK;
}

static slab_status pack_sample(packer *job, const cli_sample *sample, slab_error *err)
{
    SLAB_TRY(
        cli_output_index_line(&job->index, sample->key, slab_record_writer_tell(job->writer), err));
    slab_block *payload = NULL;
    int fd = open(sample->path, O_RDONLY | O_NONBLOCK);
    slab_status status = fd < 0 ? slab_fail_errno(err, errno, sample->path)
                                : load_payload(job, sample, fd, &payload, err);
    if (status != SLAB_OK && job->list)
        slab_error_prefix(err, "%s: line %" PRIu64, job->list, sample->line);
    if (status == SLAB_OK && payload &&
        slab_record_write(job->writer, payload->bytes, payload->size, err) != SLAB_OK)
        status = slab_error_prefix(err, "%s", job->path);
    slab_release(payload);
    if (fd >= 0)
        close(fd);
    return status;
}

static slab_status find_samples(packer *job, slab_error *err)
{
    const char *outputs[] = {job->records.path, job->index.path, NULL};
    SLAB_TRY(job->list ? cli_samples_from_list(job->list, job->folder, &job->samples, err)
                       : cli_samples_from_folder(job->folder, outputs, &job->samples, err));
    if (job->samples.count == 0)
        return slab_fail(err, SLAB_INVALID, "%s has no files to pack",
                         job->list ? job->list : job->folder);
    return SLAB_OK;
}

static slab_status write_samples(packer *job, slab_error *err)
{
    job->writer = slab_record_writer_new(fileno(job->records.stream));
    if (!job->writer)
        return slab_no_memory(err);
    job->progress = cli_progress_start("packing", job->samples.count);
    uint64_t done = 0;
    for (const cli_sample *sample = job->samples.first; sample; sample = sample->next) {
        SLAB_TRY(pack_sample(job, sample, err));
        cli_progress_update(&job->progress, ++done);
    }
    if (slab_record_writer_flush(job->writer, err) != SLAB_OK)
        return slab_error_prefix(err, "%s", job->path);
    return SLAB_OK;
}

/* In this order, no moment shows records without their own index. */
static slab_status publish(packer *job, slab_error *err)
{
    SLAB_TRY(cli_output_finish(&job->records, err));
    SLAB_TRY(cli_output_finish(&job->index, err));
    if (job->force && unlink(job->path) != 0 && errno != ENOENT)
        return slab_fail_errno(err, errno, job->path);
    SLAB_TRY(cli_output_publish(&job->index, err));
    return cli_output_publish(&job->records, err);
}

static slab_status pack(packer *job, slab_error *err)
{
    SLAB_TRY(cli_output_open(job->path, job->force, &job->records, err));
    SLAB_TRY(cli_output_open_index(job->path, job->force, &job->index, err));
    SLAB_TRY(find_samples(job, err));
    SLAB_TRY(write_samples(job, err));
    return publish(job, err);
}

static void report(const packer *job)
{
    if (job->other_files)
        cli_print(stderr,
                  "slabd: %" PRIu64 " of the files are no known kind of image; they are served in "
                  "`records` but not in `images`\n",
                  job->other_files);
    cli_print(stdout, "%s: %" PRIu64 " record%s, %" PRIu64 " bytes, indexed in %s\n", job->path,
              job->samples.count, job->samples.count == 1 ? "" : "s",
              slab_record_writer_tell(job->writer), job->index.path);
}

static int run(packer *job, const cli_settings *settings)
{
    if (settings->operand_count < (job->list ? 1 : 2) || settings->operand_count > 2)
        return cli_usage_error("pack takes the file to write, and a folder or --list FILE.lst");
    job->path = settings->operands[0];
    job->folder = settings->operand_count == 2 ? settings->operands[1] : NULL;

    slab_error err;
    slab_status status = pack(job, &err);
    cli_progress_clear(&job->progress);
    if (status == SLAB_OK)
        report(job);
    slab_record_writer_free(job->writer);
    cli_samples_clear(&job->samples);
    cli_output_discard(&job->records);
    cli_output_discard(&job->index);
    return status == SLAB_OK ? CLI_SUCCESS : cli_failure("%s", err.message);
}

int cli_pack(int argc, char **argv)
{
    packer job = {};
    const cli_flag flags[] = {{"force", &job.force, NULL}, {"list", NULL, &job.list}, {}};
    cli_settings settings;
    int status = cli_settings_read(argc, argv, flags, &settings);
    if (status == CLI_SUCCESS)
        status = run(&job, &settings);
    cli_settings_clear(&settings);
    return status;
}
