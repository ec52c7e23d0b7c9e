#include "transform/where.h"

#include "base/checked.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LESS = 1, EQUAL = 2, GREATER = 4 };

/* The operator that `text` starts with, and where the value begins. Zero if there is none. */
static unsigned read_operator(const char *text, const char **value)
{
    static const struct {
        const char *sign;
        unsigned outcomes;
    } operators[] = {
        {"!=", LESS | GREATER}, {"<=", LESS | EQUAL}, {">=", GREATER | EQUAL},
        {"=", EQUAL},           {"<", LESS},          {">", GREATER},
    };
    for (size_t i = 0; i < SLAB_COUNT_OF(operators); i++) {
        size_t length = strlen(operators[i].sign);
        if (strncmp(text, operators[i].sign, length) == 0) {
            *value = text + length;
            return operators[i].outcomes;
        }
    }
    return 0;
}

/* A name may hold operators itself, so the one that counts is the first after a member's name. */
static slab_status split(const slab_type *type, const char *text, slab_test *out, slab_error *err)
{
    const char *first = NULL;
    for (const char *at = text; *at; at++) {
        out->outcomes = read_operator(at, &out->text);
        if (out->outcomes && slab_field_find(type, text, (size_t)(at - text), &out->field))
            return SLAB_OK;
        if (out->outcomes && !first)
            first = at;
    }
    if (!first)
        return slab_fail(err, SLAB_INVALID,
                         "where=%.80s has no operator; write a member, one of = != < <= > >=, and "
                         "a value, as in where=price>100",
                         text);
    slab_field_explain(type, "where", text, (size_t)(first - text), err);
    return SLAB_INVALID;
}

static bool read_label(const slab_type *type, const char *text, slab_exact *out)
{
    for (size_t i = 0; type->kind == SLAB_ENUM && i < type->count; i++) {
        const slab_label *label = &type->labels[i];
        if ((type->boolean ? strcasecmp : strcmp)(label->name, text) == 0) {
            *out = slab_exact_read(type->number, label->value);
            return true;
        }
    }
    return false;
}

/* A float is read at the member's precision, so that 0.1 finds the float32 that prints as 0.1. */
static bool read_number(slab_number number, const char *text, slab_exact *out)
{
    char *end;
    slab_exact wide = strtold(text, &end);
    slab_exact own = number == SLAB_F32   ? strtof(text, NULL)
                     : number == SLAB_F64 ? strtod(text, NULL)
                                          : slab_exact_round(number, wide);
    *out = isfinite(own) ? own : wide;
    return end != text && !*end;
}

static slab_interval passing_numbers(slab_number number, unsigned outcomes, slab_exact value)
{
    if (outcomes == (LESS | GREATER))
        return slab_interval_of(number, value, value, true);
    if (!(outcomes & EQUAL)) {
        slab_exact next = nextafterl(value, outcomes == LESS ? -INFINITY : INFINITY);
        value = next == value ? NAN : next; /* nothing lies beyond an infinity */
    }
    return slab_interval_of(number, outcomes & LESS ? -INFINITY : value,
                            outcomes & GREATER ? INFINITY : value, false);
}

static const char *expected_value(const slab_type *type)
{
    if (type->kind != SLAB_ENUM)
        return "a number (in a URL, a plus sign is %2B)";
    return type->boolean ? "true or false" : "a number, or a name that the member's type lists";
}

slab_status slab_test_parse(const slab_type *type, const char *text, slab_test *out,
                            slab_error *err)
{
    SLAB_TRY(split(type, text, out, err));
    const slab_type *member = out->field.type;
    out->length = strlen(out->text);
    if (member->kind == SLAB_STRING)
        return SLAB_OK;
    if (!member->number)
        return slab_fail(err, SLAB_INVALID,
                         "where=%.80s: that member is of class %s; test a number or a string, "
                         "naming a nested one as outer.inner",
                         text, slab_class_name(member->kind));
    slab_exact value;
    if (!read_label(member, out->text, &value) && !read_number(member->number, out->text, &value))
        return slab_fail(err, SLAB_INVALID, "where=%.80s: in place of '%.80s', give %s", text,
                         out->text, expected_value(member));
    out->interval = passing_numbers(member->number, out->outcomes, value);
    return SLAB_OK;
}

/* Text of up to 8 bytes, padded with NUL, as a number that sorts as the text does. */
static uint64_t text_key(const uint8_t *text, size_t size)
{
    uint64_t key = 0;
    for (size_t i = 0; i < size; i++)
        key |= (uint64_t)text[i] << (56 - 8 * i);
    return key;
}

/* Byte by byte, which for UTF-8 is the order of code points. */
static unsigned compare_text(const slab_test *test, const uint8_t *value)
{
    slab_bytes text = slab_take_content(test->field.type, &value);
    int order = memcmp(text.bytes, test->text, slab_min(text.size, test->length));
    if (order == 0)
        order = (text.size > test->length) - (text.size < test->length);
    return order < 0 ? LESS : order > 0 ? GREATER : EQUAL;
}

void slab_test_filter(const slab_test *test, slab_rows *rows)
{
    const slab_field *field = &test->field;
    size_t size = field->type->size;
    uint8_t failed[SLAB_STRIP] = {};
    if (field->type->number) {
        uint8_t numbers[SLAB_STRIP * sizeof(double)];
        slab_rows_gather(rows, field->start, size, numbers);
        slab_interval_reject(&test->interval, numbers, rows->count, failed);
    } else if (size && size <= sizeof(uint64_t) && test->length <= size) {
        uint64_t wanted = text_key((const uint8_t *)test->text, test->length);
        for (size_t i = 0; i < rows->count; i++) {
            uint64_t key = text_key(slab_rows_at(rows, i, field->start), size);
            failed[i] = !(LESS << ((key >= wanted) + (key > wanted)) & test->outcomes);
        }
    } else {
        for (size_t i = 0; i < rows->count; i++)
            failed[i] = !(compare_text(test, slab_rows_at(rows, i, field->start)) & test->outcomes);
    }
    slab_rows_drop(rows, failed);
}
