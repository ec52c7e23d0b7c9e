/* The scale-offset filter, which stores each number's distance from the chunk's minimum in as few
 * bits as the chunk needs. Floats are first scaled by a power of ten and rounded. If the dataset
 * has a fill value, a code of all ones stands for it.
 *
 * A chunk is the bits per code (4 bytes), the size of the minimum (1), the minimum (16 reserved),
 * and the codes. */
#include "base/bytes.h"
#include "base/checked.h"
#include "base/swap.h"
#include "hdf5/filter/bit_reader.h"
#include "hdf5/filter/codec.h"

#include <math.h>

enum { METHOD, FACTOR, ELEMENT_COUNT, CLASS, SIZE, SIGN, IS_BIG_ENDIAN, HAS_FILL, FILL };
enum { DECIMAL_SCALING = 0, INTEGERS = 2 };

typedef struct {
    size_t size, count;
    bool is_float, has_fill;
    unsigned bits;
    uint64_t minimum, fill; /* the bits of an element */
    double scale;
} coding;

static slab_status read_parameters(const h5_filter_job *job, coding *out, slab_error *err)
{
    uint32_t method = h5_filter_parameter(job, METHOD);
    int32_t factor = (int32_t)h5_filter_parameter(job, FACTOR);
    size_t size = h5_filter_parameter(job, SIZE);
    bool is_float = method == DECIMAL_SCALING;
    bool usual_size = size == 4 || size == 8 || (!is_float && (size == 1 || size == 2));
    if (!usual_size || (!is_float && method != INTEGERS) ||
        h5_filter_parameter(job, CLASS) != is_float)
        return h5_filter_fault(job, H5_BAD_PARAMETERS, err);
    *out = (coding){
        .size = size,
        .count = h5_filter_parameter(job, ELEMENT_COUNT),
        .is_float = is_float,
        .has_fill = h5_filter_parameter(job, HAS_FILL),
        .fill = h5_filter_parameter(job, FILL) | (uint64_t)h5_filter_parameter(job, FILL + 1) << 32,
        .scale = size == 4 ? powf(10, (float)factor) : pow(10, factor),
    };
    return SLAB_OK;
}

/* In the element's own precision, which is what makes the result equal libhdf5's. */
static inline uint64_t element_of(const coding *how, size_t size, uint64_t code)
{
    if (!how->is_float)
        return how->minimum + code;
    if (size == 4) {
        union {
            uint32_t bits;
            float value;
        } element = {(uint32_t)how->minimum};
        element.value += (float)(int32_t)code / (float)how->scale;
        return element.bits;
    }
    union {
        uint64_t bits;
        double value;
    } element = {how->minimum};
    element.value += (double)(int64_t)code / how->scale;
    return element.bits;
}

SLAB_INLINE void decode_sized(coding how, size_t size, h5_bit_reader bits, uint8_t *to)
{
    uint64_t fill_code = how.has_fill ? (UINT64_C(1) << how.bits) - 1 : UINT64_MAX;
    for (size_t i = 0; i < how.count; i++) {
        uint64_t code = h5_read_bits(&bits, how.bits);
        slab_store(to + i * size, code == fill_code ? how.fill : element_of(&how, size, code),
                   size);
    }
}

static void decode(coding how, h5_bit_reader bits, uint8_t *to)
{
    if (how.size == 1)
        decode_sized(how, 1, bits, to);
    else if (how.size == 2)
        decode_sized(how, 2, bits, to);
    else if (how.size == 4)
        decode_sized(how, 4, bits, to);
    else
        decode_sized(how, 8, bits, to);
}

slab_status h5_undo_scale_offset(h5_filter_job *job, slab_error *err)
{
    coding how;
    SLAB_TRY(read_parameters(job, &how, err));
    if (!how.is_float && h5_filter_parameter(job, FACTOR) == 8 * how.size)
        return SLAB_OK; /* asked to keep every bit, the writer left the chunk alone */

    how.bits = (unsigned)slab_cursor_uint(&job->input, 4);
    size_t minimum_size = slab_cursor_uint(&job->input, 1);
    slab_cursor minimum = slab_cursor_child(&job->input, 16);
    how.minimum = slab_cursor_uint(&minimum, slab_min(minimum_size, 8));
    h5_bit_reader bits = h5_bit_reader_over(&job->input);
    if (job->input.failed || how.bits > 8 * how.size ||
        !h5_bits_remain(&bits, how.bits * how.count))
        return h5_filter_fault(job, H5_DAMAGED, err);

    SLAB_TRY(h5_filter_output(job, how.count * how.size, err));
    uint8_t *to = job->output->bytes;
    if (how.bits == 8 * how.size) /* nothing to gain: the elements themselves, little-endian */
        memcpy(to, bits.bytes, job->output->size);
    else
        decode(how, bits, to);
    if (h5_filter_parameter(job, IS_BIG_ENDIAN))
        slab_swap(to, how.count, how.size, to);
    return SLAB_OK;
}
