/* The n-bit filter, which keeps only the significant bits of each number.
 *
 * Its parameters are their own count, whether the data was left alone, the number of elements, and
 * a description of the type: a class and a size, and then
 *
 *     number    byte order, precision, bit offset
 *     array     the description of its base
 *     compound  the number of members, and each one's offset and description
 *     other     nothing, as all of its bytes are kept */
#include "base/bytes.h"
#include "base/checked.h"
#include "base/swap.h"
#include "hdf5/filter/bit_reader.h"
#include "hdf5/filter/codec.h"

enum { PARAMETER_COUNT, LEFT_ALONE, ELEMENT_COUNT, DESCRIPTION };
enum { NUMBER = 1, ARRAY, COMPOUND, OTHER };

/* Each function below fills `count` adjacent values of `size` bytes, which start as zeros, and is
 * false if the description or the data is wrong. Every value takes at least a bit, so the work is
 * bounded by the input. */
typedef struct {
    const h5_filter_job *job;
    size_t next; /* parameter */
    h5_bit_reader bits;
} unpacker;

static uint32_t next_parameter(unpacker *u)
{
    return h5_filter_parameter(u->job, u->next++);
}

static uint32_t size_of_next_type(const unpacker *u)
{
    return h5_filter_parameter(u->job, u->next + 1);
}

/* Bits `low` up to `high` of a little-endian number, a word at a time from the top. */
static void unpack_number(h5_bit_reader *bits, uint64_t low, uint64_t high, size_t size,
                          uint8_t *to)
{
    while (high > low) {
        uint64_t word = (high - 1) / 64, start = slab_max(low, 64 * word);
        uint64_t value = h5_read_bits(bits, high - start) << start % 64;
        slab_store(to + 8 * word, value, slab_min(8, size - 8 * word));
        high = start;
    }
}

static bool unpack_numbers(unpacker *u, size_t size, size_t count, uint8_t *to)
{
    bool big_endian = next_parameter(u);
    uint64_t precision = next_parameter(u), offset = next_parameter(u);
    h5_bit_reader bits = u->bits; /* a copy that the stores cannot alias */
    if (!precision || offset + precision > 8 * size || !h5_bits_remain(&bits, precision * count))
        return false;
    for (size_t i = 0; i < count; i++)
        unpack_number(&bits, offset, offset + precision, size, to + i * size);
    u->bits = bits;
    if (big_endian)
        slab_swap(to, count, size, to);
    return true;
}

static bool unpack_bytes(unpacker *u, size_t size, uint8_t *to)
{
    if (!h5_bits_remain(&u->bits, 8 * size))
        return false;
    for (size_t i = 0; i < size; i++)
        to[i] = (uint8_t)h5_read_few_bits(&u->bits, 8);
    return true;
}

static bool unpack(unpacker *u, unsigned depth, size_t count, uint8_t *to);

static bool unpack_compounds(unpacker *u, unsigned depth, size_t size, size_t count, uint8_t *to)
{
    size_t member_count = next_parameter(u), first_member = u->next;
    for (size_t i = 0; i < count && member_count; i++) {
        u->next = first_member;
        for (size_t member = 0; member < member_count; member++) {
            uint64_t offset = next_parameter(u);
            if (offset + size_of_next_type(u) > size ||
                !unpack(u, depth + 1, 1, to + i * size + offset))
                return false;
        }
    }
    return member_count > 0;
}

static bool unpack(unpacker *u, unsigned depth, size_t count, uint8_t *to)
{
    uint32_t kind = next_parameter(u);
    size_t size = next_parameter(u);
    if (!size || depth > SLAB_MAX_TYPE_DEPTH)
        return false;
    switch (kind) {
    case NUMBER:
        return unpack_numbers(u, size, count, to);
    case ARRAY: {
        size_t base_size = size_of_next_type(u);
        return base_size && size % base_size == 0 &&
               unpack(u, depth + 1, count * (size / base_size), to);
    }
    case COMPOUND:
        return unpack_compounds(u, depth, size, count, to);
    case OTHER:
        return unpack_bytes(u, size * count, to);
    default:
        return false;
    }
}

slab_status h5_undo_nbit(h5_filter_job *job, slab_error *err)
{
    if (h5_filter_parameter(job, LEFT_ALONE))
        return SLAB_OK;
    unpacker u = {.job = job, .next = DESCRIPTION, .bits = h5_bit_reader_over(&job->input)};
    uint64_t count = h5_filter_parameter(job, ELEMENT_COUNT);
    if (!h5_bits_remain(&u.bits, count))
        return h5_filter_fault(job, H5_DAMAGED, err);
    SLAB_TRY(h5_filter_output(job, count * size_of_next_type(&u), err));
    memset(job->output->bytes, 0, job->output->size);
    return unpack(&u, 0, count, job->output->bytes) ? SLAB_OK
                                                    : h5_filter_fault(job, H5_DAMAGED, err);
}
