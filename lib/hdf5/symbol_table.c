/* Old groups: a version 1 B-tree over symbol table nodes, sorted by names in a local heap.
 *
 *   node    "SNOD", version, 0, entries:2, entries
 *   entry   name, object header, kind of hint:4, padding:4, hint:16 */
#include "hdf5/group.h"

#define NODE_PREFIX_SIZE 8
/* The hint is then the target, in the heap. */
#define SOFT_LINK_HINT 2

typedef struct {
    const h5_link_walk *walk;
    h5_local_heap heap;
    uint64_t gathered; /* bytes of entries and their text */
    /* A key that could not be read, which ends the walk. */
    bool failed;
    slab_error *err;
} table_walk;

slab_status h5_symbol_table_parse(const slab_file *file, slab_cursor body, h5_symbol_table *out,
                                  slab_error *err)
{
    out->tree = (h5_btree1){.root = h5_address(file, &body),
                            .type = H5_GROUP_NODES,
                            .key_size = h5_superblock_of(file)->length_size};
    out->heap = h5_address(file, &body);
    return slab_cursor_status(&body, "symbol table message", err);
}

static size_t entry_size(const slab_file *file)
{
    return h5_superblock_of(file)->length_size + h5_superblock_of(file)->offset_size + 24;
}

static slab_status read_text(table_walk *table, uint64_t offset, slab_arena *scratch,
                             const char **out, slab_error *err)
{
    SLAB_TRY(h5_local_heap_text(&table->heap, offset, scratch, out, err));
    table->gathered += entry_size(table->heap.file) + strlen(*out);
    if (table->gathered > h5_allowance(table->heap.file))
        return slab_corrupt(err, table->heap.address, "symbol table repeats its names endlessly");
    return SLAB_OK;
}

static slab_status visit_entry(table_walk *table, slab_cursor entry, slab_arena *scratch,
                               slab_error *err)
{
    const h5_link_walk *walk = table->walk;
    slab_link link = {.kind = SLAB_HARD_LINK};
    SLAB_TRY(read_text(table, h5_length(walk->file, &entry), scratch, &link.name, err));
    if (!*link.name)
        return slab_corrupt(err, entry.origin, "symbol table entry has no name");
    if (walk->only && strcmp(link.name, walk->only) != 0)
        return SLAB_OK;
    uint64_t address = h5_address(walk->file, &entry);
    if (slab_cursor_uint(&entry, 4) == SOFT_LINK_HINT) {
        link.kind = SLAB_SOFT_LINK;
        slab_cursor_take(&entry, 4);
        SLAB_TRY(read_text(table, slab_cursor_uint(&entry, 4), scratch, &link.target, err));
    } else {
        link.id = address;
    }
    return walk->visit(walk->context, &link, err);
}

static slab_status visit_entries(table_walk *table, uint64_t address, slab_arena *scratch,
                                 slab_error *err)
{
    const slab_file *file = table->heap.file;
    h5_block block = {.what = "symbol table node",
                      .signature = "SNOD",
                      .address = address,
                      .size = NODE_PREFIX_SIZE};
    slab_cursor c;
    SLAB_TRY(h5_block_read(file, &block, scratch, &c, err));
    SLAB_TRY(h5_version(&c, block.what, 1, 1, NULL, err));
    slab_cursor_take(&c, 1);
    uint64_t count = slab_cursor_uint(&c, 2);

    h5_block entries = {
        .what = block.what, .address = address + block.size, .size = count * entry_size(file)};
    SLAB_TRY(h5_block_read(file, &entries, scratch, &c, err));
    for (uint64_t i = 0; i < count; i++)
        SLAB_TRY(visit_entry(table, slab_cursor_child(&c, entry_size(file)), scratch, err));
    return SLAB_OK;
}

static slab_status visit_node(table_walk *table, uint64_t address, slab_error *err)
{
    slab_arena scratch = {};
    slab_status status = visit_entries(table, address, &scratch, err);
    slab_arena_clear(&scratch);
    return status;
}

slab_status h5_symbol_node_walk(const h5_local_heap *heap, uint64_t address,
                                const h5_link_walk *walk, slab_error *err)
{
    return visit_node(&(table_walk){.walk = walk, .heap = *heap}, address, err);
}

static slab_status visit_record(void *context, slab_cursor record, slab_error *err)
{
    table_walk *table = context;
    h5_length(table->heap.file, &record);
    return visit_node(table, h5_address(table->heap.file, &record), err);
}

/* A child holds the names after its key, so one whose key is the very name lies beyond it. */
static int locate_name(void *context, slab_cursor record)
{
    table_walk *table = context;
    slab_arena scratch = {};
    const char *key = NULL;
    table->failed = table->failed || read_text(table, h5_length(table->heap.file, &record),
                                               &scratch, &key, table->err) != SLAB_OK;
    int side = !table->failed && strcmp(key, table->walk->only) < 0 ? -1 : 1;
    slab_arena_clear(&scratch);
    return side;
}

slab_status h5_symbol_table_walk(const h5_symbol_table *table, const h5_link_walk *walk,
                                 slab_error *err)
{
    table_walk state = {.walk = walk, .err = err};
    SLAB_TRY(h5_local_heap_open(walk->file, table->heap, &state.heap, err));
    h5_walk records = {.locate = walk->only ? locate_name : NULL,
                       .visit = visit_record,
                       .context = &state,
                       .done = &state.failed,
                       .session = walk->session};
    SLAB_TRY(h5_btree1_walk(walk->file, &table->tree, &records, err));
    return state.failed ? err->kind : SLAB_OK;
}
