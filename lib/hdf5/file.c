#include "hdf5/file.h"

#include "slab/effort.h"

#include <inttypes.h>
#include <time.h>

/* The pauses double from 50 microseconds, and add up to about a fifth of a second. */
#define MOST_RETRIES 12
#define FIRST_PAUSE_NANOSECONDS 50000L

#define LEAST_ALLOWANCE (UINT64_C(16) << 20)
#define ALLOWANCE_PER_FILE_BYTE 16

bool h5_retry(const slab_file *file, slab_status *status, unsigned *attempts, slab_error *err)
{
    if (*status != SLAB_CORRUPT || !file->source.growing)
        return false;
    if (*attempts == MOST_RETRIES) {
        *status = err->kind = SLAB_BUSY;
        slab_error_prefix(err, "the file's SWMR writer has not finished a write; try again");
        return false;
    }
    *status = slab_effort_wait(err);
    if (*status != SLAB_OK)
        return false;
    nanosleep(&(struct timespec){.tv_nsec = FIRST_PAUSE_NANOSECONDS << (*attempts)++}, NULL);
    return true;
}

slab_status h5_note_damage(slab_status status, slab_error *first, const slab_error *err)
{
    SLAB_TRY(h5_tolerate(status));
    if (status != SLAB_OK && first->kind == SLAB_OK)
        *first = *err;
    return SLAB_OK;
}

uint64_t h5_allowance(const slab_file *file)
{
    uint64_t earned = slab_saturated_product(file->source.size, ALLOWANCE_PER_FILE_BYTE);
    return slab_max(LEAST_ALLOWANCE, slab_min(earned, file->options->limits.chunk_bytes));
}

slab_status h5_version(slab_cursor *c, const char *what, unsigned oldest, unsigned newest,
                       unsigned *out, slab_error *err)
{
    uint64_t offset = slab_cursor_offset(c);
    unsigned version = (unsigned)slab_cursor_uint(c, 1);
    SLAB_TRY(slab_cursor_status(c, what, err));
    if (version < oldest || version > newest)
        return slab_corrupt(err, offset, "%s has the unknown version %u", what, version);
    if (out)
        *out = version;
    return SLAB_OK;
}

static bool checksum_holds(const h5_block *block, uint8_t *bytes)
{
    uint32_t stored, computed;
    size_t at = block->checksum_at ? block->checksum_at : block->size - sizeof stored;
    memcpy(&stored, bytes + at, sizeof stored);
    if (block->checksum_at) {
        memset(bytes + at, 0, sizeof stored);
        computed = h5_checksum(bytes, block->size);
        memcpy(bytes + at, &stored, sizeof stored);
    } else {
        computed = h5_checksum(bytes, at);
    }
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    stored = computed;
#endif
    return stored == computed;
}

static size_t head_size(const h5_block *block)
{
    return block->signature ? H5_SIGNATURE_SIZE : 0;
}

static size_t tail_size(const h5_block *block)
{
    return block->checksummed ? H5_CHECKSUM_SIZE : 0;
}

slab_status h5_block_check(const h5_block *block, uint8_t *bytes, slab_error *err)
{
    if (block->size < head_size(block) + tail_size(block) ||
        (block->checksum_at && block->size < block->checksum_at + H5_CHECKSUM_SIZE))
        return slab_corrupt(err, block->address, "%s is too short", block->what);
    if (block->signature && memcmp(bytes, block->signature, H5_SIGNATURE_SIZE) != 0)
        return slab_corrupt(err, block->address, "%s lacks its signature %s", block->what,
                            block->signature);
    if ((block->checksummed || block->checksum_at) && !checksum_holds(block, bytes))
        return slab_corrupt(err, block->address, "%s fails its checksum", block->what);
    return SLAB_OK;
}

/* `*bytes` is kept from one attempt to the next. */
static slab_status read_once(const slab_file *file, const h5_block *block, slab_arena *arena,
                             uint8_t **bytes, slab_error *err)
{
    SLAB_TRY(slab_source_covers(&file->source, block->address, block->size, block->what, err));
    if (block->size > h5_allowance(file))
        return slab_corrupt(err, block->address, "%s claims the absurd size of %" PRIu64 " bytes",
                            block->what, block->size);
    if (!*bytes)
        *bytes = slab_arena_alloc(arena, slab_max(block->size, 1), 1);
    if (!*bytes)
        return slab_no_memory(err);
    SLAB_TRY(
        slab_source_read(&file->source, block->address, *bytes, block->size, block->what, err));
    h5_image_apply(file, block->address, *bytes, block->size);
    return h5_block_check(block, *bytes, err);
}

slab_status h5_block_read(const slab_file *file, const h5_block *block, slab_arena *arena,
                          slab_cursor *out, slab_error *err)
{
    if (block->address == H5_UNDEFINED)
        return slab_fail(err, SLAB_CORRUPT, "%s has no address", block->what);
    uint8_t *bytes = NULL;
    unsigned attempts = 0;
    slab_status status;
    do
        status = read_once(file, block, arena, &bytes, err);
    while (h5_retry(file, &status, &attempts, err));
    SLAB_TRY(status);

    size_t head = head_size(block);
    *out = slab_cursor_over(bytes + head, block->size - head - tail_size(block),
                            block->address + head);
    return SLAB_OK;
}

typedef struct {
    const slab_file *file;
    const h5_block *block;
} request;

static slab_status load_block(void *context, void **out, slab_error *err)
{
    const request *wanted = context;
    h5_cached_block *loaded = slab_shared_new(sizeof *loaded);
    if (!loaded)
        return slab_no_memory(err);
    slab_arena *arena = slab_shared_arena(loaded);
    return h5_deliver(h5_block_read(wanted->file, wanted->block, arena, &loaded->body, err), loaded,
                      out);
}

slab_status h5_block_load(const slab_file *file, const h5_block *block, const h5_cached_block **out,
                          slab_error *err)
{
    uint64_t form[] = {block->size, block->checksummed, 0};
    if (block->signature)
        memcpy(&form[2], block->signature, H5_SIGNATURE_SIZE);
    slab_key key = {
        .load = load_block, .number = block->address, .name = form, .name_size = sizeof form};
    return slab_cache_get(file->scope, &key, &(request){file, block}, out, err);
}
