#include "ops/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_TEXT = 1 << 20 };

static slab_status read_all(FILE *file, const char *path, char *text, slab_error *err)
{
    static const char mark[] = "\xef\xbb\xbf";
    size_t size = fread(text, 1, LARGEST_TEXT + 1, file);
    if (ferror(file))
        return slab_fail(err, SLAB_IO, "%s: %s", path, strerror(errno));
    if (size > LARGEST_TEXT)
        return slab_fail(err, SLAB_INVALID, "%s: larger than 1 MiB; is it the right file?", path);
    if (memchr(text, 0, size))
        return slab_fail(err, SLAB_INVALID, "%s: binary or UTF-16; save it as UTF-8 text", path);
    text[size] = '\0';
    if (strncmp(text, mark, strlen(mark)) == 0)
        memmove(text, text + strlen(mark), size - strlen(mark) + 1);
    return SLAB_OK;
}

slab_status ops_read_text(const char *path, char **out, slab_error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return slab_fail(err, SLAB_IO, "%s: %s", path, strerror(errno));
    char *text = malloc(LARGEST_TEXT + 1);
    slab_status status = text ? read_all(file, path, text, err) : slab_no_memory(err);
    fclose(file);
    if (status == SLAB_OK)
        *out = text;
    else
        free(text);
    return status;
}
