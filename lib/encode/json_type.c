/* The stored type in full, as metadata gives it. */
#include "encode/text.h"
#include "slab/json.h"

static void put_order(slab_chain *out, const slab_stored_type *stored)
{
    static const char *const orders[] = {
        [SLAB_LITTLE_ENDIAN] = ",\"order\":\"little\"",
        [SLAB_BIG_ENDIAN] = ",\"order\":\"big\"",
        [SLAB_VAX_ORDER] = ",\"order\":\"vax\"",
    };
    slab_chain_text(out, orders[stored->order]);
}

static void put_count(slab_chain *out, const char *key, uint64_t count)
{
    slab_chain_text(out, key);
    slab_json_uint(out, count);
}

static void describe_number(slab_chain *out, const slab_type *type)
{
    const slab_stored_type *stored = &type->stored;
    put_order(out, stored);
    if (type->kind == SLAB_INTEGER)
        slab_chain_text(out, stored->is_signed ? ",\"signed\":true" : ",\"signed\":false");
    if (stored->precision && stored->precision != 8 * stored->size) {
        put_count(out, ",\"precision\":", stored->precision);
        put_count(out, ",\"bit_offset\":", stored->bit_offset);
    }
    if (type->kind == SLAB_FLOAT && stored->exponent_bits) {
        put_count(out, ",\"exponent_bits\":", stored->exponent_bits);
        put_count(out, ",\"mantissa_bits\":", stored->mantissa_bits);
    }
}

static void describe_string(slab_chain *out, const slab_type *type)
{
    static const char *const paddings[] = {
        [SLAB_NUL_TERMINATED] = ",\"padding\":\"null-terminated\"",
        [SLAB_NUL_PADDED] = ",\"padding\":\"null-padded\"",
        [SLAB_SPACE_PADDED] = ",\"padding\":\"space-padded\"",
    };
    slab_chain_text(out, type->size ? ",\"variable\":false" : ",\"variable\":true");
    slab_chain_text(out, type->stored.utf8 ? ",\"encoding\":\"utf-8\"" : ",\"encoding\":\"ascii\"");
    slab_chain_text(out, paddings[type->stored.padding]);
}

static void describe_members(slab_chain *out, const slab_type *type)
{
    slab_chain_text(out, ",\"members\":[");
    for (size_t i = 0; i < type->count; i++) {
        slab_chain_text(out, i ? ",{\"name\":" : "{\"name\":");
        slab_json_string(out, type->members[i].name);
        put_count(out, ",\"offset\":", type->members[i].stored_offset);
        slab_chain_text(out, ",\"type\":");
        slab_json_type(out, type->members[i].type);
        slab_put_char(out, '}');
    }
    slab_put_char(out, ']');
}

void slab_json_labels(slab_chain *out, const slab_type *type, unsigned style)
{
    bool first = true;
    slab_put_char(out, '{');
    for (size_t i = 0; i < type->count; i++) {
        slab_json_key(out, type->labels[i].name, &first);
        slab_json_values(out, type->base, NULL, type->labels[i].value, style);
    }
    slab_put_char(out, '}');
}

static void describe_class(slab_chain *out, const slab_type *type)
{
    static const char *const targets[] = {[SLAB_TO_OBJECT] = "object",
                                          [SLAB_TO_REGION] = "region",
                                          [SLAB_TO_ATTRIBUTE] = "attribute"};
    switch (type->kind) {
    case SLAB_STRING:
        describe_string(out, type);
        break;
    case SLAB_COMPOUND:
        describe_members(out, type);
        break;
    case SLAB_ENUM:
        put_order(out, &type->base->stored);
        slab_chain_text(out, ",\"names\":");
        slab_json_labels(out, type, SLAB_JSON_PLAIN);
        break;
    case SLAB_OPAQUE:
        slab_chain_text(out, ",\"tag\":");
        slab_json_string(out, type->stored.tag);
        break;
    case SLAB_REFERENCE:
        slab_chain_text(out, ",\"target\":");
        slab_json_string(out, targets[type->stored.reference]);
        break;
    case SLAB_ARRAY:
        slab_chain_text(out, ",\"dims\":");
        slab_json_dims(out, type->dims, type->rank);
        break;
    default:
        if (type->number)
            describe_number(out, type);
    }
}

void slab_json_type(slab_chain *out, const slab_type *type)
{
    slab_chain_text(out, "{\"class\":");
    slab_json_string(out, slab_class_name(type->kind));
    put_count(out, ",\"size\":", type->stored.size);
    describe_class(out, type);
    if (type->base && type->kind != SLAB_STRING) {
        slab_chain_text(out, ",\"base\":");
        slab_json_type(out, type->base);
    }
    slab_put_char(out, '}');
}
