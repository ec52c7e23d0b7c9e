#include "oracle.h"

#include "model/selection.h"

#include "hdf5/storage/dataset.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 3, MOST_ROW_ITEMS = 6 };

static bench only;

int bench_close(void **)
{
    slab_chain_clear(&only.chain);
    slab_node_release(&only.node);
    slab_session_free(only.session);
    slab_catalog_close(only.catalog);
    slab_pool_free(only.pool);
    only = (bench){};
    return 0;
}

bench *bench_open(const char *root, const slab_options *options)
{
    slab_error err;
    bench_close(NULL);
    assert_ok(slab_pool_new(THREADS, 0, &only.pool, &err));
    slab_options threaded = options ? *options : slab_default_options();
    threaded.pool = only.pool;
    assert_ok(slab_catalog_open(root, &threaded, &only.catalog, &err));
    return &only;
}

slab_status bench_lookup(bench *b, const char *file, const char *name, slab_error *err)
{
    slab_chain_clear(&b->chain);
    slab_node_release(&b->node);
    slab_session_free(b->session);
    b->session = slab_session_new(b->catalog);
    assert_non_null(b->session);
    return slab_lookup(b->session, test_path(file, name), &b->node, err);
}

const slab_node *bench_node(bench *b, const char *file, const char *name)
{
    slab_error err;
    assert_ok(bench_lookup(b, file, name, &err));
    return &b->node;
}

slab_status bench_read(bench *b, const char *file, const char *name, slab_query query,
                       slab_error *err)
{
    SLAB_TRY(bench_lookup(b, file, name, err));
    return slab_read(&b->node, &query, &b->chain, err);
}

const char *bench_json(bench *b, const char *file, const char *name, slab_query query)
{
    slab_error err;
    query.format = "json";
    assert_ok(bench_read(b, file, name, query, &err));
    return test_text(&b->chain);
}

bench *bench_fill(const char *file, const char *name, uint64_t offset, const void *bytes,
                  size_t size)
{
    const slab_node *node = bench_node(bench_open(STORAGE, NULL), file, name);
    off_t at = (off_t)(h5_dataset_of(node)->layout.address + offset);
    const char *folder = test_folder();
    test_copy_file(test_path(STORAGE, file), test_path(folder, file));
    int fd = open(test_path(folder, file), O_WRONLY);
    assert_int_equal(ftruncate(fd, (off_t)h5_superblock_of(node->file)->end), 0);
    assert_int_equal(pwrite(fd, bytes, size, at), size);
    close(fd);
    return bench_open(folder, NULL);
}

uint8_t *counting(const slab_object *dataset)
{
    size_t count = slab_shape_count(&dataset->shape), size = dataset->type->size;
    uint8_t *bytes = malloc(count * size);
    assert_non_null(bytes);
    for (uint64_t value = 1; value <= count; value++)
        memcpy(bytes + (value - 1) * size, &value, size);
    return bytes;
}

/* A selection, as the text of a parameter and as the elements that it means. */
typedef struct {
    const slab_shape *shape;
    size_t size;
    const uint8_t *all;
    slab_slice axes[SLAB_MAX_RANK];
    slab_chain text, expected;
} trial;

static void expect_from(trial *t, unsigned axis, uint64_t index)
{
    if (axis == t->shape->rank) {
        slab_chain_write(&t->expected, t->all + index * t->size, t->size);
        return;
    }
    const slab_slice *slice = &t->axes[axis];
    for (uint64_t i = 0; i < slice->count; i++)
        expect_from(t, axis + 1, index * t->shape->dims[axis] + slice->start + i * slice->step);
}

static void choose_slice(trial *t, unsigned axis, uint64_t *seed)
{
    uint64_t length = t->shape->dims[axis], kind = test_below(seed, 5);
    uint64_t start = kind == 0 ? 0 : test_below(seed, length);
    uint64_t stop = kind == 0 ? length : start + 1 + test_below(seed, length - start);
    uint64_t step = kind < 3 ? 1 : 2 + test_below(seed, kind == 3 ? 3 : length);
    if (kind == 1) {
        stop = start + 1;
        slab_chain_printf(&t->text, "%" PRIu64, start);
    } else {
        slab_chain_printf(&t->text, "%" PRIu64 ":%" PRIu64 ":%" PRIu64, start, stop, step);
    }
    t->axes[axis] = (slab_slice){start, step, (stop - start + step - 1) / step};
}

static slab_query choose_box(trial *t, uint64_t *seed)
{
    for (unsigned axis = 0; axis < t->shape->rank; axis++) {
        slab_chain_text(&t->text, axis ? "," : "");
        choose_slice(t, axis, seed);
    }
    expect_from(t, 0, 0);
    return (slab_query){.select = test_text(&t->text)};
}

static slab_query choose_rows(trial *t, uint64_t *seed)
{
    for (uint64_t i = 0, items = 1 + test_below(seed, MOST_ROW_ITEMS); i < items; i++) {
        slab_chain_text(&t->text, i ? "," : "");
        choose_slice(t, 0, seed);
        expect_from(t, 0, 0);
    }
    return (slab_query){.rows = test_text(&t->text)};
}

static slab_query choose_part(trial *t, uint64_t *seed)
{
    uint64_t parts = 1 + test_below(seed, 5), part = test_below(seed, parts);
    uint64_t first = part * t->shape->dims[0] / parts, end = (part + 1) * t->shape->dims[0] / parts;
    slab_chain_printf(&t->text, "%" PRIu64 "/%" PRIu64, part, parts);
    t->axes[0] = (slab_slice){first, 1, end - first};
    expect_from(t, 0, 0);
    return (slab_query){.part = test_text(&t->text)};
}

static slab_query choose(trial *t, unsigned number, uint64_t *seed)
{
    for (unsigned axis = 0; axis < t->shape->rank; axis++)
        t->axes[axis] = (slab_slice){0, 1, t->shape->dims[axis]};
    if (number == 0 || t->shape->rank == 0) {
        expect_from(t, 0, 0);
        return (slab_query){};
    }
    uint64_t kind = test_below(seed, 8);
    return kind == 0 ? choose_part(t, seed) : kind < 3 ? choose_rows(t, seed) : choose_box(t, seed);
}

static void read_in_pieces(bench *b, const slab_query *query, size_t allowance)
{
    slab_error err;
    slab_stream *stream;
    assert_ok(slab_stream_open(&b->node, query, &stream, &err));
    while (!slab_stream_done(stream))
        assert_ok(slab_stream_next(stream, allowance, &b->chain, &err));
    slab_stream_close(stream);
}

void expect_elements(bench *b, const uint8_t *expected, unsigned selections)
{
    slab_error err;
    const slab_object *object = b->node.object;
    uint64_t seed = object->id;
    for (unsigned number = 0; number <= selections; number++) {
        trial t = {.shape = &object->shape, .size = object->type->size, .all = expected};
        slab_query query = choose(&t, (number + 1) % (selections + 1), &seed);
        slab_chain_clear(&b->chain);
        if (number % 3 == 2)
            read_in_pieces(b, &query, 1 + t.expected.length / (2 + test_below(&seed, 20)));
        else
            assert_ok(slab_read(&b->node, &query, &b->chain, &err));
        if (b->chain.length != t.expected.length ||
            memcmp(test_text(&b->chain), test_text(&t.expected), t.expected.length) != 0)
            fail_msg("%s: the dataset at %" PRIu64 " differs for '%s'",
                     slab_node_file_path(&b->node), object->id, test_text(&t.text));
        slab_chain_clear(&t.text);
        slab_chain_clear(&t.expected);
    }
}

void expect_counting(bench *b, const char *file, const char *name, unsigned selections)
{
    uint8_t *expected = counting(bench_node(b, file, name)->object);
    expect_elements(b, expected, selections);
    free(expected);
}
