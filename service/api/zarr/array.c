#include "api/zarr/array.h"

enum { SHUFFLE = 2, FLETCHER32 = 3, FLETCHER32_SIZE = 4 };
enum {
    CUT_BYTES = 4 << 20,
    GROWING_CUT_BYTES = 256 << 10, /* less, since a short array is padded to it */
    TYPICAL_STRING_BYTES = 128,
};

static bool choose_element(const slab_type *type, zarr_array *out)
{
    static const char *const names[] = {
        [SLAB_I8] = "int8",     [SLAB_U8] = "uint8",    [SLAB_I16] = "int16",
        [SLAB_U16] = "uint16",  [SLAB_I32] = "int32",   [SLAB_U32] = "uint32",
        [SLAB_I64] = "int64",   [SLAB_U64] = "uint64",  [SLAB_F16] = "float16",
        [SLAB_F32] = "float32", [SLAB_F64] = "float64",
    };
    const slab_type *part = slab_complex_part(type);
    if (part && part->number != SLAB_F16) {
        out->element = ZARR_COMPLEX;
        out->type_name = part->number == SLAB_F32 ? "complex64" : "complex128";
        out->number = part;
    } else if (type->kind == SLAB_STRING) {
        out->element = type->size == 1 ? ZARR_CHARACTER : ZARR_STRING;
        out->type_name = type->size == 1 ? "null_terminated_bytes" : "string";
    } else if (type->number != SLAB_NO_NUMBER) {
        out->element = type->boolean && type->size == 1 ? ZARR_BOOLEAN : ZARR_NUMBER;
        out->type_name = out->element == ZARR_BOOLEAN ? "bool" : names[type->number];
        out->number = type->kind == SLAB_ENUM ? type->base : type;
    }
    return out->type_name != NULL;
}

/* Whether the file holds a number as Zarr would, in either byte order. */
static bool is_standard(const slab_type *number)
{
    const slab_stored_type *stored = &number->stored;
    const slab_stored_type *usual = &slab_number_type(number->number)->stored;
    if (stored->size != usual->size || stored->precision != usual->precision ||
        stored->bit_offset != 0 || stored->order == SLAB_VAX_ORDER)
        return false;
    return number->kind != SLAB_FLOAT ||
           (stored->sign_at == usual->sign_at && stored->exponent_at == usual->exponent_at &&
            stored->exponent_bits == usual->exponent_bits && stored->mantissa_at == 0 &&
            stored->mantissa_bits == usual->mantissa_bits && stored->implied_bit &&
            stored->exponent_bias == usual->exponent_bias);
}

static bool is_stored_plainly(const slab_type *type, const zarr_array *array)
{
    if (!array->number || !is_standard(array->number) || type->stored.size != type->size)
        return false;
    if (type->kind != SLAB_COMPOUND)
        return true;
    const slab_member *imaginary = &type->members[1];
    return imaginary->stored_offset == imaginary->offset && is_standard(imaginary->type) &&
           imaginary->type->stored.order == array->number->stored.order;
}

/* Clients can undo a shuffle, then one compressor. They lack Fletcher-32, which may be dropped
 * only where zlib's own checksum covers the same bytes; otherwise we decode, and so check it. */
static bool adopt_filters(const slab_object *dataset, zarr_array *array)
{
    const slab_filter *filters = dataset->filters;
    size_t at = 0, count = dataset->filter_count;
    if (at < count && filters[at].id == SHUFFLE && filters[at].parameter_count == 1 &&
        filters[at].parameters[0] == dataset->type->size) {
        array->shuffled = true;
        at++;
    }
    if (at < count && zarr_has_compressor(&filters[at])) {
        array->compression = &filters[at++];
        array->compressor = (zarr_compressor)array->compression->id;
    }
    if (at < count && filters[at].id == FLETCHER32 && array->compressor == ZARR_ZLIB) {
        array->trailer = FLETCHER32_SIZE;
        at++;
    }
    return at == count;
}

/* Whole trailing axes, and equal steps along the one that overflows. An axis that can grow is cut
 * without regard to its length, or growth would move the grid under a client. */
static void cut_into_chunks(const slab_object *dataset, size_t element_size, uint64_t *chunks)
{
    bool grows = false;
    for (unsigned axis = 0; dataset->maxshape && axis < dataset->shape.rank; axis++)
        grows |= dataset->maxshape[axis] != dataset->shape.dims[axis];
    uint64_t room = (grows ? GROWING_CUT_BYTES : CUT_BYTES) / element_size;
    for (unsigned axis = dataset->shape.rank; axis-- > 0;) {
        uint64_t length = grows ? dataset->maxshape[axis] : dataset->shape.dims[axis];
        uint64_t steps = length && room ? (length - 1) / room + 1 : 0;
        chunks[axis] = steps ? (length - 1) / steps + 1 : 1;
        room /= chunks[axis];
    }
}

slab_status zarr_array_plan(const slab_object *dataset, zarr_array *out, slab_error *err)
{
    *out = (zarr_array){};
    const slab_type *type = dataset->type;
    if (dataset->cut_short)
        return slab_fail(err, SLAB_CORRUPT, "%s", dataset->notice);
    if (dataset->shape.null)
        return slab_fail(err, SLAB_UNACCEPTABLE, "Zarr has no arrays with a null dataspace");
    if (!choose_element(type, out))
        return slab_fail(err, SLAB_UNACCEPTABLE,
                         "Zarr clients cannot read %s values; ask /datasets for them",
                         slab_class_name(type->kind));

    out->stored_grid = dataset->chunks && out->element != ZARR_STRING;
    if (!out->stored_grid) {
        bool short_string = out->element == ZARR_STRING && type->size < TYPICAL_STRING_BYTES;
        cut_into_chunks(dataset, short_string ? TYPICAL_STRING_BYTES : type->size, out->chunks);
        return SLAB_OK;
    }
    memcpy(out->chunks, dataset->chunks, dataset->shape.rank * sizeof *out->chunks);
    zarr_array stored = *out;
    if (is_stored_plainly(type, out) && adopt_filters(dataset, &stored)) {
        *out = stored;
        out->pass_through = true;
        out->big_endian = out->number->stored.order == SLAB_BIG_ENDIAN;
    }
    return SLAB_OK;
}
