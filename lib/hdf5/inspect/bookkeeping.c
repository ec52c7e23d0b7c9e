/* Structures that no reader needs, but that have checksums: free-space managers (specification
 * III.H) and the lists of shared messages (III.I). */
#include "hdf5/inspect/verify.h"

#include "hdf5/fractal_heap.h"
#include "hdf5/shared.h"

/* A location, a hash, and the longer of the two forms of what follows. */
#define SHARED_RECORD_SIZE 17
#define FILE_MANAGERS 12

static slab_status check_block(const slab_file *file, h5_block block, slab_error *err)
{
    if (block.address == H5_UNDEFINED)
        return SLAB_OK;
    block.checksummed = true;
    slab_arena scratch = {};
    slab_status status = h5_block_read(file, &block, &scratch, &(slab_cursor){}, err);
    slab_arena_clear(&scratch);
    return status;
}

/* Its header ends with the address, used size and allocated size of its list of sections. */
static slab_status check_manager(const slab_file *file, uint64_t address, slab_error *err)
{
    /* A writer that has the file open has not written them yet. */
    if (address == H5_UNDEFINED || file->source.growing)
        return SLAB_OK;
    size_t length_size = h5_superblock_of(file)->length_size;
    size_t counters = 10 + 5 * length_size;
    h5_block header = {.what = "free-space manager",
                       .signature = "FSHD",
                       .address = address,
                       .size = H5_SIGNATURE_SIZE + counters + h5_superblock_of(file)->offset_size +
                               2 * length_size + H5_CHECKSUM_SIZE,
                       .checksummed = true};
    h5_block sections = {.what = "free-space section list", .signature = "FSSE"};
    slab_arena scratch = {};
    slab_cursor c = {};
    slab_status status = h5_block_read(file, &header, &scratch, &c, err);
    slab_cursor_take(&c, counters);
    sections.address = h5_address(file, &c);
    sections.size = h5_length(file, &c);
    slab_arena_clear(&scratch);
    return status == SLAB_OK ? check_block(file, sections, err) : status;
}

slab_status h5_verify_heap_bookkeeping(const slab_file *file, uint64_t heap, slab_error *err)
{
    if (heap == H5_UNDEFINED)
        return SLAB_OK;
    h5_fractal_reader reader;
    SLAB_TRY(h5_fractal_open(file, heap, &reader, err));
    slab_status status = check_manager(file, reader.heap->free_space, err);
    h5_fractal_close(&reader);
    return status;
}

static slab_status check_shared_list(const slab_file *file, const h5_shared_index *index,
                                     slab_error *err)
{
    h5_block list = {.what = "shared message list",
                     .signature = "SMLI",
                     .address = index->index,
                     .size =
                         H5_SIGNATURE_SIZE + index->count * SHARED_RECORD_SIZE + H5_CHECKSUM_SIZE};
    SLAB_TRY(check_block(file, list, err));
    return h5_verify_heap_bookkeeping(file, index->heap, err);
}

static slab_status check_shared_lists(const slab_file *file, slab_error *err)
{
    const h5_shared_table *table;
    SLAB_TRY(h5_shared_table_load(file, &table, err));
    slab_status status = SLAB_OK;
    for (size_t i = 0; i < table->count && status == SLAB_OK; i++)
        if (!table->indexes[i].is_btree)
            status = check_shared_list(file, &table->indexes[i], err);
    slab_release(table);
    return status;
}

/* The file space info message names the file's own managers, if they persist:
 *
 *   version, strategy, persist, threshold, page size, page threshold:2, end, managers
 *
 * Version 0 is passed over, because early libraries wrote two different layouts under it. */
static slab_status check_file_managers(const slab_file *file, slab_cursor c, slab_error *err)
{
    if (slab_cursor_uint(&c, 1) != 1)
        return SLAB_OK;
    const h5_superblock *superblock = h5_superblock_of(file);
    slab_cursor_take(&c, 1);
    bool persist = slab_cursor_uint(&c, 1);
    slab_cursor_take(&c, 2 * superblock->length_size + 2 + superblock->offset_size);
    for (unsigned i = 0; persist && i < FILE_MANAGERS; i++) {
        uint64_t address = h5_address(file, &c);
        SLAB_TRY(slab_cursor_status(&c, "file space info message", err));
        SLAB_TRY(check_manager(file, address, err));
    }
    return SLAB_OK;
}

slab_status h5_verify_file_bookkeeping(const slab_file *file, slab_error *err)
{
    if (h5_superblock_of(file)->extension == H5_UNDEFINED)
        return SLAB_OK;
    SLAB_TRY(check_shared_lists(file, err));
    const h5_header *extension;
    SLAB_TRY(h5_header_load(file, h5_superblock_of(file)->extension, &extension, err));
    const h5_message *space = h5_header_find(extension, H5_FILE_SPACE_MESSAGE);
    slab_status status = space ? check_file_managers(file, space->body, err) : SLAB_OK;
    slab_release(extension);
    return status;
}
