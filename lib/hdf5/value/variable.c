/* Conversion into a chain, for types whose bin form may vary in size. A stored string or sequence
 * is its number of elements (4 bytes) and the id of the global heap object that holds them. */
#include "hdf5/value/datatype.h"

#include "base/bytes.h"
#include "hdf5/value/plan.h"
#include "hdf5/value/reference.h"
#include "slab/effort.h"

#define COUNT_SIZE sizeof(uint32_t)
#define CHECK_EVERY (128 << 10) /* bytes written between looks at the session */
#define WORTH_SHARING (64 << 10)
#define NANOSECONDS_PER_VALUE 10

typedef struct {
    h5_heap_reader heap;
    h5_resolver resolver;
    slab_chain *into;
    uint64_t element_limit;
    /* Lengths of `into`. */
    uint64_t batch_end;   /* the most that it may reach */
    uint64_t element_end; /* the same, for the element being written */
    uint64_t next_check;
} converter;

static slab_status append(converter *c, const h5_plan *plan, const uint8_t *from, size_t count,
                          slab_error *err);

/* Nested sequences that name the same heap objects over and over meet the file's allowance long
 * before the configured limit. */
static slab_status refuse_element(const converter *c, slab_error *err)
{
    bool configured = c->element_limit == c->heap.file->options->limits.chunk_bytes;
    return slab_fail(err, SLAB_LIMIT, "one element takes more than %llu bytes, the limit for %s",
                     (unsigned long long)c->element_limit,
                     configured ? "a decoded chunk or element" : "a file of this size");
}

static slab_status check_growth(converter *c, uint64_t size, slab_error *err)
{
    uint64_t end = slab_saturated_sum(c->into->length, size);
    if (end > c->batch_end)
        return slab_fail(err, SLAB_OVERSIZE, "variable-length values outgrew their batch");
    if (end > c->element_end)
        return refuse_element(c, err);
    c->next_check = end + CHECK_EVERY;
    SLAB_TRY(slab_effort_expect(size / 4, err));
    return slab_session_check(c->resolver.session, err);
}

/* Call before writing `size` more bytes. */
static inline slab_status admit(converter *c, uint64_t size, slab_error *err)
{
    uint64_t end = slab_saturated_sum(c->into->length, size);
    if (end <= c->next_check && end <= c->element_end && end <= c->batch_end)
        return SLAB_OK;
    return check_growth(c, size, err);
}

/* Appends `size` bytes for the caller to fill. They stay where they are while the chain grows. */
static inline slab_status extend(slab_chain *chain, size_t size, uint8_t **out, slab_error *err)
{
    *out = slab_chain_reserve(chain, size);
    if (!*out)
        return slab_no_memory(err);
    slab_chain_commit(chain, size);
    return SLAB_OK;
}

/* A string's or sequence's stored elements. They last until the heap is next read. */
typedef struct {
    const uint8_t *bytes;
    size_t count;
} contents;

/* `size` is what each element will add to the output, at least. */
static inline slab_status fetch(converter *c, const uint8_t *stored, size_t stored_size,
                                size_t size, contents *out, slab_error *err)
{
    const slab_file *file = c->heap.file;
    const h5_superblock *superblock = h5_superblock_of(file);
    uint64_t count = slab_load(stored, COUNT_SIZE);
    uint64_t address = slab_load(stored + COUNT_SIZE, superblock->offset_size);
    uint32_t index = (uint32_t)slab_load(stored + COUNT_SIZE + superblock->offset_size, 4);
    *out = (contents){.bytes = stored, .count = address ? count : 0};
    if (!out->count)
        return admit(c, COUNT_SIZE, err);

    address = slab_saturated_sum(superblock->base, address);
    if (count * stored_size > file->source.size) /* damage, which should not pass for a limit */
        SLAB_TRY(slab_source_covers(&file->source, address, count * stored_size,
                                    "variable-length value", err));
    SLAB_TRY(admit(c, slab_saturated_sum(COUNT_SIZE, slab_saturated_product(count, size)), err));
    slab_cursor object;
    SLAB_TRY(h5_heap_read(&c->heap, address, index, &object, err));
    if (count * stored_size > object.size)
        return slab_corrupt(err, object.origin,
                            "global heap object is too short for its %llu elements",
                            (unsigned long long)count);
    out->bytes = object.bytes;
    return SLAB_OK;
}

/* Bytes of the heap object just read, after their count. */
static inline slab_status append_counted(converter *c, const uint8_t *bytes, size_t size,
                                         slab_error *err)
{
    bool share = size >= WORTH_SHARING;
    uint8_t *to;
    SLAB_TRY(extend(c->into, share ? COUNT_SIZE : COUNT_SIZE + size, &to, err));
    slab_store(to, size, COUNT_SIZE);
    if (share)
        slab_chain_share(c->into, h5_heap_owner(&c->heap), bytes, size);
    else
        memcpy(to + COUNT_SIZE, bytes, size);
    return SLAB_OK;
}

/* libhdf5 hands out C strings, so a NUL that a writer counted ends the text. */
static slab_status append_string(converter *c, const uint8_t *stored, slab_error *err)
{
    contents text;
    SLAB_TRY(fetch(c, stored, 1, 1, &text, err));
    return append_counted(c, text.bytes, strnlen((const char *)text.bytes, text.count), err);
}

static slab_status append_sequence(converter *c, const h5_plan *inner, const uint8_t *stored,
                                   slab_error *err)
{
    contents elements;
    SLAB_TRY(fetch(c, stored, inner->stored_size, inner->size, &elements, err));
    if (!elements.count || h5_plan_is_plain(inner))
        return append_counted(c, elements.bytes, elements.count * inner->size, err);

    uint8_t *count;
    SLAB_TRY(extend(c->into, COUNT_SIZE, &count, err));
    uint64_t start = c->into->length;
    const void *owner = slab_retain(h5_heap_owner(&c->heap));
    slab_status status = append(c, inner, elements.bytes, elements.count, err);
    slab_release(owner);
    slab_store(count, c->into->length - start, COUNT_SIZE);
    return status;
}

/* Its text is at most a few times as long as what the file stores, so it is measured afterwards. */
static slab_status append_reference(converter *c, const slab_type *type, const uint8_t *stored,
                                    slab_error *err)
{
    uint8_t *count;
    SLAB_TRY(extend(c->into, COUNT_SIZE, &count, err));
    uint64_t start = c->into->length;
    SLAB_TRY(h5_reference_write(&c->resolver, type, stored, c->into, err));
    slab_store(count, c->into->length - start, COUNT_SIZE);
    return admit(c, 0, err);
}

SLAB_INLINE slab_status append_step(converter *c, const h5_step *step, const uint8_t *from,
                                    slab_error *err)
{
    if (step->size) {
        uint8_t *to;
        SLAB_TRY(admit(c, step->count * step->size, err));
        SLAB_TRY(extend(c->into, step->count * step->size, &to, err));
        h5_step_run(step, from, step->count, to);
        return SLAB_OK;
    }
    for (size_t i = 0; i < step->count; i++, from += step->stored_size) {
        if (step->action == H5_FETCH_STRING)
            SLAB_TRY(append_string(c, from, err));
        else if (step->action == H5_FETCH_SEQUENCE)
            SLAB_TRY(append_sequence(c, step->inner, from, err));
        else if (step->action == H5_RESOLVE_REFERENCE)
            SLAB_TRY(append_reference(c, step->type, from, err));
        else
            SLAB_TRY(append(c, step->inner, from, 1, err));
    }
    return SLAB_OK;
}

static slab_status append_fixed(slab_chain *into, const h5_plan *plan, const uint8_t *from,
                                size_t count, slab_error *err)
{
    uint8_t *to;
    SLAB_TRY(extend(into, slab_saturated_product(count, plan->size), &to, err));
    h5_plan_run(plan, from, count, to);
    return SLAB_OK;
}

/* Elements of fixed size have been admitted already. */
static slab_status append(converter *c, const h5_plan *plan, const uint8_t *from, size_t count,
                          slab_error *err)
{
    if (plan->size)
        return append_fixed(c->into, plan, from, count, err);
    for (; count--; from += plan->stored_size)
        for (const h5_step *step = plan->steps; step < plan->steps + plan->count; step++)
            SLAB_TRY(append_step(c, step, from + step->offset, err));
    return SLAB_OK;
}

static slab_status append_batch(slab_session *session, slab_file *file, const h5_plan *plan,
                                const uint8_t *from, size_t count, uint64_t most_bytes,
                                slab_chain *into, slab_error *err)
{
    uint64_t limit = slab_min(file->options->limits.chunk_bytes, UINT32_MAX);
    converter c = {
        .heap = {.file = file},
        .resolver = {.session = session, .heap = &c.heap},
        .into = into,
        .element_limit = slab_min(limit, h5_allowance(file)),
        .batch_end =
            most_bytes && count > 1 ? slab_saturated_sum(into->length, most_bytes) : UINT64_MAX,
        .next_check = into->length + CHECK_EVERY,
    };
    slab_status status = SLAB_OK;
    for (size_t i = 0; i < count && status == SLAB_OK; i++) {
        c.element_end = into->length + c.element_limit;
        status = append(&c, plan, from + i * plan->stored_size, 1, err);
    }
    h5_resolver_clear(&c.resolver);
    h5_heap_reader_clear(&c.heap);
    return status == SLAB_OK ? slab_chain_status(into, err) : status;
}

slab_status h5_convert(slab_session *session, slab_file *file, const h5_datatype *datatype,
                       const uint8_t *from, size_t count, uint64_t most_bytes, slab_chain *into,
                       slab_error *err)
{
    const h5_plan *plan = datatype->plan;
    if (plan->size)
        return count ? append_fixed(into, plan, from, count, err) : SLAB_OK;

    SLAB_TRY(slab_effort_expect(count * NANOSECONDS_PER_VALUE, err));
    uint64_t start = into->length;
    for (unsigned attempts = 0;; slab_chain_slice(into, 0, start)) {
        slab_status status = append_batch(session, file, plan, from, count, most_bytes, into, err);
        if (!h5_retry(file, &status, &attempts, err))
            return status;
    }
}
