/* An object header is a prefix and a chunk of messages, some of which point to further chunks.
 *
 *   version 1   prefix    version, 0, messages:2, references:4, size:4, padding:4
 *               message   type:2, size:2, flags, padding:3, body
 *   version 2   prefix    "OHDR", version, flags, [times:16], [attribute limits:4], size:1-8
 *               message   type, size:2, flags, [creation order:2], body
 *
 * In version 2 every chunk ends with a checksum, and further chunks begin with "OCHK". */
#include "hdf5/header.h"

#include "hdf5/address_map.h"

#include <stdlib.h>

#define OLD_PREFIX_SIZE 16
#define OLD_MESSAGE_PREFIX_SIZE 8

enum {
    SIZE_WIDTH_BITS = 0x03,
    TRACKS_ATTRIBUTE_ORDER = 0x04,
    HAS_ATTRIBUTE_LIMITS = 0x10,
    HAS_TIMES = 0x20,
};

/* A message flag: a reader that does not know the type must not open the object. */
#define MESSAGE_IS_VITAL 0x80

typedef struct {
    const slab_file *file;
    h5_header *header;
    h5_message *messages; /* header->count of them */
    size_t capacity;
    size_t message_prefix_size;
    uint64_t size; /* of the chunks so far */
    h5_address_map chunks;
    slab_arena scratch;
} parser;

static slab_status read_messages(parser *p, slab_cursor c, slab_error *err)
{
    size_t type_width = p->header->version == 1 ? 2 : 1;
    /* A gap too small for a message may be left at the end. */
    while (slab_cursor_left(&c) >= p->message_prefix_size) {
        slab_cursor prefix = slab_cursor_child(&c, p->message_prefix_size);
        h5_message message = {.type = (unsigned)slab_cursor_uint(&prefix, type_width)};
        message.body = slab_cursor_child(&c, slab_cursor_uint(&prefix, 2));
        message.flags = (unsigned)slab_cursor_uint(&prefix, 1);
        if (c.failed)
            return slab_corrupt(err, prefix.origin, "%s message runs past its object header",
                                h5_message_name(message.type));
        if (message.type >= H5_MESSAGE_TYPES && (message.flags & MESSAGE_IS_VITAL))
            return slab_fail(err, SLAB_UNSUPPORTED, "header messages of type %u are not supported",
                             message.type);
        if (!slab_array_reserve(&p->messages, &p->capacity, p->header->count, sizeof message))
            return slab_no_memory(err);
        p->messages[p->header->count++] = message;
    }
    return SLAB_OK;
}

/* The messages begin `skip` bytes after any signature. */
static slab_status read_chunk(parser *p, h5_block block, size_t skip, slab_error *err)
{
    if (h5_address_map_find(&p->chunks, block.address) != H5_ABSENT ||
        p->size > h5_allowance(p->file))
        return slab_corrupt(err, block.address, "object header continuations form a cycle");
    SLAB_TRY(h5_address_map_add(&p->chunks, &p->scratch, block.address, err));
    block.checksummed = p->header->version == 2;
    if (!block.checksummed)
        block.signature = NULL;

    slab_cursor c;
    SLAB_TRY(h5_block_read(p->file, &block, slab_shared_arena(p->header), &c, err));
    p->size += block.size;
    slab_cursor_take(&c, skip);
    return read_messages(p, c, err);
}

static slab_status read_old_start(parser *p, slab_cursor prefix, h5_block block, slab_error *err)
{
    if (slab_cursor_uint(&prefix, 1) != 1)
        return slab_corrupt(err, block.address,
                            "object header has neither its signature nor version 1");
    p->header->version = 1;
    p->message_prefix_size = OLD_MESSAGE_PREFIX_SIZE;
    slab_cursor_take(&prefix, 7);
    block.size = OLD_PREFIX_SIZE + slab_cursor_uint(&prefix, 4);
    return read_chunk(p, block, OLD_PREFIX_SIZE, err);
}

static slab_status read_new_start(parser *p, slab_cursor prefix, h5_block block, slab_error *err)
{
    slab_cursor_take(&prefix, H5_SIGNATURE_SIZE);
    SLAB_TRY(h5_version(&prefix, block.what, 2, 2, &p->header->version, err));
    uint64_t flags = slab_cursor_uint(&prefix, 1);
    p->message_prefix_size = flags & TRACKS_ATTRIBUTE_ORDER ? 6 : 4;
    size_t size_at =
        prefix.pos + (flags & HAS_TIMES ? 16 : 0) + (flags & HAS_ATTRIBUTE_LIMITS ? 4 : 0);
    size_t size_width = (size_t)1 << (flags & SIZE_WIDTH_BITS);

    block.signature = NULL;
    block.size = size_at + size_width;
    if (block.size > prefix.size)
        SLAB_TRY(h5_block_read(p->file, &block, &p->scratch, &prefix, err));
    slab_cursor_take(&prefix, size_at - prefix.pos);
    uint64_t size = slab_cursor_uint(&prefix, size_width);
    block.size = slab_saturated_sum(size, prefix.pos + H5_CHECKSUM_SIZE);
    return read_chunk(p, block, prefix.pos, err);
}

static slab_status read_start(parser *p, slab_error *err)
{
    /* No header of either version is shorter than an old prefix. */
    h5_block block = {
        .what = "object header", .address = p->header->address, .size = OLD_PREFIX_SIZE};
    slab_cursor prefix;
    SLAB_TRY(h5_block_read(p->file, &block, &p->scratch, &prefix, err));
    return memcmp(prefix.bytes, "OHDR", H5_SIGNATURE_SIZE) == 0
               ? read_new_start(p, prefix, block, err)
               : read_old_start(p, prefix, block, err);
}

/* The list grows as it is gone through. */
static slab_status read_continuations(parser *p, slab_error *err)
{
    for (size_t i = 0; i < p->header->count; i++) {
        if (p->messages[i].type != H5_CONTINUATION_MESSAGE)
            continue;
        slab_cursor c = p->messages[i].body;
        h5_block block = {.what = "object header continuation", .signature = "OCHK"};
        block.address = h5_address(p->file, &c);
        block.size = h5_length(p->file, &c);
        SLAB_TRY(slab_cursor_status(&c, "continuation message", err));
        SLAB_TRY(read_chunk(p, block, 0, err));
    }
    return SLAB_OK;
}

slab_status h5_header_salvage(const slab_file *file, uint64_t address, const h5_header **out,
                              slab_error *err)
{
    h5_header *header = slab_shared_new(sizeof *header);
    *out = header;
    if (!header)
        return slab_no_memory(err);
    header->address = address;
    parser p = {.file = file, .header = header};
    slab_status status = read_start(&p, err);
    if (status == SLAB_OK)
        status = read_continuations(&p, err);
    if (header->count)
        header->messages = slab_arena_copy(slab_shared_arena(header), p.messages,
                                           header->count * sizeof *p.messages);
    if (header->count && !header->messages) {
        header->count = 0;
        status = slab_no_memory(err);
    }
    free(p.messages);
    slab_arena_clear(&p.scratch);
    return status;
}

typedef struct {
    const slab_file *file;
    uint64_t address;
} request;

static slab_status load(void *context, void **out, slab_error *err)
{
    const request *wanted = context;
    const h5_header *header = NULL;
    unsigned attempts = 0;
    slab_status status;
    do {
        slab_release(header);
        status = h5_header_salvage(wanted->file, wanted->address, &header, err);
    } while (h5_retry(wanted->file, &status, &attempts, err));
    return h5_deliver(status, (void *)header, out);
}

slab_status h5_header_load(const slab_file *file, uint64_t address, const h5_header **out,
                           slab_error *err)
{
    slab_key key = {.load = load, .number = address};
    return slab_cache_get(file->scope, &key, &(request){file, address}, out, err);
}

const h5_message *h5_header_find(const h5_header *header, h5_message_type type)
{
    for (size_t i = 0; i < header->count; i++)
        if (header->messages[i].type == type)
            return &header->messages[i];
    return NULL;
}

slab_status h5_header_kind(const h5_header *header, slab_kind *out, slab_error *err)
{
    if (h5_header_find(header, H5_SYMBOL_TABLE_MESSAGE) ||
        h5_header_find(header, H5_LINK_INFO_MESSAGE))
        *out = SLAB_GROUP;
    else if (h5_header_find(header, H5_DATASPACE_MESSAGE) ||
             h5_header_find(header, H5_LAYOUT_MESSAGE))
        *out = SLAB_DATASET;
    else if (h5_header_find(header, H5_DATATYPE_MESSAGE))
        *out = SLAB_DATATYPE;
    else
        return slab_corrupt(err, header->address,
                            "object header describes no group, dataset or datatype");
    return SLAB_OK;
}

const char *h5_message_name(unsigned type)
{
    static const char *const names[H5_MESSAGE_TYPES] = {
        [H5_NIL_MESSAGE] = "nil",
        [H5_DATASPACE_MESSAGE] = "dataspace",
        [H5_LINK_INFO_MESSAGE] = "link info",
        [H5_DATATYPE_MESSAGE] = "datatype",
        [H5_OLD_FILL_MESSAGE] = "old fill value",
        [H5_FILL_MESSAGE] = "fill value",
        [H5_LINK_MESSAGE] = "link",
        [H5_EXTERNAL_FILES_MESSAGE] = "external files",
        [H5_LAYOUT_MESSAGE] = "data layout",
        [H5_BOGUS_MESSAGE] = "bogus",
        [H5_GROUP_INFO_MESSAGE] = "group info",
        [H5_PIPELINE_MESSAGE] = "filter pipeline",
        [H5_ATTRIBUTE_MESSAGE] = "attribute",
        [H5_COMMENT_MESSAGE] = "comment",
        [H5_OLD_TIME_MESSAGE] = "old modification time",
        [H5_SHARED_TABLE_MESSAGE] = "shared message table",
        [H5_CONTINUATION_MESSAGE] = "continuation",
        [H5_SYMBOL_TABLE_MESSAGE] = "symbol table",
        [H5_TIME_MESSAGE] = "modification time",
        [H5_BTREE_K_MESSAGE] = "B-tree K values",
        [H5_DRIVER_INFO_MESSAGE] = "driver info",
        [H5_ATTRIBUTE_INFO_MESSAGE] = "attribute info",
        [H5_REFERENCE_COUNT_MESSAGE] = "reference count",
        [H5_FILE_SPACE_MESSAGE] = "file space info",
        [H5_CACHE_IMAGE_MESSAGE] = "cache image",
    };
    return type < H5_MESSAGE_TYPES ? names[type] : "unknown";
}
