/* Fletcher-32 as HDF5 has it: two running sums of big-endian 16-bit words, in ones' complement. */
#include "base/checked.h"
#include "base/simd.h"
#include "hdf5/filter/codec.h"

#define LANES 32
#define MOST_STEPS 256 /* so that a lane's sums fit 32 bits */

typedef struct {
    uint64_t words, totals;
} sums;

/* Like `% 65535`, except that only 0 gives 0. */
static uint64_t fold(uint64_t sum)
{
    return sum ? (sum - 1) % 0xffff + 1 : 0;
}

/* Sums every LANES-th word in a lane of its own, then weighs the lanes by their place. */
SLAB_VECTORISED static sums add_steps(sums before, const uint8_t *bytes, size_t steps)
{
    uint32_t words[LANES] = {}, totals[LANES] = {};
    for (size_t step = 0; step < steps; step++) {
        uint16_t row[LANES];
        memcpy(row, bytes + step * sizeof row, sizeof row);
        for (size_t lane = 0; lane < LANES; lane++) {
            words[lane] += row[lane];
            totals[lane] += words[lane];
        }
    }
    sums after = {before.words, before.totals + before.words * steps * LANES};
    for (size_t lane = 0; lane < LANES; lane++) {
        after.words += words[lane];
        after.totals += (uint64_t)totals[lane] * LANES - words[lane] * lane;
    }
    return (sums){fold(after.words), fold(after.totals)};
}

static uint32_t swap_within_halves(uint32_t value)
{
    return (value & 0x00ff00ffU) << 8 | (value >> 8 & 0x00ff00ffU);
}

/* Ones' complement sums commute with byte swapping, so words are added as they lie. */
uint32_t h5_fletcher32(const uint8_t *bytes, size_t size)
{
    const size_t row = LANES * sizeof(uint16_t);
    sums sum = {};
    size_t done = 0;
    while (size - done >= row) {
        size_t steps = slab_min((size - done) / row, MOST_STEPS);
        sum = add_steps(sum, bytes + done, steps);
        done += steps * row;
    }
    for (; done < size; done += 2) {
        sum.words += bytes[done] | (done + 1 < size ? bytes[done + 1] << 8 : 0);
        sum.totals += sum.words;
    }
    return swap_within_halves(fold(sum.totals) << 16 | fold(sum.words));
}

slab_status h5_undo_fletcher32(h5_filter_job *job, slab_error *err)
{
    uint32_t stored;
    if (job->input.size < sizeof stored)
        return h5_filter_fault(job, H5_DAMAGED, err);
    job->input.size -= sizeof stored;
    memcpy(&stored, job->input.bytes + job->input.size, sizeof stored);
    uint32_t sum = h5_fletcher32(job->input.bytes, job->input.size);
    /* Libraries before 1.6.3 wrote it the other way round on little-endian machines. */
    if (stored != sum && stored != swap_within_halves(sum))
        return h5_filter_fault(job, "checksum does not match the chunk", err);
    return SLAB_OK;
}
