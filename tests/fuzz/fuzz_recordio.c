/* The RecordIO reader, and a file's datasets with and without an index. Beyond not crashing, the
 * parts must hold each record once, and a dataset must show only what the reader finds. */
#include "recordio/column.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SEPARATOR "\findex"
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static slab_error err;
static char folder[] = "/tmp/fuzz-recordio-XXXXXX";

static const char *path_of(const char *name)
{
    static char path[sizeof folder + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void remove_folder(void)
{
    unlink(path_of("a.rec"));
    unlink(path_of("a.idx"));
    rmdir(folder);
}

/* The index is found by name, so these must be real files. */
static slab_catalog *scratch_catalog(void)
{
    static slab_catalog *catalog;
    if (!catalog) {
        REQUIRE(mkdtemp(folder) && slab_catalog_open(folder, NULL, &catalog, &err) == SLAB_OK);
        atexit(remove_folder);
    }
    return catalog;
}

static void save(const char *name, const uint8_t *bytes, size_t size)
{
    unlink(path_of(name)); /* truncating it instead would make ext4 wait for the disk */
    FILE *stream = fopen(path_of(name), "w");
    REQUIRE(stream && fwrite(bytes, 1, size, stream) == size && fclose(stream) == 0);
}

static uint64_t count_records(slab_record_reader *reader, uint64_t parts)
{
    uint64_t count = 0;
    slab_record record;
    for (uint64_t i = 0; i < parts && slab_record_reader_part(reader, i, parts, &err) == SLAB_OK;
         i++)
        while (slab_record_read(reader, &record, &err) == SLAB_OK)
            count++;
    return count;
}

static void compare_rows(const slab_node *records, slab_record_reader *reader)
{
    for (uint64_t row = 0; row < records->object->shape.dims[0] && row < 8; row++) {
        slab_chain value = {};
        slab_record record = {};
        slab_record_reader_seek(reader, slab_row_offset(slab_node_table(records), row));
        if (slab_read(records, &(slab_query){.rows = (char[]){(char)('0' + row), 0}}, &value,
                      &err) == SLAB_OK) {
            REQUIRE(slab_record_read(reader, &record, &err) == SLAB_OK);
            REQUIRE(value.length == record.size);
            REQUIRE(!record.size || !memcmp(slab_chain_flatten(&value), record.bytes, record.size));
        }
        slab_chain_clear(&value);
    }
}

static void read_dataset(slab_session *session, const char *path, slab_record_reader *reader)
{
    static const slab_query queries[] = {
        {.format = "json"},
        {.part = "1/2", .format = "recordio"},
        {.rows = "::2", .join = "plain"},
        {.select = "...,1::2", .join = "dmlc"},
        {.key = "1"},
    };
    slab_node dataset;
    if (slab_lookup(session, path, &dataset, &err) != SLAB_OK)
        return;
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
        slab_chain reply = {};
        slab_read(&dataset, &queries[i], &reply, &err);
        slab_chain_clear(&reply);
    }
    if (strcmp(slab_node_format(&dataset), "recordio") == 0 && dataset.object->id == SLAB_RECORDS)
        compare_rows(&dataset, reader);
    slab_node_release(&dataset);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *separator = memmem(data, size, SEPARATOR, strlen(SEPARATOR));
    size_t file_size = separator ? (size_t)(separator - data) : size;
    size_t index_at = separator ? file_size + strlen(SEPARATOR) : size;

    slab_record_reader *reader;
    REQUIRE(slab_record_reader_over(data, file_size, &reader, &err) == SLAB_OK);
    REQUIRE(count_records(reader, 2 + size % 7) == count_records(reader, 1));
    REQUIRE(slab_record_reader_part(reader, 0, 1, &err) == SLAB_OK);

    slab_session *session = slab_session_new(scratch_catalog());
    save("a.rec", data, file_size);
    save("a.idx", data + index_at, size - index_at);
    static const char *const paths[] = {"a.rec/records", "a.rec/sizes", "a.rec/keys",
                                        "a.rec/labels",  "a.rec/ids",   "a.rec/images"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        read_dataset(session, paths[i], reader);
    slab_session_free(session);
    slab_record_reader_free(reader);
    return 0;
}
