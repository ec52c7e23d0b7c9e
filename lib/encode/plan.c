#include "encode/plan.h"

#include "base/checked.h"

enum {
    LEAD_COPY = 16,     /* a lead is copied in units of this, and so is padded */
    FEWEST_ROWS = 4,    /* that are quicker by columns */
    MOST_COLUMNS = 256, /* whose numbers are printed ahead; that bounds the memory */
    LONGEST_VECTOR = 16,
    MOST_LEAVES = 1024, /* in a flat plan, since each level of nesting copies them */
};

const uint8_t *slab_write_number(slab_chain *out, const slab_text_plan *plan, const uint8_t *from)
{
    slab_print_number(out, plan->type->number, from, plan->notation);
    return from + plan->type->size;
}

static inline const uint8_t *skip(const slab_type *type, const uint8_t *value)
{
    return value + (type->size ? type->size : slab_value_size(type, value));
}

static inline uint8_t *put_lead(uint8_t *to, slab_bytes lead)
{
    memcpy(to, lead.bytes, LEAD_COPY);
    for (size_t done = LEAD_COPY; __builtin_expect(done < lead.size, false); done += LEAD_COPY)
        memcpy(to + done, lead.bytes + done, LEAD_COPY);
    return to + lead.size;
}

/* Members that are numbers have their text in row `row` of the columns, as far as those last. Going
 * through the chain costs more than a number does, so a run of them is written in one go. */
static inline const uint8_t *write_row(slab_chain *out, const slab_text_plan *plan,
                                       const uint8_t *from, const slab_numerals *column,
                                       const slab_numerals *end, size_t row)
{
    const uint8_t *whole = from;
    for (const slab_text_plan *member = plan->parts;; member++) {
        uint8_t *to = slab_chain_reserve(out, member->room);
        if (!to)
            return skip(plan->type, whole);
        const uint8_t *limit = to + out->room;
        to = put_lead(to, member->lead);
        for (; column != end && member->write == slab_write_number; column++) {
            if (__builtin_expect((size_t)(limit - to) < member->room, false)) {
                slab_chain_commit(out, (size_t)(to - out->tail));
                if (!(to = slab_chain_reserve(out, member->room)))
                    return skip(plan->type, whole);
                limit = to + out->room;
            }
            const uint8_t *number = column->ends[row] + 1;
            ptrdiff_t length = column->ends[row + 1] - number;
            from += member->type->size;
            memcpy(to, number, SLAB_NUMBER_COPY);
            to = put_lead(to + length, (++member)->lead);
        }
        slab_chain_commit(out, (size_t)(to - out->tail));
        if (!member->write)
            return from;
        from = member->write(out, member, from);
    }
}

static const uint8_t *write_members(slab_chain *out, const slab_text_plan *plan,
                                    const uint8_t *from)
{
    return write_row(out, plan, from, NULL, NULL, 0);
}

static inline void gather(uint8_t *to, const uint8_t *const *places, size_t rows, size_t size)
{
    for (size_t row = 0; row < rows; row++)
        memcpy(to + row * size, places[row], size);
}

static void print_column(slab_numerals *out, const slab_text_plan *member,
                         const uint8_t *const *places, size_t rows)
{
    uint8_t numbers[SLAB_NUMBER_BLOCK * sizeof(uint64_t)];
    switch (member->type->size) { /* so that each copy is one move */
    case 1:
        gather(numbers, places, rows, 1);
        break;
    case 2:
        gather(numbers, places, rows, 2);
        break;
    case 4:
        gather(numbers, places, rows, 4);
        break;
    default:
        gather(numbers, places, rows, 8);
    }
    slab_print_numerals(out, member->type->number, numbers, rows, member->notation);
}

/* Of the first `count` members that are numbers. */
static void print_columns(slab_numerals *columns, size_t count, const slab_text_plan *plan,
                          const uint8_t *from, size_t rows)
{
    const uint8_t *places[SLAB_NUMBER_BLOCK];
    for (size_t row = 0; row < rows; row++, from = skip(plan->type, from))
        places[row] = from;
    for (const slab_text_plan *member = plan->parts; count; member++) {
        if (member->write == slab_write_number) {
            print_column(columns++, member, places, rows);
            count--;
        }
        for (size_t row = 0; row < rows; row++)
            places[row] = skip(member->type, places[row]);
    }
}

static size_t count_columns(const slab_text_plan *plan)
{
    size_t count = 0;
    for (const slab_text_plan *member = plan->parts; member->write; member++)
        count += member->write == slab_write_number;
    return slab_min(count, MOST_COLUMNS);
}

static inline void put_separator(slab_chain *out, const char *separator)
{
    for (; *separator; separator++)
        slab_put_char(out, *separator);
}

/* Numbers of one type print much faster together, so a block of rows is first taken by columns. */
static const uint8_t *write_table(slab_chain *out, const slab_text_plan *plan, const uint8_t *from,
                                  uint64_t count, const char *separator, slab_block *scratch)
{
    slab_numerals *columns = (slab_numerals *)scratch->bytes;
    size_t printed = scratch->size / sizeof *columns;
    for (uint64_t done = 0; done < count; done++) {
        size_t row = done % SLAB_NUMBER_BLOCK;
        if (row == 0)
            print_columns(columns, printed, plan, from, slab_min(SLAB_NUMBER_BLOCK, count - done));
        if (done)
            put_separator(out, separator);
        from = write_row(out, plan, from, columns, columns + printed, row);
    }
    slab_release(scratch);
    return from;
}

const uint8_t *slab_write_values(slab_chain *out, const slab_text_plan *plan, const uint8_t *from,
                                 uint64_t count, const char *separator)
{
    size_t columns = plan->write == write_members && count >= FEWEST_ROWS ? count_columns(plan) : 0;
    slab_block *scratch = columns ? slab_block_new(columns * sizeof(slab_numerals)) : NULL;
    if (scratch)
        return write_table(out, plan, from, count, separator, scratch);
    for (uint64_t i = 0; i < count; i++) {
        if (i)
            put_separator(out, separator);
        from = plan->write(out, plan, from);
    }
    return from;
}

bool slab_is_vector(const slab_text_plan *plan)
{
    return plan->type->base->number && plan->type->count <= LONGEST_VECTOR &&
           !(plan->style & SLAB_TEXT_NESTED);
}

/* About the plans that a flat layout of the type takes. Stops counting beyond the limit. */
static size_t flat_size(const slab_type *type)
{
    if (type->kind == SLAB_ARRAY && type->base->number)
        return slab_min(type->count, LONGEST_VECTOR);
    if (type->kind == SLAB_ARRAY || type->kind == SLAB_SEQUENCE)
        return flat_size(type->base);
    size_t size = 1;
    for (size_t i = 0; i < slab_count_parts(type) && size <= MOST_LEAVES; i++)
        size += flat_size(slab_part_type(type, i));
    return size;
}

static bool goes_in_line(const slab_text_plan *part)
{
    return part->write == write_members && !(part->style & SLAB_TEXT_NESTED);
}

/* The members of nested values, side by side. Their leads are gathered as one text. */
typedef struct {
    slab_text_plan *leaves;
    size_t count;
    slab_chain leads;
    uint64_t lead_start;
} flattening;

static void add_leaf(flattening *flat, slab_text_plan leaf)
{
    leaf.lead.size = flat->leads.length - flat->lead_start;
    flat->lead_start = flat->leads.length;
    flat->leaves[flat->count++] = leaf;
}

static void add_part(flattening *flat, const slab_text_plan *part)
{
    if (!goes_in_line(part)) {
        add_leaf(flat, *part);
        return;
    }
    for (const slab_text_plan *leaf = part->parts;; leaf++) {
        slab_chain_write(&flat->leads, leaf->lead.bytes, leaf->lead.size);
        if (!leaf->write)
            return;
        add_leaf(flat, *leaf);
    }
}

static size_t count_leaves(const slab_text_plan *part)
{
    if (!goes_in_line(part))
        return 1;
    size_t count = 0;
    while (part->parts[count].write)
        count++;
    return count;
}

static bool deal_leads(flattening *flat, slab_arena *arena)
{
    slab_chain *leads = &flat->leads;
    uint8_t *bytes = leads->failed ? NULL : slab_arena_alloc(arena, leads->length + LEAD_COPY, 1);
    bool dealt = bytes != NULL;
    for (slab_text_plan *leaf = flat->leaves; dealt && leaf < flat->leaves + flat->count; leaf++) {
        leaf->lead.bytes = bytes;
        bytes += slab_chain_read(leads, bytes, leaf->lead.size);
    }
    slab_chain_clear(leads);
    return dealt;
}

static void set_members(slab_text_plan *plan, slab_text_plan *members, size_t count)
{
    for (slab_text_plan *member = members; member < members + count; member++) {
        member->room = (unsigned)member->lead.size + LEAD_COPY;
        if (member->write == slab_write_number)
            member->room += SLAB_NUMBER_COPY + (unsigned)member[1].lead.size;
    }
    plan->write = write_members;
    plan->parts = members;
}

bool slab_prepare_members(slab_text_plan *plan, slab_prepare_fn *prepare, slab_lead_fn *write_lead,
                          slab_arena *arena)
{
    if (!(plan->style & SLAB_TEXT_NESTED) && flat_size(plan->type) > MOST_LEAVES)
        plan->style |= SLAB_TEXT_NESTED;
    size_t count = slab_count_parts(plan->type), leaves = 0;
    slab_text_plan *parts = slab_arena_alloc(arena, count + 1, sizeof *parts);
    for (size_t i = 0; parts && i < count; i++) {
        if (!prepare(&parts[i], slab_part_type(plan->type, i), plan->style, arena))
            return false;
        leaves += count_leaves(&parts[i]);
    }
    flattening flat = {.leaves = slab_arena_alloc(arena, leaves + 1, sizeof *parts)};
    if (!parts || !flat.leaves)
        return false;
    for (size_t i = 0; i <= count; i++) {
        write_lead(&flat.leads, plan, i);
        add_part(&flat, &parts[i]);
    }
    set_members(plan, flat.leaves, flat.count);
    return deal_leads(&flat, arena);
}

bool slab_prepare_quoted(slab_text_plan *plan, slab_arena *arena)
{
    static const uint8_t quote[LEAD_COPY] = "\"";
    slab_text_plan *parts = slab_arena_alloc(arena, 2, sizeof *parts);
    if (!parts)
        return false;
    parts[0] = *plan;
    parts[0].lead = parts[1].lead = (slab_bytes){quote, 1};
    set_members(plan, parts, 2);
    return true;
}

bool slab_prepare_base(slab_text_plan *plan, slab_prepare_fn *prepare, slab_arena *arena)
{
    plan->parts = slab_arena_alloc(arena, 1, sizeof *plan->parts);
    return plan->parts && prepare(plan->parts, plan->type->base, plan->style, arena);
}
