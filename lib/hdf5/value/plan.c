#include "hdf5/value/plan.h"

#include "base/bytes.h"
#include "base/checked.h"
#include "base/simd.h"
#include "base/swap.h"
#include "hdf5/value/column.h"
#include "hdf5/value/number.h"

/* Elements are converted a step at a time, in tiles that stay in the first-level cache. */
#define TILE_BYTES 8192
/* With fewer values in an element, calling the vector code costs more than it saves. */
#define FEW_VALUES 16

/* Whether the plan is one step that covers the element, so that it may run on across elements. */
static bool is_uniform(const h5_plan *plan)
{
    return plan->count == 1 &&
           plan->steps[0].count * plan->steps[0].stored_size == plan->stored_size;
}

bool h5_plan_is_plain(const h5_plan *plan)
{
    return is_uniform(plan) && plan->steps[0].action == H5_COPY;
}

static h5_action number_action(const slab_type *type)
{
    if (h5_number_is_standard(type))
        return type->stored.order == SLAB_BIG_ENDIAN && type->size > 1 ? H5_SWAP : H5_COPY;
    if (h5_number_is_bfloat16(type))
        return H5_WIDEN_BFLOAT16;
    return type->kind == SLAB_FLOAT && type->stored.size == 1 ? H5_LOOK_UP : H5_CONVERT_NUMBER;
}

static h5_action string_action(const slab_type *type)
{
    if (!type->size)
        return H5_FETCH_STRING;
    slab_padding padding = type->stored.padding;
    bool clean = padding == SLAB_NUL_PADDED || (padding == SLAB_NUL_TERMINATED && type->size == 1);
    return clean ? H5_COPY : H5_PAD_STRING;
}

static h5_action action_for(const slab_type *type)
{
    switch (type->kind) {
    case SLAB_STRING:
        return string_action(type);
    case SLAB_OPAQUE:
        return H5_COPY;
    case SLAB_REFERENCE:
        return H5_RESOLVE_REFERENCE;
    case SLAB_SEQUENCE:
        return H5_FETCH_SEQUENCE;
    case SLAB_ARRAY:
    case SLAB_COMPLEX:
        return H5_REPEAT;
    default:
        return number_action(type);
    }
}

static const uint8_t *make_table(const slab_type *type, slab_arena *arena)
{
    uint8_t bytes[256];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)i;
    uint8_t *table = slab_arena_alloc(arena, sizeof bytes, type->size);
    if (table)
        h5_convert_numbers(type, bytes, sizeof bytes, table);
    return table;
}

static h5_step repeat_step(const h5_plan *inner, size_t count)
{
    if (is_uniform(inner)) {
        h5_step step = inner->steps[0];
        step.count *= count;
        return step;
    }
    return (h5_step){.action = H5_REPEAT,
                     .count = count,
                     .stored_size = inner->stored_size,
                     .size = inner->size,
                     .inner = inner};
}

/* For any type but a compound or an enum. False without memory. */
static bool make_step(const slab_type *type, slab_arena *arena, h5_step *step)
{
    *step = (h5_step){.action = action_for(type),
                      .count = 1,
                      .stored_size = type->stored.size,
                      .size = type->size,
                      .type = type};
    switch (step->action) {
    case H5_COPY:
        *step = (h5_step){.action = H5_COPY, .count = type->size, .stored_size = 1, .size = 1};
        return true;
    case H5_LOOK_UP:
        step->table = make_table(type, arena);
        return step->table;
    case H5_FETCH_SEQUENCE:
        step->inner = h5_plan_compile(type->base, arena);
        return step->inner;
    case H5_REPEAT: {
        const h5_plan *inner = h5_plan_compile(type->base, arena);
        if (inner)
            *step = repeat_step(inner, type->stored.size / inner->stored_size);
        return inner;
    }
    default:
        return true;
    }
}

static bool continues(const h5_step *last, const h5_step *next)
{
    return (next->action == H5_COPY || next->action == H5_SWAP) && next->action == last->action &&
           next->size == last->size && next->offset == last->offset + last->count * last->size;
}

static bool add_steps(h5_plan *plan, const slab_type *type, size_t offset, slab_arena *arena)
{
    if (type->kind == SLAB_COMPOUND) {
        for (const slab_member *m = type->members; m < type->members + type->count; m++)
            if (!add_steps(plan, m->type, offset + m->stored_offset, arena))
                return false;
        return true;
    }
    h5_step *step = &plan->steps[plan->count];
    if (!make_step(type->kind == SLAB_ENUM ? type->base : type, arena, step))
        return false;
    step->offset = offset;
    if (plan->count && continues(step - 1, step))
        step[-1].count += step->count;
    else
        plan->count++;
    return true;
}

static size_t most_steps(const slab_type *type)
{
    if (type->kind != SLAB_COMPOUND)
        return 1;
    size_t count = 0;
    for (size_t i = 0; i < type->count; i++)
        count += most_steps(type->members[i].type);
    return count;
}

const h5_plan *h5_plan_compile(const slab_type *type, slab_arena *arena)
{
    h5_plan *plan = slab_arena_alloc(arena, 1, sizeof *plan + most_steps(type) * sizeof(h5_step));
    if (!plan)
        return NULL;
    plan->stored_size = type->stored.size;
    plan->size = type->size;
    return add_steps(plan, type, 0, arena) ? plan : NULL;
}

SLAB_VECTORISED static void widen_bfloat16(const uint8_t *from, size_t count, uint8_t *to)
{
    for (size_t i = 0; i < count; i++) {
        uint16_t half;
        memcpy(&half, from + i * sizeof half, sizeof half);
        uint32_t whole = (uint32_t)half << 16;
        memcpy(to + i * sizeof whole, &whole, sizeof whole);
    }
}

static void look_up(const uint8_t *table, size_t size, const uint8_t *from, size_t count,
                    uint8_t *to)
{
    for (size_t i = 0; i < count; i++)
        slab_store(to + i * size, slab_load(table + from[i] * size, size), size);
}

static size_t length_without_spaces(const uint8_t *text, size_t size)
{
    while (size && text[size - 1] == ' ')
        size--;
    return size;
}

/* Trailing spaces, or whatever the writer's buffer held after the terminator, become NUL. */
static void pad_strings(const slab_type *type, const uint8_t *from, size_t count, uint8_t *to)
{
    size_t size = type->size;
    memcpy(to, from, count * size);
    for (; count--; from += size, to += size) {
        size_t length = type->stored.padding == SLAB_SPACE_PADDED
                            ? length_without_spaces(from, size)
                            : strnlen((const char *)from, size);
        memset(to + length, 0, size - length);
    }
}

void h5_step_run(const h5_step *step, const uint8_t *from, size_t count, uint8_t *to)
{
    switch (step->action) {
    case H5_COPY:
        memcpy(to, from, count);
        break;
    case H5_SWAP:
        slab_swap(from, count, step->size, to);
        break;
    case H5_WIDEN_BFLOAT16:
        widen_bfloat16(from, count, to);
        break;
    case H5_LOOK_UP:
        look_up(step->table, step->size, from, count, to);
        break;
    case H5_CONVERT_NUMBER:
        h5_convert_numbers(step->type, from, count, to);
        break;
    case H5_PAD_STRING:
        pad_strings(step->type, from, count, to);
        break;
    default:
        h5_plan_run(step->inner, from, count, to);
    }
}

static void move_column(h5_column c, size_t at, size_t size, bool swap)
{
    for (size_t row = 0; row < c.count; row++) {
        uint64_t value = slab_load(c.from + row * c.from_stride + at, size);
        if (swap) /* NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): no number is empty */
            value = __builtin_bswap64(value) >> (64 - 8 * size);
        slab_store(c.to + row * c.to_stride + at, value, size);
    }
}

/* In the widest words that fit, of which the last may overlap. */
static void copy_column(h5_column c, size_t size)
{
    size_t word = size >= 8 ? 8 : size >= 4 ? 4 : size >= 2 ? 2 : 1;
    for (size_t at = 0; at < size; at += word)
        move_column(c, slab_min(at, size - word), word, false);
}

static void run_column(const h5_step *step, h5_column c)
{
    if (step->action == H5_COPY && step->count <= 2 * FEW_VALUES)
        copy_column(c, step->count);
    else if (step->action == H5_SWAP && step->count < FEW_VALUES)
        for (size_t i = 0; i < step->count; i++)
            move_column(c, i * step->size, step->size, true);
    else
        for (size_t row = 0; row < c.count; row++)
            h5_step_run(step, c.from + row * c.from_stride, step->count, c.to + row * c.to_stride);
}

void h5_plan_run(const h5_plan *plan, const uint8_t *from, size_t count, uint8_t *to)
{
    if (is_uniform(plan)) {
        h5_step_run(plan->steps, from, count * plan->steps[0].count, to);
        return;
    }
    size_t tile = slab_max(TILE_BYTES / plan->stored_size, 8);
    for (size_t done = 0; done < count; done += tile) {
        h5_column c = {.to = to + done * plan->size,
                       .from_stride = plan->stored_size,
                       .to_stride = plan->size,
                       .count = slab_min(tile, count - done)};
        for (const h5_step *step = plan->steps; step < plan->steps + plan->count; step++) {
            c.from = from + done * plan->stored_size + step->offset;
            run_column(step, c);
            c.to += step->count * step->size;
        }
    }
}
