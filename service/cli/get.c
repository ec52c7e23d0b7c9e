/* slabd get: the reply of /datasets on standard output, without a server. */
#include "api/routes.h"
#include "cli/commands.h"
#include "cli/local.h"
#include "cli/progress.h"
#include "slab/effort.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 10000 };

static slab_status write_out(slab_chain *chain, slab_error *err)
{
    for (size_t i = 0; i < chain->count; i++)
        if (fwrite(chain->spans[i].bytes, 1, chain->spans[i].size, stdout) != chain->spans[i].size)
            return slab_fail_errno(err, errno, "standard output");
    slab_chain_clear(chain);
    return fflush(stdout) == 0 ? SLAB_OK : slab_fail_errno(err, errno, "standard output");
}

static slab_status write_reply(api_reply *reply, slab_error *err)
{
    while (reply->stream && !slab_stream_done(reply->stream)) {
        SLAB_TRY(slab_stream_pull(reply->stream, &reply->body, err));
        SLAB_TRY(write_out(&reply->body, err));
    }
    return write_out(&reply->body, err);
}

/* Whether the files changed before the reply's wait was over. */
static bool wait_for_change(slab_session *session, const api_reply *reply, uint64_t start)
{
    while (slab_now() - start < reply->wait) {
        usleep(POLL_MICROSECONDS);
        if (slab_session_outdated(session))
            return true;
    }
    return false;
}

static slab_status answer(slab_catalog *catalog, api_request *request, slab_error *err)
{
    uint64_t start = slab_now();
    for (;;) {
        request->session = slab_session_new(catalog);
        if (!request->session)
            return slab_no_memory(err);
        api_reply reply = {};
        slab_status status = api_handle(request, &reply, err);
        bool again = status == SLAB_OK && wait_for_change(request->session, &reply, start);
        if (status == SLAB_OK && !again)
            status = write_reply(&reply, err);
        api_reply_clear(&reply);
        slab_session_free(request->session);
        if (!again)
            return status;
    }
}

/* The path is a shell's, and is taken as it is. The query is a URL's. */
static slab_status get(const cli_settings *settings, const char *path, const char *query,
                       slab_error *err)
{
    char *target;
    if (asprintf(&target, "/%s?%s", api_datasets_route.name, query) < 0)
        return slab_no_memory(err);
    api_request request;
    cli_local local = {};
    slab_status status = api_request_parse(target, "", &request, err);
    if (status == SLAB_OK)
        status = cli_local_open(settings, path, &local, err);
    if (status == SLAB_OK) {
        request.path = local.path;
        status = answer(local.catalog, &request, err);
    }
    cli_local_close(&local);
    api_request_clear(&request);
    free(target);
    return status;
}

int cli_get(int argc, char **argv)
{
    cli_settings settings;
    int result = cli_settings_read(argc, argv, NULL, &settings);
    if (result == CLI_SUCCESS && settings.operand_count != 1)
        result = cli_usage_error("get takes one argument, such as 'a.h5/g/d?rows=0:10&format=csv'");
    if (result == CLI_SUCCESS) {
        char *query = settings.operands[0], *path = strsep(&query, "?");
        for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
            path[--length] = '\0';
        slab_error err;
        if (get(&settings, path, query ? query : "", &err) != SLAB_OK)
            result = cli_failure("%s: %s", path, err.message);
    }
    cli_settings_clear(&settings);
    return result;
}
