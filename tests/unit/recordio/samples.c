#include "samples.h"

#include <stdio.h>

void add_part(slab_chain *file, uint32_t flag, const void *bytes, size_t size)
{
    slab_chain_text(file, MAGIC);
    slab_chain_write(file, &(uint32_t){flag << 29 | (uint32_t)size}, 4);
    slab_chain_write(file, bytes, size);
    slab_chain_write(file, "\0\0\0", -size % 4);
}

void add_text(slab_chain *file, const char *text)
{
    add_part(file, 0, text, strlen(text));
}

void add_image(slab_chain *file, uint64_t id, uint32_t count, const float *labels,
               const char *image)
{
    slab_chain payload = {};
    slab_image_header header = {.label_count = count, .label = count ? 0 : labels[0], .id = id};
    slab_chain_write(&payload, &header, sizeof header);
    slab_chain_write(&payload, labels, count * sizeof *labels);
    slab_chain_text(&payload, image);
    add_part(file, 0, slab_chain_flatten(&payload), payload.length);
    slab_chain_clear(&payload);
}

static void store(slab_chain *file, const char *path, const char *mode)
{
    FILE *stream = fopen(path, mode);
    assert_non_null(stream);
    for (size_t i = 0; i < file->count; i++)
        assert_int_equal(fwrite(file->spans[i].bytes, 1, file->spans[i].size, stream),
                         file->spans[i].size);
    assert_int_equal(fclose(stream), 0);
    slab_chain_clear(file);
}

void save(slab_chain *file, const char *folder, const char *name)
{
    store(file, test_path(folder, name), "w");
}

void append(slab_chain *file, const char *folder, const char *name)
{
    store(file, test_path(folder, name), "a");
}

void save_text(const char *text, const char *folder, const char *name)
{
    test_write_file(test_path(folder, name), text, strlen(text));
}
