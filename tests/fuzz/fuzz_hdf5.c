/* A whole file: every object's links, attributes, dimensions, first and last values, header and
 * B-trees. */
#include "hdf5/inspect/verify.h"
#include "slab/effort.h"
#include "slab/hash.h"
#include "slab/json.h"

#include <stdlib.h>

enum { MOST_OBJECTS = 40, MOST_LOOKUPS = 4, MOST_NODES = 4, MOST_CHUNKS = 50, MOST_ELEMENTS = 512 };

/* A small file can describe a long job, which is no fault. */
#define NANOSECONDS_PER_INPUT 30000000

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

static slab_error err;

/* Inserting or erasing a byte would spoil every address after it, so this changes a short window in
 * place. It prefers windows that hold something: much of a file is reserved space. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    enum { WINDOW = 16, TRIES = 20, CUT_ONE_IN = 200 };
    static const uint8_t zeros[WINDOW];
    if (size <= WINDOW)
        return LLVMFuzzerMutate(bytes, size, room);
    size_t at = 0;
    for (unsigned i = 0; i < TRIES && (i == 0 || memcmp(bytes + at, zeros, WINDOW) == 0); i++)
        at = slab_hash(&seed, sizeof seed, i) % (size - WINDOW);
    LLVMFuzzerMutate(bytes + at, WINDOW, WINDOW);
    return seed % CUT_ONE_IN ? size : at + WINDOW;
}

/* The encoder trusts values to be well formed, so it finds those that are not. */
static void encode(const slab_type *type, const slab_shape *shape, const uint8_t *bytes)
{
    slab_chain json = {};
    slab_json_values(&json, type, shape, bytes, SLAB_JSON_PLAIN);
    slab_json_type(&json, type);
    slab_chain_clear(&json);
}

static void read_attributes(const slab_node *node)
{
    const slab_attributes *attributes;
    if (slab_node_attributes(node, &attributes, &err) != SLAB_OK)
        return;
    for (size_t i = 0; i < attributes->count; i++) {
        const slab_attribute *item = &attributes->items[i];
        slab_shape shape = slab_attribute_shape(item);
        if (!item->error)
            encode(item->type, &shape, item->bytes);
    }
    slab_release(attributes);
}

static void read_group(const slab_node *group)
{
    const slab_listing *listing;
    if (slab_node_links(group, &listing, &err) != SLAB_OK)
        return;
    for (size_t i = 0; i < listing->count; i += 1 + listing->count / MOST_LOOKUPS) {
        slab_node child = {};
        slab_node_lookup(group, listing->links[i].name, &child, &err);
        slab_node_release(&child);
    }
    slab_release(listing);
}

static void read_values(const slab_node *dataset, const slab_selection *whole, uint64_t position)
{
    const slab_type *type = dataset->object->type;
    slab_read_options options = {.fill_missing = true, .most_bytes = SLAB_PIECE_BYTES};
    slab_selection part = *whole;
    slab_box_cut(&whole->box, position, slab_divide_up(MOST_ELEMENTS, type->stored.size), NULL,
                 &part.box);
    part.count = slab_box_count(&part.box);
    slab_chain values = {};
    if (slab_hdf5_format.prepare(dataset, &part, &options, &err) == SLAB_OK &&
        slab_hdf5_format.read(dataset, &part.box, &options, &values, &err) == SLAB_OK) {
        if (type->size && values.length != part.count * type->size)
            abort();
        encode(type, &(slab_shape){.rank = 1, .dims = {part.count}}, slab_chain_flatten(&values));
    }
    slab_chain_clear(&values);
}

static void read_dataset(const slab_node *dataset)
{
    const slab_dimensions *dimensions = NULL;
    slab_node_dimensions(dataset, &dimensions, &err);
    slab_release(dimensions);
    slab_selection whole;
    slab_selection_whole(&dataset->object->shape, &whole);
    if (whole.count == 0)
        return;
    read_values(dataset, &whole, 0);
    read_values(dataset, &whole, whole.count - 1);
}

typedef struct {
    unsigned count;
    json_int_t address; /* of the last */
} nodes_seen;

static slab_status see_node(void *context, unsigned level, json_t *node, slab_error *stop)
{
    nodes_seen *seen = context;
    seen->address = json_integer_value(json_object_get(node, "address"));
    return ++seen->count < MOST_NODES + level ? SLAB_OK : slab_fail(stop, SLAB_LIMIT, "enough");
}

static slab_status count_chunk(void *count, const slab_chunk_entry *, bool *stop, slab_error *)
{
    *stop = ++*(unsigned *)count == MOST_CHUNKS;
    return SLAB_OK;
}

static void inspect(slab_inspection *inspection)
{
    json_t *document;
    slab_inspect_object(inspection, &document, &err);
    json_decref(document);
    for (size_t i = 0; i < inspection->tree_count; i++) {
        nodes_seen seen = {};
        slab_inspect_tree(inspection, i, see_node, &seen, &err);
        slab_inspect_node(inspection, (uint64_t)seen.address, &document, &err);
        json_decref(document);
    }
    slab_inspect_chunks(inspection, NULL, count_chunk, &(unsigned){}, &err);
}

static void read_object(const slab_node *root, uint64_t address)
{
    slab_inspection *inspection;
    if (h5_inspection_open(root, address, &inspection, &err) != SLAB_OK)
        return;
    inspect(inspection);
    const slab_node *node = slab_inspect_subject(inspection);
    if (inspection->readable)
        read_attributes(node);
    if (inspection->readable && node->object->kind == SLAB_GROUP)
        read_group(node);
    if (node->object->kind == SLAB_DATASET)
        read_dataset(node);
    slab_inspect_close(inspection);
}

static void read_file(const slab_node *root)
{
    const h5_paths *paths;
    if (root->file->format != &slab_hdf5_format ||
        h5_paths_load(root->session, root->file, &paths, &err) != SLAB_OK)
        return;
    for (size_t i = 0; i < slab_min(h5_paths_count(paths), MOST_OBJECTS); i++)
        read_object(root, h5_paths_address(paths, i));
    slab_release(paths);
    h5_verify_file_bookkeeping(root->file, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static slab_catalog *catalog;
    slab_options options = slab_default_options();
    options.limits.chunk_bytes = SLAB_PIECE_BYTES;
    if (!catalog && slab_catalog_open(".", &options, &catalog, &err) != SLAB_OK)
        abort();
    slab_session *session = slab_session_new(catalog);
    slab_session_set_deadline(session, slab_now() + NANOSECONDS_PER_INPUT);
    slab_effort_begin(UINT64_C(1) << 60, false); /* so that no retry pauses */
    slab_node root = {};
    if (slab_open_memory(session, bytes, size, &root, &err) == SLAB_OK)
        read_file(&root);
    slab_effort_end();
    slab_node_release(&root);
    slab_session_free(session);
    return 0;
}
