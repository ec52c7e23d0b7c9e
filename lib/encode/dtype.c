#include "encode/dtype.h"

#include "encode/text.h"
#include "slab/json.h"

typedef enum { JSON, PYTHON } language;

static void put_axes(slab_chain *out, const slab_type *type, bool last_comma)
{
    for (; type->kind == SLAB_ARRAY; type = type->base) {
        for (unsigned axis = 0; axis < type->rank; axis++) {
            slab_json_uint(out, type->dims[axis]);
            if (last_comma || axis + 1 < type->rank || type->base->kind == SLAB_ARRAY)
                slab_put_char(out, ',');
        }
    }
}

void slab_put_array_axes(slab_chain *out, const slab_type *type)
{
    put_axes(out, type, true);
}

/* NumPy has no complex number of two float16, so that one is a pair of fields. */
static bool has_fields(const slab_type *type)
{
    const slab_type *part = slab_complex_part(type);
    return part ? part->number == SLAB_F16 : type->kind == SLAB_COMPOUND;
}

/* <f4, of a type that is no array and has no fields. */
static void put_code(slab_chain *out, const slab_type *type)
{
    static const char letters[] = {[SLAB_NO_NUMBER] = 'V', [SLAB_I8] = 'i',  [SLAB_U8] = 'u',
                                   [SLAB_I16] = 'i',       [SLAB_U16] = 'u', [SLAB_I32] = 'i',
                                   [SLAB_U32] = 'u',       [SLAB_I64] = 'i', [SLAB_U64] = 'u',
                                   [SLAB_F16] = 'f',       [SLAB_F32] = 'f', [SLAB_F64] = 'f'};
    if (type->size == 0) {
        slab_chain_text(out, "|O");
    } else if (type->boolean && type->size == 1) {
        slab_chain_text(out, "|b1");
    } else {
        char code[] = {type->number && type->size > 1 ? '<' : '|', letters[type->number]};
        if (type->kind == SLAB_STRING)
            code[1] = 'S';
        if (slab_complex_part(type))
            code[0] = '<', code[1] = 'c';
        slab_chain_write(out, code, sizeof code);
        slab_json_uint(out, type->size);
    }
}

static void put_descr(slab_chain *out, const slab_type *type, language in);

/* (name, descr), with a third item for the axes of an array. */
static void put_field(slab_chain *out, const char *name, const slab_type *type, language in)
{
    const char *brackets = in == PYTHON ? "()" : "[]";
    slab_put_char(out, brackets[0]);
    /* Python reads JSON's escapes, but does not join surrogates. */
    slab_json_bytes(out, name, strlen(name), in == PYTHON ? SLAB_JSON_PLAIN : SLAB_JSON_ASCII);
    slab_put_char(out, ',');
    put_descr(out, slab_array_element(type), in);
    if (type->kind == SLAB_ARRAY) {
        slab_put_char(out, ',');
        slab_put_char(out, brackets[0]);
        put_axes(out, type, in == PYTHON);
        slab_put_char(out, brackets[1]);
    }
    slab_put_char(out, brackets[1]);
}

static void put_descr(slab_chain *out, const slab_type *type, language in)
{
    if (!has_fields(type)) {
        slab_put_char(out, in == PYTHON ? '\'' : '"');
        put_code(out, type);
        slab_put_char(out, in == PYTHON ? '\'' : '"');
        return;
    }
    const slab_member pair[] = {{.name = "r", .type = type->base},
                                {.name = "i", .type = type->base}};
    const slab_member *members = type->kind == SLAB_COMPLEX ? pair : type->members;
    size_t count = type->kind == SLAB_COMPLEX ? 2 : type->count;
    slab_put_char(out, '[');
    for (size_t i = 0; i < count; i++) {
        if (i)
            slab_put_char(out, ',');
        put_field(out, members[i].name, members[i].type, in);
    }
    slab_put_char(out, ']');
}

void slab_put_python_descr(slab_chain *out, const slab_type *type)
{
    put_descr(out, type, PYTHON);
}

void slab_json_dtype(slab_chain *out, const slab_type *type)
{
    const slab_type *element = slab_array_element(type);
    if (type->kind != SLAB_ARRAY) {
        put_descr(out, type, JSON);
    } else if (has_fields(element)) { /* only a field can be an array of those */
        slab_put_char(out, '[');
        put_field(out, "f0", type, JSON);
        slab_put_char(out, ']');
    } else if (type->size == 0) {
        slab_chain_text(out, "\"|O\"");
    } else { /* (2,3)<f4, but (3,)<f4 */
        slab_chain_text(out, "\"(");
        put_axes(out, type, type->rank == 1 && type->base == element);
        slab_put_char(out, ')');
        put_code(out, element);
        slab_put_char(out, '"');
    }
}
