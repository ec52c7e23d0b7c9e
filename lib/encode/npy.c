/* format=npy: a magic string, a version, a length and a Python dictionary, padded with spaces and
 * a newline to a multiple of 64 bytes; then the bin form. */
#include "encode/dtype.h"
#include "encode/text.h"
#include "slab/json.h"

enum { ALIGNMENT = 64, MAGIC_SIZE = 6, VERSION_SIZE = 2 };

/* The axes of an array type follow the selection's, as they do in h5py. */
static void put_dictionary(slab_chain *out, const slab_stream_info *info)
{
    slab_chain_text(out, "{'descr': ");
    slab_put_python_descr(out, slab_array_element(info->type));
    slab_chain_text(out, ", 'fortran_order': False, 'shape': (");
    if (info->shape.null)
        slab_chain_text(out, "0,");
    for (unsigned axis = 0; axis < info->shape.rank; axis++) {
        slab_json_uint(out, info->shape.dims[axis]);
        slab_put_char(out, ',');
    }
    slab_put_array_axes(out, info->type);
    slab_chain_text(out, "), }");
}

/* Version 1 has a 16-bit length, 2 a 32-bit one, and 3 is UTF-8 as well. */
static uint8_t lowest_version(const uint8_t *dictionary, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (dictionary[i] >= 0x80)
            return 3;
    return size + ALIGNMENT > UINT16_MAX ? 2 : 1;
}

static slab_block *make_header(const uint8_t *dictionary, size_t size)
{
    uint8_t version[VERSION_SIZE] = {lowest_version(dictionary, size), 0};
    size_t length_size = version[0] == 1 ? 2 : 4;
    size_t preamble = MAGIC_SIZE + VERSION_SIZE + length_size;
    slab_block *header = slab_block_new((preamble + size + ALIGNMENT) / ALIGNMENT * ALIGNMENT);
    if (!header)
        return NULL;
    uint64_t length = header->size - preamble;
    memset(header->bytes, ' ', header->size);
    uint8_t *to = mempcpy(header->bytes, "\x93NUMPY", MAGIC_SIZE);
    to = mempcpy(to, version, VERSION_SIZE);
    memcpy(mempcpy(to, &length, length_size), dictionary, size);
    header->bytes[header->size - 1] = '\n';
    return header;
}

static slab_status open_npy(slab_encoding *encoding, slab_error *err)
{
    slab_stream_info *info = encoding->info;
    if (info->type->size == 0)
        return slab_fail(err, SLAB_UNACCEPTABLE,
                         "npy cannot hold values that vary in size; ask for format=json%s",
                         info->type->kind == SLAB_COMPOUND ? ", or leave those out with fields="
                                                           : "");
    if (info->filtered)
        return slab_fail(err, SLAB_UNACCEPTABLE,
                         "npy starts with its row count, which where= leaves unknown; ask for "
                         "format=bin, csv or json");
    slab_chain dictionary = {};
    put_dictionary(&dictionary, info);
    const uint8_t *text = slab_chain_flatten(&dictionary);
    slab_block *header = encoding->state = text ? make_header(text, dictionary.length) : NULL;
    slab_chain_clear(&dictionary);
    if (!header)
        return slab_no_memory(err);
    info->media_type = "application/octet-stream";
    return slab_open_seekable(encoding, header->size, err);
}

static void begin_npy(slab_encoding *encoding, slab_chain *out)
{
    const slab_block *header = encoding->state;
    slab_chain_share(out, header, header->bytes, header->size);
}

const slab_encoder slab_npy_encoder = {
    .name = "npy",
    .open = open_npy,
    .begin = begin_npy,
    .write = slab_write_unchanged,
};
