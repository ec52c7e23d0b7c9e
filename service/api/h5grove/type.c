/* Types as h5grove describes them, which is as libhdf5 and h5py do. */
#include "api/h5grove/h5grove.h"
#include "slab/json.h"

/* libhdf5 gives variable-size values the size of what points to them in memory. */
#define POINTER_SIZE 8
#define SEQUENCE_HANDLE_SIZE 16
/* h5py keeps NumPy's other types as opaque ones, with this and the dtype as their tag. */
#define NUMPY_TAG "NUMPY:"

/* H5Web picks its typed array by a number's size, so an unusual number is described as the
 * standard one that it is sent as. */
static uint64_t reported_size(const slab_type *type)
{
    switch (type->kind) {
    case SLAB_STRING:
        return type->size ? type->size : POINTER_SIZE;
    case SLAB_SEQUENCE:
        return SEQUENCE_HANDLE_SIZE;
    case SLAB_ARRAY:
        return type->count * reported_size(type->base);
    case SLAB_REFERENCE:
        return type->stored.size;
    case SLAB_COMPOUND: {
        uint64_t size = type->stored.size; /* padding included */
        for (size_t i = 0; i < type->count; i++)
            size += reported_size(type->members[i].type) - type->members[i].type->stored.size;
        return size;
    }
    default:
        return type->size;
    }
}

/* NumPy holds every variable-size value by a pointer. */
static uint64_t numpy_size(const slab_type *type)
{
    if (type->kind == SLAB_ARRAY)
        return type->count * numpy_size(type->base);
    return slab_type_is_counted(type) ? POINTER_SIZE : reported_size(type);
}

static bool is_big_endian(const slab_type *type)
{
    const slab_type *number = type->kind == SLAB_ENUM ? type->base : type;
    return number->stored.order == SLAB_BIG_ENDIAN && number->stored.size == number->size;
}

static void write_number(slab_chain *out, const char *before, uint64_t value)
{
    slab_chain_text(out, before);
    slab_json_uint(out, value);
}

static void write_dtype_code(slab_chain *out, char order, char letter, uint64_t size)
{
    write_number(out, (const char[]){'"', order, letter, '\0'}, size);
    slab_chain_text(out, "\"");
}

static char byte_order(const slab_type *number)
{
    if (number->size == 1)
        return '|';
    return is_big_endian(number) ? '>' : '<';
}

static void write_dtype(slab_chain *out, const slab_type *type)
{
    static const char letters[] = {
        [SLAB_I8] = 'i',  [SLAB_I16] = 'i', [SLAB_I32] = 'i', [SLAB_I64] = 'i',
        [SLAB_U8] = 'u',  [SLAB_U16] = 'u', [SLAB_U32] = 'u', [SLAB_U64] = 'u',
        [SLAB_F16] = 'f', [SLAB_F32] = 'f', [SLAB_F64] = 'f',
    };
    const slab_type *part = slab_complex_part(type);
    if (type->boolean && type->size == 1) {
        slab_chain_text(out, "\"|b1\"");
    } else if (type->number != SLAB_NO_NUMBER) {
        write_dtype_code(out, byte_order(type), letters[type->number], type->size);
    } else if (part) {
        write_dtype_code(out, byte_order(part), 'c', type->size);
    } else if (type->kind == SLAB_COMPOUND) {
        bool first = true;
        slab_chain_text(out, "{");
        for (size_t i = 0; i < type->count; i++) {
            slab_json_key(out, type->members[i].name, &first);
            write_dtype(out, type->members[i].type);
        }
        slab_chain_text(out, "}");
    } else if (type->stored.tag && strncmp(type->stored.tag, NUMPY_TAG, strlen(NUMPY_TAG)) == 0) {
        slab_json_string(out, type->stored.tag + strlen(NUMPY_TAG));
    } else if (slab_type_is_counted(type)) {
        slab_chain_text(out, "\"|O\"");
    } else {
        write_dtype_code(out, '|', type->kind == SLAB_STRING ? 'S' : 'V', numpy_size(type));
    }
}

static void write_fields(slab_chain *out, const slab_type *type, bool keyed_members);

static void write_members(slab_chain *out, const slab_member *members, size_t count, bool keyed)
{
    bool first = true;
    slab_chain_text(out, keyed ? ",\"members\":{" : ",\"members\":[");
    for (size_t i = 0; i < count; i++) {
        if (keyed) {
            slab_json_key(out, members[i].name, &first);
            slab_chain_text(out, "{");
        } else {
            slab_chain_text(out, i ? ",{\"name\":" : "{\"name\":");
            slab_json_string(out, members[i].name);
            slab_chain_text(out, ",");
        }
        write_fields(out, members[i].type, keyed);
        slab_chain_text(out, "}");
    }
    slab_chain_text(out, keyed ? "}" : "]");
}

static void write_string_fields(slab_chain *out, const slab_type *type)
{
    write_number(out, ",\"cset\":", type->stored.utf8);
    /* h5grove spells it one way, and H5Web reads it the other. */
    write_number(out, ",\"strpad\":", type->stored.padding);
    write_number(out, ",\"strPad\":", type->stored.padding);
    slab_chain_text(out, type->size ? ",\"vlen\":false" : ",\"vlen\":true");
}

static void write_class_fields(slab_chain *out, const slab_type *type, bool keyed_members)
{
    switch (type->kind) {
    case SLAB_INTEGER:
        write_number(out, ",\"sign\":", type->stored.is_signed);
        /* fall through */
    case SLAB_FLOAT:
    case SLAB_BITFIELD:
        write_number(out, ",\"order\":", is_big_endian(type));
        break;
    case SLAB_STRING:
        write_string_fields(out, type);
        break;
    case SLAB_OPAQUE:
        slab_chain_text(out, ",\"tag\":");
        slab_json_string(out, type->stored.tag ? type->stored.tag : "");
        break;
    case SLAB_COMPOUND:
        write_members(out, type->members, type->count, keyed_members);
        break;
    case SLAB_COMPLEX: {
        const slab_member parts[] = {{.name = "r", .type = type->base},
                                     {.name = "i", .type = type->base}};
        write_members(out, parts, 2, keyed_members);
        break;
    }
    case SLAB_ENUM:
        slab_chain_text(out, ",\"members\":");
        slab_json_labels(out, type, SLAB_JSON_H5GROVE);
        break;
    case SLAB_ARRAY:
        slab_chain_text(out, ",\"dims\":");
        slab_json_dims(out, type->dims, type->rank);
        break;
    default:
        break;
    }
}

static void write_fields(slab_chain *out, const slab_type *type, bool keyed_members)
{
    /* H5Web knows complex numbers only as compounds of r and i. */
    write_number(out, "\"class\":", type->kind == SLAB_COMPLEX ? SLAB_COMPOUND : type->kind);
    slab_chain_text(out, ",\"dtype\":");
    write_dtype(out, type);
    write_number(out, ",\"size\":", reported_size(type));
    write_class_fields(out, type, keyed_members);
    if (type->base && type->kind != SLAB_COMPLEX) {
        slab_chain_text(out, ",\"base\":");
        h5grove_write_type(out, type->base, keyed_members);
    }
}

void h5grove_write_type(slab_chain *out, const slab_type *type, bool keyed_members)
{
    slab_chain_text(out, "{");
    write_fields(out, type, keyed_members);
    slab_chain_text(out, "}");
}
