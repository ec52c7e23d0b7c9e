#include "hdf5/shared.h"

#include "hdf5/fractal_heap.h"

/* Where a version 3 pointer says the message is. Otherwise it is in another object's header. */
#define IN_TABLE 1

static slab_status read_indexes(const slab_file *file, slab_cursor message, h5_shared_table *table,
                                slab_error *err)
{
    h5_block block = {.what = "shared message table", .signature = "SMTB", .checksummed = true};
    SLAB_TRY(h5_version(&message, block.what, 0, 0, NULL, err));
    block.address = h5_address(file, &message);
    table->count = slab_cursor_uint(&message, 1);
    SLAB_TRY(slab_cursor_status(&message, block.what, err));
    size_t entry_size = 14 + 2 * h5_superblock_of(file)->offset_size;
    block.size = H5_SIGNATURE_SIZE + table->count * entry_size + H5_CHECKSUM_SIZE;

    slab_arena *arena = slab_shared_arena(table);
    slab_cursor c;
    SLAB_TRY(h5_block_read(file, &block, arena, &c, err));
    table->indexes = slab_arena_alloc(arena, table->count + 1, sizeof *table->indexes);
    if (!table->indexes)
        return slab_no_memory(err);
    for (size_t i = 0; i < table->count; i++) {
        h5_shared_index *index = &table->indexes[i];
        SLAB_TRY(h5_version(&c, "shared message index", 0, 0, NULL, err));
        index->is_btree = slab_cursor_uint(&c, 1) == 1;
        /* By message type, as libhdf5 writes them; the specification numbers the bits otherwise. */
        index->types = (unsigned)slab_cursor_uint(&c, 2);
        slab_cursor_take(&c, 8); /* thresholds for writers */
        index->count = slab_cursor_uint(&c, 2);
        index->index = h5_address(file, &c);
        index->heap = h5_address(file, &c);
    }
    return SLAB_OK;
}

static slab_status read_table(const slab_file *file, h5_shared_table *table, slab_error *err)
{
    uint64_t address = h5_superblock_of(file)->extension;
    if (address == H5_UNDEFINED)
        return SLAB_OK;
    const h5_header *extension;
    SLAB_TRY(h5_header_load(file, address, &extension, err));
    const h5_message *message = h5_header_find(extension, H5_SHARED_TABLE_MESSAGE);
    slab_status status = message ? read_indexes(file, message->body, table, err) : SLAB_OK;
    slab_release(extension);
    return status;
}

static slab_status load_table(void *file, void **out, slab_error *err)
{
    h5_shared_table *table = slab_shared_new(sizeof *table);
    return table ? h5_deliver(read_table(file, table, err), table, out) : slab_no_memory(err);
}

slab_status h5_shared_table_load(const slab_file *file, const h5_shared_table **out,
                                 slab_error *err)
{
    return slab_cache_get(file->scope, &(slab_key){.load = load_table}, (void *)file, out, err);
}

static uint64_t heap_for(const h5_shared_table *table, unsigned type)
{
    if (type == H5_OLD_FILL_MESSAGE)
        type = H5_FILL_MESSAGE;
    for (size_t i = 0; i < table->count && type < H5_MESSAGE_TYPES; i++)
        if (table->indexes[i].types >> type & 1)
            return table->indexes[i].heap;
    return H5_UNDEFINED;
}

slab_status h5_shared_read(const slab_file *file, unsigned type, slab_cursor id, slab_arena *arena,
                           slab_cursor *out, slab_error *err)
{
    const h5_shared_table *table;
    SLAB_TRY(h5_shared_table_load(file, &table, err));
    uint64_t address = heap_for(table, type);
    slab_release(table);
    if (address == H5_UNDEFINED)
        return slab_corrupt(err, id.origin, "%s message is shared, but the file has no such table",
                            h5_message_name(type));
    h5_fractal_reader reader;
    SLAB_TRY(h5_fractal_open(file, address, &reader, err));
    slab_status status = h5_fractal_read(&reader, id, arena, out, err);
    h5_fractal_close(&reader);
    return status;
}

static slab_status follow(const slab_file *file, const h5_message *message, bool committed,
                          slab_arena *arena, slab_cursor *out, slab_error *err);

static slab_status copy_committed(const slab_file *file, const h5_header *owner, unsigned type,
                                  slab_arena *arena, slab_cursor *out, slab_error *err)
{
    const h5_message *message = h5_header_find(owner, type);
    if (!message)
        return slab_corrupt(err, owner->address,
                            "object header lacks the %s message that it shares",
                            h5_message_name(type));
    if (message->flags & H5_MESSAGE_SHARED)
        return follow(file, message, true, arena, out, err);
    *out = message->body;
    out->bytes = slab_arena_copy(arena, out->bytes, out->size);
    return out->bytes ? SLAB_OK : slab_no_memory(err);
}

/* A `committed` message may lie in the table, but not in yet another header. */
static slab_status follow(const slab_file *file, const h5_message *message, bool committed,
                          slab_arena *arena, slab_cursor *out, slab_error *err)
{
    slab_cursor c = message->body;
    unsigned version;
    SLAB_TRY(h5_version(&c, "shared message", 1, 3, &version, err));
    if (slab_cursor_uint(&c, 1) == IN_TABLE && version == 3)
        return h5_shared_read(file, message->type, slab_cursor_child(&c, H5_SHARED_ID_SIZE), arena,
                              out, err);
    if (committed)
        return slab_corrupt(err, c.origin, "shared message points to yet another object header");
    if (version == 1) /* padding, and the start of a symbol table entry */
        slab_cursor_take(&c, 6 + h5_superblock_of(file)->length_size);
    uint64_t address = h5_address(file, &c);
    SLAB_TRY(slab_cursor_status(&c, "shared message", err));

    const h5_header *owner;
    SLAB_TRY(h5_header_load(file, address, &owner, err));
    slab_status status = copy_committed(file, owner, message->type, arena, out, err);
    slab_release(owner);
    return status;
}

slab_status h5_message_body(const slab_file *file, const h5_message *message, slab_arena *arena,
                            slab_cursor *out, slab_error *err)
{
    if (message->flags & H5_MESSAGE_SHARED)
        return follow(file, message, false, arena, out, err);
    *out = message->body;
    return SLAB_OK;
}

slab_status h5_header_body(const slab_file *file, const h5_header *header, h5_message_type type,
                           slab_arena *arena, slab_cursor *out, slab_error *err)
{
    const h5_message *message = h5_header_find(header, type);
    *out = (slab_cursor){.origin = header->address};
    return message ? h5_message_body(file, message, arena, out, err) : SLAB_OK;
}
