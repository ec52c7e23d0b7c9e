/* slabd verify: one line for each problem, and one for each file. */
#include "cli/commands.h"
#include "cli/local.h"
#include "cli/progress.h"
#include "slab/inspect.h"

#include <inttypes.h>

typedef struct {
    const char *name;
    cli_progress progress;
    slab_verify_counts counts;
} check;

static void print_problem(void *context, const char *path, const slab_error *problem)
{
    check *c = context;
    cli_progress_clear(&c->progress);
    cli_print(stdout, "%s: %s: %s%s\n", c->name, path,
              problem->kind == SLAB_CORRUPT ? "" : "not checked: ", problem->message);
    fflush(stdout);
}

static void show_progress(void *context, uint64_t done, uint64_t total)
{
    check *c = context;
    c->progress.total = total;
    cli_progress_update(&c->progress, done);
}

static slab_status verify_local(check *c, const cli_local *local, slab_error *err)
{
    slab_session *session = slab_session_new(local->catalog);
    if (!session)
        return slab_no_memory(err);
    slab_node root = {};
    slab_status status = slab_lookup(session, local->path, &root, err);
    if (status == SLAB_OK)
        status = slab_verify(&root, &(slab_verify_observer){print_problem, show_progress, c},
                             &c->counts, err);
    slab_node_release(&root);
    slab_session_free(session);
    return status;
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static int print_verdict(const check *c)
{
    uint64_t objects = c->counts.objects, problems = c->counts.damaged + c->counts.unchecked;
    if (problems == 0) {
        cli_print(stdout, "%s: ok, %" PRIu64 " object%s\n", c->name, objects, plural(objects));
        return CLI_SUCCESS;
    }
    cli_print(stdout, "%s: %s, %" PRIu64 " problem%s in %" PRIu64 " object%s\n", c->name,
              c->counts.damaged ? "DAMAGED" : "INCOMPLETE", problems, plural(problems), objects,
              plural(objects));
    return CLI_FAILURE;
}

static int verify_file(const cli_settings *settings, const char *name)
{
    check c = {.name = name, .progress = cli_progress_start(name, 0)};
    cli_local local;
    slab_error err;
    slab_status status = cli_local_open(settings, name, &local, &err);
    if (status == SLAB_OK)
        status = verify_local(&c, &local, &err);
    if (status == SLAB_CORRUPT) { /* too damaged to open, which is a verdict too */
        print_problem(&c, "/", &err);
        c.counts.damaged++;
        status = SLAB_OK;
    }
    cli_local_close(&local);
    cli_progress_clear(&c.progress);
    int result = status == SLAB_OK ? print_verdict(&c) : cli_failure("%s: %s", name, err.message);
    fflush(stdout);
    return result;
}

static int verify_files(const cli_settings *settings)
{
    if (settings->operand_count == 0)
        return cli_usage_error("verify takes one or more files");
    int status = CLI_SUCCESS;
    for (int i = 0; i < settings->operand_count; i++)
        if (verify_file(settings, settings->operands[i]) != CLI_SUCCESS)
            status = CLI_FAILURE;
    return status;
}

int cli_verify(int argc, char **argv)
{
    cli_settings settings;
    int status = cli_settings_read(argc, argv, NULL, &settings);
    if (status == CLI_SUCCESS)
        status = verify_files(&settings);
    cli_settings_clear(&settings);
    return status;
}
