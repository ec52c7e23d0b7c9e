#include "encode/plan.h"

#include "base/checked.h"

enum {
    LEAD_COPY = 16,     /* a lead is copied in units of this, and so is padded */
    FEWEST_ROWS = 4,    /* that are quicker by columns */
    MOST_COLUMNS = 256, /* whose numbers are printed ahead; that bounds the memory */
};

const uint8_t *slab_write_number(slab_chain *out, const slab_text_plan *plan, const uint8_t *from)
{
    slab_print_number(out, plan->type->number, from, plan->notation);
    return from + plan->type->size;
}

/* Writes a lead and then `number`, which lies in a slab_numerals or is empty. */
static inline void put_lead_and(slab_chain *out, slab_bytes lead, slab_bytes number)
{
    uint8_t *to = slab_chain_reserve(out, lead.size + LEAD_COPY + SLAB_NUMBER_COPY);
    if (!to)
        return;
    memcpy(to, lead.bytes, LEAD_COPY);
    if (lead.size > LEAD_COPY)
        memcpy(to, lead.bytes, lead.size);
    if (number.size)
        memcpy(to + lead.size, number.bytes, SLAB_NUMBER_COPY);
    slab_chain_commit(out, lead.size + number.size);
}

/* The first `printed` members that are numbers have their text in row `row` of `columns`. */
static inline const uint8_t *write_row(slab_chain *out, const slab_text_plan *plan,
                                       const uint8_t *from, const slab_numerals *columns,
                                       size_t printed, size_t row)
{
    for (const slab_text_plan *member = plan->parts;; member++) {
        if (printed && member->write == slab_write_number) {
            const uint8_t *start = columns->ends[row] + 1;
            put_lead_and(out, member->lead,
                         (slab_bytes){start, (size_t)(columns->ends[row + 1] - start)});
            from += member->type->size;
            columns++;
            printed--;
            continue;
        }
        put_lead_and(out, member->lead, (slab_bytes){0});
        if (!member->write)
            return from;
        from = member->write(out, member, from);
    }
}

static const uint8_t *write_members(slab_chain *out, const slab_text_plan *plan,
                                    const uint8_t *from)
{
    return write_row(out, plan, from, NULL, 0, 0);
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

static inline const uint8_t *skip(const slab_type *type, const uint8_t *value)
{
    return value + (type->size ? type->size : slab_value_size(type, value));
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
        from = write_row(out, plan, from, columns, printed, row);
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

static bool prepare_leads(slab_text_plan *plan, slab_lead_fn *put_lead, slab_arena *arena)
{
    size_t count = slab_count_parts(plan->type) + 1;
    slab_chain leads = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t start = leads.length;
        put_lead(&leads, plan, i);
        plan->parts[i].lead.size = leads.length - start;
    }
    uint8_t *bytes = leads.failed ? NULL : slab_arena_alloc(arena, leads.length + LEAD_COPY, 1);
    bool prepared = bytes != NULL;
    for (size_t i = 0; prepared && i < count; i++) {
        plan->parts[i].lead.bytes = bytes;
        bytes += slab_chain_read(&leads, bytes, plan->parts[i].lead.size);
    }
    slab_chain_clear(&leads);
    return prepared;
}

bool slab_prepare_members(slab_text_plan *plan, slab_prepare_fn *prepare, slab_lead_fn *put_lead,
                          slab_arena *arena)
{
    size_t count = slab_count_parts(plan->type);
    plan->write = write_members;
    plan->parts = slab_arena_alloc(arena, count + 1, sizeof *plan->parts);
    if (!plan->parts)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!prepare(&plan->parts[i], slab_part_type(plan->type, i), plan->style, arena))
            return false;
    return prepare_leads(plan, put_lead, arena);
}

bool slab_prepare_base(slab_text_plan *plan, slab_prepare_fn *prepare, slab_arena *arena)
{
    plan->parts = slab_arena_alloc(arena, 1, sizeof *plan->parts);
    return plan->parts && prepare(plan->parts, plan->type->base, plan->style, arena);
}
