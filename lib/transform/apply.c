/* Runs a transform. A batch is cut into shares for the cores. A table is then worked through a
 * strip of rows at a time and a column at a time, so that each inner loop does one simple thing. */
#include "transform/plan.h"

#include "base/checked.h"
#include "base/swap.h"
#include "slab/effort.h"

#include <stdlib.h>

enum {
    MOST_SHARES = 64,
    LEAST_SHARE_BYTES = 256 << 10,
    STRIP_BYTES = 64 << 10, /* of input, which every column passes over */
};

typedef struct {
    const uint8_t *bytes;
    size_t count, size;
    slab_batch out;
} share;

typedef struct {
    const slab_transform *plan;
    share shares[MOST_SHARES];
} job;

static size_t piece_size(const slab_transform *plan, const slab_piece *piece, const slab_rows *rows,
                         size_t row)
{
    if (piece->numbers)
        return piece->numbers * slab_number_size(plan->target);
    return (size_t)(slab_rows_at(rows, row, piece->end) - slab_rows_at(rows, row, piece->start));
}

/* Sets where each row's output starts, and gives the size of it all. */
static size_t lay_out(const slab_transform *plan, const slab_rows *rows, size_t *positions)
{
    size_t total = 0, fixed = plan->to->size;
    for (size_t row = 0; row < rows->count; row++) {
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it loses track of the count */
        positions[row] = total;
        total += fixed;
        for (const slab_piece *piece = plan->pieces; !fixed && piece; piece = piece->next)
            total += piece_size(plan, piece, rows, row);
    }
    return total;
}

static void copy_column(const slab_piece *piece, slab_rows rows, uint8_t *restrict to,
                        size_t *restrict positions)
{
    slab_spot start = piece->start, end = piece->end;
    for (size_t row = 0; row < rows.count; row++) {
        const uint8_t *from = slab_rows_at(&rows, row, start);
        size_t size = start.anchor == end.anchor ? end.offset - start.offset
                                                 : (size_t)(slab_rows_at(&rows, row, end) - from);
        slab_copy_value(to + positions[row], from, size);
        positions[row] += size;
    }
}

/* An array member is as many columns as it has numbers. */
static void convert_columns(const slab_transform *plan, const slab_piece *piece, slab_rows rows,
                            uint8_t *restrict to, size_t *restrict positions)
{
    size_t from_size = slab_number_size(piece->conversion.number);
    size_t to_size = slab_number_size(plan->target);
    slab_spot spot = piece->start;
    for (size_t i = 0; i < piece->numbers; i++, spot.offset += from_size) {
        uint8_t stored[SLAB_STRIP * sizeof(double)];
        alignas(64) uint8_t room[SLAB_STRIP * sizeof(double)];
        slab_rows_gather(&rows, spot, from_size, stored);
        const uint8_t *floats =
            slab_convert(&piece->conversion, stored, rows.count, plan->target, room);
        for (size_t row = 0; row < rows.count; row++) {
            slab_copy_value(to + positions[row], floats + row * to_size, to_size);
            positions[row] += to_size;
        }
    }
}

/* Gives the number of bytes written. */
static size_t write_rows(const slab_transform *plan, const slab_rows *rows, uint8_t *to)
{
    const slab_piece *only = plan->pieces->next ? NULL : plan->pieces;
    if (only && !only->numbers && plan->to->size) {
        slab_rows_gather(rows, only->start, plan->to->size, to);
        return rows->count * plan->to->size;
    }
    size_t positions[SLAB_STRIP];
    size_t size = lay_out(plan, rows, positions);
    for (const slab_piece *piece = plan->pieces; piece; piece = piece->next) {
        if (piece->numbers)
            convert_columns(plan, piece, *rows, to, positions);
        else
            copy_column(piece, *rows, to, positions);
    }
    return size;
}

/* The output of a share in which every row passes. Pieces may overlap, as `pos` and `pos.x` do,
 * so those of variable size have to be measured. */
static size_t measure(const slab_transform *plan, const share *part, slab_rows rows)
{
    if (plan->to->size)
        return part->count * plan->to->size;
    size_t size = 0, position;
    const uint8_t *bytes = part->bytes;
    rows.count = 1;
    for (size_t row = 0; row < part->count; row++) {
        bytes = slab_rows_index(&rows, plan->from, bytes);
        size += lay_out(plan, &rows, &position);
    }
    return size;
}

static slab_status transform_rows(const slab_transform *plan, share *part, slab_error *err)
{
    size_t strip = slab_min(SLAB_STRIP, STRIP_BYTES / slab_divide_up(part->size, part->count) + 1);
    slab_rows rows = {.width = slab_field_whole(plan->from).end.anchor + 1};
    slab_block *anchors = slab_block_new(strip * rows.width * sizeof *rows.anchors);
    if (!anchors)
        return slab_no_memory(err);
    rows.anchors = (const uint8_t **)anchors->bytes;
    uint8_t *to = slab_chain_reserve(&part->out.bytes, measure(plan, part, rows));
    const uint8_t *bytes = part->bytes;
    size_t size = 0;
    for (size_t done = 0; to && done < part->count; done += strip) {
        rows.count = slab_min(strip, part->count - done);
        bytes = slab_rows_index(&rows, plan->from, bytes);
        for (size_t i = 0; i < plan->test_count; i++)
            slab_test_filter(&plan->tests[i], &rows);
        size += write_rows(plan, &rows, to + size);
        part->out.count += rows.count;
    }
    if (to)
        slab_chain_commit(&part->out.bytes, size);
    slab_release(anchors);
    return slab_chain_status(&part->out.bytes, err);
}

/* Without members in between, all the numbers of a share are adjacent. */
static slab_status transform_numbers(const slab_transform *plan, share *part, slab_error *err)
{
    const slab_piece *piece = plan->pieces;
    slab_block *block = slab_block_new(part->count * plan->to->size);
    if (!block)
        return slab_no_memory(err);
    if (plan->big_endian)
        slab_swap(part->bytes, part->count, plan->to->size, block->bytes);
    else
        slab_convert(&piece->conversion, part->bytes, part->count * piece->numbers, plan->target,
                     block->bytes);
    slab_chain_share(&part->out.bytes, block, block->bytes, block->size);
    slab_release(block);
    part->out.count = part->count;
    return slab_chain_status(&part->out.bytes, err);
}

static slab_status transform_share(void *context, size_t index, slab_error *err)
{
    job *work = context;
    if (work->plan->from->kind == SLAB_COMPOUND)
        return transform_rows(work->plan, &work->shares[index], err);
    return transform_numbers(work->plan, &work->shares[index], err);
}

/* Gives the number of shares. */
static size_t cut(job *work, const uint8_t *bytes, size_t size, size_t rows)
{
    size_t count = slab_max(1, slab_min(slab_min(MOST_SHARES, rows), size / LEAST_SHARE_BYTES));
    for (size_t i = 0; i < count; i++) {
        share *part = &work->shares[i];
        *part = (share){.bytes = bytes, .count = rows / (count - i)};
        part->size = i + 1 < count ? slab_values_size(work->plan->from, bytes, part->count) : size;
        bytes += part->size;
        size -= part->size;
        rows -= part->count;
    }
    return count;
}

slab_status slab_transform_apply(const slab_transform *transform, slab_batch *batch,
                                 slab_error *err)
{
    bool table = transform->from->kind == SLAB_COMPOUND;
    bool idle = !table && !transform->big_endian && !transform->pieces->numbers;
    if (idle || !batch->count || !batch->bytes.length)
        return slab_chain_status(&batch->bytes, err);
    SLAB_TRY(slab_effort_expect(batch->bytes.length / (table ? 1 : 4), err));
    const uint8_t *bytes = slab_chain_flatten(&batch->bytes);
    if (!bytes)
        return slab_no_memory(err);
    job work;
    work.plan = transform;
    size_t count = cut(&work, bytes, batch->bytes.length, batch->count);
    slab_status status = slab_parallel(transform->pool, count, transform_share, &work, err);
    slab_chain_clear(&batch->bytes);
    batch->count = 0;
    for (size_t i = 0; i < count; i++) {
        slab_chain_move(&batch->bytes, &work.shares[i].out.bytes);
        batch->count += work.shares[i].out.count;
    }
    return status == SLAB_OK ? slab_chain_status(&batch->bytes, err) : status;
}
