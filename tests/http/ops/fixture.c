#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *scratch_file(const char *text)
{
    static const char *folder;
    static char paths[128][128];
    static size_t count;
    if (!folder)
        folder = test_folder();
    assert_true(count < sizeof paths / sizeof paths[0]);
    snprintf(paths[count], sizeof paths[0], "%s/file%zu", folder, count);
    rewrite(paths[count], text);
    return paths[count++];
}

void rewrite(const char *path, const char *text)
{
    test_write_file(path, text, strlen(text));
}

const char *file_text(const char *path)
{
    static char *text;
    free(text);
    text = (char *)test_read_file(path, NULL);
    return text;
}

void await_words(const char *path, const char *words)
{
    for (int tries = 0; tries < 15000 && !strstr(file_text(path), words); tries++)
        usleep(2000);
    assert_contains(file_text(path), words);
}

void await_metric(test_server *server, const char *line)
{
    for (int tries = 0; tries < 15000 && !strstr(test_get(server, "/metrics")->body, line); tries++)
        usleep(2000);
    assert_contains(server->reply.body, line);
}
