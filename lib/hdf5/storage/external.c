#include "hdf5/storage/external.h"

#include "hdf5/local_heap.h"

static slab_status parse_segments(const h5_local_heap *heap, slab_cursor *c, slab_arena *arena,
                                  h5_raw_files *files, slab_error *err)
{
    const slab_file *file = heap->file;
    uint64_t total = 0, name_bytes = 0;
    for (size_t i = 0; i < files->count; i++) {
        h5_raw_segment *s = &files->segments[i];
        uint64_t name = h5_length(file, c);
        s->offset = h5_length(file, c);
        s->start = total;
        s->end = total =
            slab_saturated_sum(total, h5_optional(c, h5_superblock_of(file)->length_size));
        SLAB_TRY(slab_cursor_status(c, "external data files message", err));
        SLAB_TRY(h5_local_heap_text(heap, name, arena, &s->name, err));
        name_bytes += strlen(s->name);
        if (name_bytes > heap->size)
            return slab_corrupt(err, c->origin, "names of external data files overlap");
    }
    return SLAB_OK;
}

slab_status h5_raw_files_parse(const slab_file *file, slab_cursor body, slab_arena *arena,
                               const h5_raw_files **out, slab_error *err)
{
    SLAB_TRY(h5_version(&body, "external data files message", 1, 1, NULL, err));
    slab_cursor_take(&body, 5); /* reserved, and the slots allocated */
    size_t count = slab_cursor_uint(&body, 2);
    uint64_t address = h5_address(file, &body);
    SLAB_TRY(slab_cursor_status(&body, "external data files message", err));
    if (count > slab_cursor_left(&body))
        return slab_corrupt(err, body.origin,
                            "external data files message counts more files than it holds");
    h5_raw_files *files =
        slab_arena_alloc(arena, 1, sizeof *files + count * sizeof(h5_raw_segment));
    if (!files)
        return slab_no_memory(err);
    files->count = count;
    *out = files;
    h5_local_heap heap;
    SLAB_TRY(h5_local_heap_open(file, address, &heap, err));
    return parse_segments(&heap, &body, arena, files, err);
}

uint64_t h5_raw_files_size(const h5_raw_files *files)
{
    return files->count ? files->segments[files->count - 1].end : 0;
}

/* The first that ends after `offset`. */
static const h5_raw_segment *find_segment(const h5_raw_files *files, uint64_t offset)
{
    size_t low = 0, high = files->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (files->segments[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return &files->segments[low];
}

static slab_status read_file(const slab_node *node, const char *name, uint64_t offset, uint8_t *to,
                             size_t size, slab_error *err)
{
    slab_file *file;
    slab_status status = slab_open_beside(node->session, node->file, name, &file, err);
    if (status == SLAB_NOT_FOUND)
        return slab_fail(err, SLAB_MISSING_SOURCE,
                         "the data is stored in the file '%s', which is absent; put it beside %s",
                         basename(name), node->file->path);
    SLAB_TRY(status);
    size_t present = offset < file->source.size ? slab_min(size, file->source.size - offset) : 0;
    if (to)
        memset(to + present, 0, size - present);
    if (to && present)
        status = slab_source_read(&file->source, offset, to, present, "external raw data", err);
    slab_release(file);
    return status;
}

slab_status h5_read_external(const slab_node *node, uint64_t offset, uint8_t *to, size_t size,
                             slab_error *err)
{
    const h5_raw_segment *s = find_segment(h5_dataset_of(node)->raw_files, offset);
    for (size_t done = 0, part; done < size; done += part, s++) {
        part = slab_min(size - done, s->end - (offset + done));
        if (part)
            SLAB_TRY(read_file(node, s->name,
                               slab_saturated_sum(s->offset, offset + done - s->start),
                               to ? to + done : NULL, part, err));
    }
    return SLAB_OK;
}
