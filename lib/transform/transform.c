/* Checks `where`, `fields`, `decode` and `dtype`, and turns them into a plan. */
#include "transform/plan.h"

#include "slab/parameter.h"
#include "transform/convention.h"

typedef struct {
    const slab_node *dataset;
    const slab_query *query;
    slab_transform *plan;
    slab_arena *arena;
    slab_piece *last;
    slab_treatment treatment;
    bool converts; /* some piece holds numbers */
} planner;

static slab_status read_treatment(const slab_query *query, bool mask, slab_treatment *out,
                                  slab_error *err)
{
    static const char *const choices[] = {"cf", NULL};
    unsigned choice;
    *out = query->decode ? SLAB_DECODED : mask && !query->h5grove ? SLAB_MASKED : SLAB_AS_STORED;
    return slab_parse_choice("decode", query->decode, choices, &choice, err);
}

/* h5grove's `safe` is what a JavaScript typed array holds, as all bin form but half floats is. */
static slab_status read_h5grove_target(const char *dtype, const slab_type *type, slab_number *out,
                                       slab_error *err)
{
    static const char *const choices[] = {"origin", "safe", NULL};
    unsigned safe = 0;
    SLAB_TRY(slab_parse_choice("dtype", dtype, choices, &safe, err));
    type = slab_array_element(type);
    if (safe && !type->number && !slab_complex_part(type))
        return slab_fail(err, SLAB_INVALID, "Unsupported dtype safe for non-numeric data");
    *out = safe && type->number == SLAB_F16 ? SLAB_F32 : SLAB_NO_NUMBER;
    return SLAB_OK;
}

/* The float type that numbers become; SLAB_NO_NUMBER if they stay as they are. */
static slab_status read_target(const slab_query *query, const slab_type *type, slab_number *out,
                               slab_error *err)
{
    static const char *const choices[] = {"f4", "f8", NULL};
    if (query->h5grove)
        return read_h5grove_target(query->dtype, type, out, err);
    unsigned wide = 1;
    SLAB_TRY(slab_parse_choice("dtype", query->dtype, choices, &wide, err));
    *out = !query->dtype && !query->decode ? SLAB_NO_NUMBER : wide ? SLAB_F64 : SLAB_F32;
    return SLAB_OK;
}

/* h5grove's raw bytes are in the stored order, which its metadata announces. */
static bool keeps_big_endian(const slab_query *query, const slab_type *type)
{
    if (!query->h5grove || !type->number || (query->format && strcmp(query->format, "bin") != 0))
        return false;
    const slab_stored_type *stored = type->kind == SLAB_ENUM ? &type->base->stored : &type->stored;
    return stored->order == SLAB_BIG_ENDIAN && stored->size == type->size &&
           (!query->dtype || strcmp(query->dtype, "origin") == 0);
}

static slab_status need_compound(const slab_type *type, const char *parameter, slab_error *err)
{
    if (type->kind == SLAB_COMPOUND)
        return SLAB_OK;
    return slab_fail(err, SLAB_INVALID,
                     "%s is for compounds, and this dataset is of class %s; leave it out",
                     parameter, slab_class_name(type->kind));
}

static slab_status plan_tests(planner *p, const slab_shape *shape, slab_error *err)
{
    slab_transform *plan = p->plan;
    while (plan->test_count < SLAB_MAX_TESTS && p->query->where[plan->test_count])
        plan->test_count++;
    if (!plan->test_count)
        return SLAB_OK;
    SLAB_TRY(need_compound(plan->from, "where", err));
    if (shape->rank != 1)
        return slab_fail(err, SLAB_INVALID,
                         "where filters rows along one axis, and this selection has %u; use "
                         "rows=a:b, or select= with one slice and an index for each other axis",
                         shape->rank);
    plan->tests = slab_arena_alloc(p->arena, plan->test_count, sizeof *plan->tests);
    if (!plan->tests)
        return slab_no_memory(err);
    for (size_t i = 0; i < plan->test_count; i++)
        SLAB_TRY(slab_test_parse(plan->from, p->query->where[i], &plan->tests[i], err));
    return SLAB_OK;
}

static slab_status add_piece(planner *p, const slab_piece *piece, slab_error *err)
{
    slab_piece *last = p->last;
    if (last && !last->numbers && !piece->numbers && last->end.anchor == piece->start.anchor &&
        last->end.offset == piece->start.offset) {
        last->end = piece->end;
        return SLAB_OK;
    }
    p->last = slab_arena_copy(p->arena, piece, sizeof *piece);
    *(last ? &last->next : &p->plan->pieces) = p->last;
    return p->last ? SLAB_OK : slab_no_memory(err);
}

static slab_status plan_copy(planner *p, const slab_field *field, slab_error *err)
{
    return add_piece(p, &(slab_piece){.start = field->start, .end = field->end}, err);
}

/* The number that a type consists of, alone or repeated as in an array. */
static slab_number repeated_number(const slab_type *type)
{
    bool repeats = type->kind == SLAB_ARRAY || type->kind == SLAB_COMPLEX;
    return repeats ? repeated_number(type->base) : type->number;
}

static bool holds_numbers(const slab_type *type)
{
    for (size_t i = 0; type->kind == SLAB_COMPOUND && i < type->count; i++)
        if (holds_numbers(type->members[i].type))
            return true;
    return type->number || (type->base && holds_numbers(type->base));
}

/* Such a type with `target` for its number. NULL without memory. */
static const slab_type *with_number(slab_arena *arena, const slab_type *type, slab_number target)
{
    if (type->number)
        return slab_number_type(target);
    slab_type *copy = slab_arena_copy(arena, type, sizeof *type);
    if (!copy || !(copy->base = with_number(arena, type->base, target)))
        return NULL;
    copy->size = type->size / type->base->size * copy->base->size;
    return copy;
}

static slab_status plan_conversion(planner *p, const slab_field *field, const char *name,
                                   const slab_type **out, slab_error *err)
{
    slab_number number = repeated_number(field->type);
    if (!number)
        return slab_fail(err, SLAB_INVALID,
                         "dtype and decode cannot reach the numbers inside this %s; leave them "
                         "out, or pick other members with fields",
                         slab_class_name(field->type->kind));
    slab_piece piece = {.start = field->start, .end = field->end};
    piece.numbers = field->type->size / slab_number_size(number);
    SLAB_TRY(slab_convention_read(p->dataset, name, number, p->treatment, p->arena,
                                  &piece.conversion, err));
    p->converts = true;
    *out = with_number(p->arena, field->type, p->plan->target);
    return *out ? add_piece(p, &piece, err) : slab_no_memory(err);
}

/* Packs the members into a new type. */
static slab_status make_compound(slab_arena *arena, slab_member *members, size_t count,
                                 const slab_type **out, slab_error *err)
{
    slab_type type = {.kind = SLAB_COMPOUND, .count = count, .members = members};
    bool fixed = true;
    for (size_t i = 0; i < count; i++) {
        members[i].offset = type.size;
        type.size += members[i].type->size;
        fixed = fixed && members[i].type->size;
    }
    type.size = fixed ? type.size : 0;
    *out = slab_arena_copy(arena, &type, sizeof type);
    return *out ? SLAB_OK : slab_no_memory(err);
}

static const char *dotted_name(slab_arena *arena, const char *outer, const char *inner)
{
    if (!outer)
        return inner;
    char *name = slab_arena_alloc(arena, strlen(outer) + strlen(inner) + 2, 1);
    if (name)
        stpcpy(stpcpy(stpcpy(name, outer), "."), inner);
    return name;
}

/* Sends a field to the output, as the type `out`. `name` is NULL for the whole element. */
static slab_status plan_field(planner *p, const slab_field *field, const char *name,
                              const slab_type **out, slab_error *err)
{
    const slab_type *type = *out = field->type;
    if (!p->plan->target || !holds_numbers(type))
        return plan_copy(p, field, err);
    if (type->kind != SLAB_COMPOUND)
        return plan_conversion(p, field, name, out, err);
    slab_member *members = slab_arena_copy(p->arena, type->members, type->count * sizeof *members);
    if (!members)
        return slab_no_memory(err);
    slab_field inner = {.end = field->start};
    for (size_t i = 0; i < type->count; i++) {
        const char *inner_name = dotted_name(p->arena, name, members[i].name);
        if (!inner_name)
            return slab_no_memory(err);
        inner = slab_field_at(members[i].type, inner.end);
        SLAB_TRY(plan_field(p, &inner, inner_name, &members[i].type, err));
    }
    return make_compound(p->arena, members, type->count, out, err);
}

/* The first name of a list. It ends at a comma, unless only a longer name is a member's. */
static slab_status first_field(const slab_type *type, const char *list, size_t *length,
                               slab_field *out, slab_error *err)
{
    *length = strcspn(list, ",");
    while (!slab_field_find(type, list, *length, out)) {
        if (!list[*length]) {
            slab_field_explain(type, "fields", list, strcspn(list, ","), err);
            return SLAB_INVALID;
        }
        *length += 1 + strcspn(list + *length + 1, ",");
    }
    return SLAB_OK;
}

static slab_status refuse_repeat(const slab_member *members, size_t index, slab_error *err)
{
    for (size_t i = 0; i < index; i++)
        if (strcmp(members[i].name, members[index].name) == 0)
            return slab_fail(err, SLAB_INVALID, "fields names '%.80s' twice; name each member once",
                             members[i].name);
    return SLAB_OK;
}

/* The result is flat: a nested member keeps its dotted name. */
static slab_status plan_fields(planner *p, const char *list, slab_error *err)
{
    SLAB_TRY(need_compound(p->plan->from, "fields", err));
    size_t most = 1, count = 0, length;
    for (const char *at = list; *at; at++)
        most += *at == ',';
    slab_member *members = slab_arena_alloc(p->arena, most, sizeof *members);
    if (!members)
        return slab_no_memory(err);
    do {
        slab_field field;
        SLAB_TRY(first_field(p->plan->from, list, &length, &field, err));
        slab_member *member = &members[count];
        if (!(member->name = slab_arena_copy(p->arena, list, length)))
            return slab_no_memory(err);
        SLAB_TRY(refuse_repeat(members, count++, err));
        SLAB_TRY(plan_field(p, &field, member->name, &member->type, err));
        list += length;
    } while (*list++);
    return make_compound(p->arena, members, count, &p->plan->to, err);
}

static slab_status plan_elements(planner *p, slab_error *err)
{
    slab_field whole = slab_field_whole(p->plan->from);
    if (p->query->fields)
        SLAB_TRY(plan_fields(p, p->query->fields, err));
    else
        SLAB_TRY(plan_field(p, &whole, NULL, &p->plan->to, err));
    if (p->plan->target && !p->converts)
        return slab_fail(err, SLAB_INVALID,
                         "%s is for numbers, and there are none here; leave it out",
                         p->query->decode ? "decode" : "dtype");
    return SLAB_OK;
}

/* Plans to copy the one number of each element, and reads what the attributes say about it. */
static slab_status plan_number(planner *p, slab_conversion *conversion, slab_error *err)
{
    const char *purpose = p->query->reduce ? "reduce" : "a picture";
    slab_status refusal = p->query->reduce ? SLAB_INVALID : SLAB_UNACCEPTABLE;
    const slab_type *type = p->plan->from;
    const char *name = p->query->fields;
    slab_field field = slab_field_whole(type);
    size_t length = 0;
    if (name) {
        SLAB_TRY(need_compound(type, "fields", err));
        SLAB_TRY(first_field(type, name, &length, &field, err));
    }
    if (type->kind == SLAB_COMPOUND && (!field.type->number || (name && name[length])))
        return slab_fail(err, refusal,
                         "%s takes one number from each element; name one numeric member with "
                         "fields=NAME, or fields=OUTER.INNER",
                         purpose);
    if (!field.type->number)
        return slab_fail(err, refusal,
                         "%s needs numbers, and this dataset is of class %s; ask for its values "
                         "with format=json",
                         purpose, slab_class_name(type->kind));
    p->plan->to = field.type;
    SLAB_TRY(plan_copy(p, &field, err));
    return slab_convention_read(p->dataset, name, field.type->number, p->treatment, p->arena,
                                conversion, err);
}

static slab_status plan_mask(planner *p, slab_error *err)
{
    slab_conversion conversion;
    SLAB_TRY(plan_number(p, &conversion, err));
    p->last->numbers = 1;
    p->last->conversion = conversion;
    if (!p->plan->target)
        p->plan->target = slab_conversion_float(&conversion);
    p->plan->to = slab_number_type(p->plan->target);
    return SLAB_OK;
}

static slab_status begin(planner *p, const slab_shape *shape, bool mask, slab_error *err)
{
    slab_transform *plan = p->plan = slab_shared_new(sizeof *plan);
    if (!plan)
        return slab_no_memory(err);
    p->arena = slab_shared_arena(plan);
    plan->pool = slab_session_options(p->dataset->session)->pool;
    plan->from = p->dataset->object->type;
    plan->big_endian = !mask && keeps_big_endian(p->query, plan->from);
    SLAB_TRY(read_treatment(p->query, mask, &p->treatment, err));
    SLAB_TRY(read_target(p->query, plan->from, &plan->target, err));
    return plan_tests(p, shape, err);
}

static bool changes_nothing(const slab_transform *plan)
{
    if (plan->big_endian || plan->from->kind == SLAB_COMPOUND)
        return false;
    const slab_piece *piece = plan->pieces;
    return !piece->numbers || slab_conversion_is_idle(&piece->conversion, plan->target);
}

static slab_status refuse_reduction_parameters(const slab_query *query, slab_error *err)
{
    if (query->bins)
        return slab_fail(err, SLAB_INVALID, "bins needs reduce=histogram");
    if (query->to || query->every)
        return slab_fail(err, SLAB_INVALID, "%s needs reduce=mean, min, max, sum or minmax",
                         query->to ? "to" : "every");
    return SLAB_OK;
}

slab_status slab_transform_open(const slab_node *dataset, const slab_query *query,
                                const slab_shape *shape, bool mask, slab_transform **out,
                                slab_error *err)
{
    *out = NULL;
    SLAB_TRY(refuse_reduction_parameters(query, err));
    if (!mask && !query->fields && !query->where[0] && !query->dtype && !query->decode &&
        !keeps_big_endian(query, dataset->object->type))
        return SLAB_OK;
    planner p = {.dataset = dataset, .query = query};
    slab_status status = begin(&p, shape, mask, err);
    if (status == SLAB_OK)
        status = mask ? plan_mask(&p, err) : plan_elements(&p, err);
    if (status == SLAB_OK && !changes_nothing(p.plan))
        *out = p.plan;
    else
        slab_release(p.plan);
    return status;
}

slab_status slab_transform_open_numbers(const slab_node *dataset, const slab_query *query,
                                        const slab_shape *shape, slab_transform **out,
                                        slab_conversion *conversion, slab_error *err)
{
    planner p = {.dataset = dataset, .query = query};
    slab_status status = begin(&p, shape, true, err);
    if (status == SLAB_OK)
        status = plan_number(&p, conversion, err);
    if (status == SLAB_OK)
        *out = p.plan;
    else
        slab_release(p.plan);
    return status;
}

const slab_type *slab_transform_type(const slab_transform *transform)
{
    return transform->to;
}
