/* The pool of blocks. malloc recycles small ones well. Large ones are mapped, so that freeing them
 * shrinks the process, and pooled, since mapping one costs more than filling it. */
#include "base/checked.h"
#include "slab/chain.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    ALIGNMENT = 64,
    SMALLEST_POOLED_BITS = 15,
    LARGEST_POOLED_BITS = 25,
    STEP_BITS = 3, /* eight sizes per doubling waste an eighth at most */
    CLASSES = ((LARGEST_POOLED_BITS - SMALLEST_POOLED_BITS) << STEP_BITS) + 1,
    NEARBY_CLASSES = 3, /* a slightly larger idle block beats a new one */
    MOST_IDLE_BYTES = 48 << 20,
    SMALLEST_MAPPED = 128 << 10,
    PAGE = 4 << 10,
    HUGE_PAGE = 2 << 20,
};

#ifndef __has_feature
#define __has_feature(name) 0
#endif

/* Reuse would hide a use after free, and mapping or slack an overrun. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define POOLING false
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
#define POOLING true
#endif

typedef struct pooled {
    slab_block block;
    struct pooled *next;
    int size_class; /* -1 outside the pool's range */
    size_t mapped;  /* its length, or 0 if it came from malloc */
} pooled;

static struct {
    pthread_mutex_t lock; /* guards the rest */
    pooled *idle[CLASSES];
    size_t idle_bytes;
    int next_victim;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Rounds the size up to its class. */
static int classify(size_t *size)
{
    if (!POOLING || *size < 1U << SMALLEST_POOLED_BITS || *size > 1U << LARGEST_POOLED_BITS)
        return -1;
    int bits = 63 - __builtin_clzll(*size);
    size_t step = (size_t)1 << (bits - STEP_BITS), steps = slab_divide_up(*size, step);
    *size = steps * step;
    return ((bits - SMALLEST_POOLED_BITS - 1) * (1 << STEP_BITS)) + (int)steps;
}

static pooled *pop(int size_class)
{
    pooled *item = pool.idle[size_class];
    if (item) {
        pool.idle[size_class] = item->next;
        pool.idle_bytes -= item->block.capacity;
    }
    return item;
}

static void give_back(pooled *item)
{
    if (item->mapped)
        munmap(item, item->mapped);
    else
        free(item);
}

/* Frees idle blocks beyond `most` bytes. Called with the lock, which it releases first. */
static void trim_and_unlock(size_t most)
{
    pooled *surplus = NULL;
    while (pool.idle_bytes > most) {
        pool.next_victim = (pool.next_victim + 1) % CLASSES;
        pooled *victim = pop(pool.next_victim);
        if (victim) {
            victim->next = surplus;
            surplus = victim;
        }
    }
    pthread_mutex_unlock(&pool.lock);
    while (surplus) {
        pooled *next = surplus->next;
        give_back(surplus);
        surplus = next;
    }
}

static void recycle(void *value)
{
    pooled *item = value;
    if (item->size_class < 0) {
        give_back(item);
        return;
    }
    pthread_mutex_lock(&pool.lock);
    item->next = pool.idle[item->size_class];
    pool.idle[item->size_class] = item;
    pool.idle_bytes += item->block.capacity;
    trim_and_unlock(MOST_IDLE_BYTES);
}

/* NULL if none is idle. The process then grows, and so keeps only half as much in reserve. */
static pooled *reuse(int size_class)
{
    pooled *item = NULL;
    pthread_mutex_lock(&pool.lock);
    for (int i = size_class; !item && i < size_class + NEARBY_CLASSES && i < CLASSES; i++)
        item = pop(i);
    trim_and_unlock(item ? MOST_IDLE_BYTES : MOST_IDLE_BYTES / 2);
    return item;
}

/* One call that brings in every page is several times cheaper than a fault for each. */
static pooled *map(size_t length)
{
    bool huge = length >= 2 * HUGE_PAGE;
    void *pages = mmap(NULL, length, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | (huge ? 0 : MAP_POPULATE), -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    if (huge)
        madvise(pages, length, MADV_HUGEPAGE);
    return pages;
}

static pooled *allocate(size_t capacity, int size_class)
{
    if (capacity > PTRDIFF_MAX - PAGE)
        return NULL;
    size_t length = capacity + sizeof(pooled) + ALIGNMENT;
    pooled *item = POOLING && capacity >= SMALLEST_MAPPED ? map(length) : NULL;
    size_t mapped = item ? length : 0;
    if (!item && !(item = malloc(length))) /* the kernel limits the number of mappings */
        return NULL;
    uint8_t *after = (uint8_t *)(item + 1);
    item->size_class = size_class;
    item->mapped = mapped;
    item->block.capacity = capacity;
    item->block.bytes = after + (-(uintptr_t)after & (ALIGNMENT - 1));
    ASAN_POISON_MEMORY_REGION(item->block.bytes + capacity,
                              (size_t)(after + ALIGNMENT - item->block.bytes));
    return item;
}

slab_block *slab_block_new(size_t size)
{
    size_t capacity = size;
    int size_class = classify(&capacity);
    pooled *item = size_class >= 0 ? reuse(size_class) : NULL;
    if (!item)
        item = allocate(capacity, size_class);
    if (!item)
        return NULL;
    slab_ref_init(&item->block.ref,
                  (item->mapped ? PAGE : sizeof *item + ALIGNMENT) + item->block.capacity, recycle);
    item->block.size = size;
    return &item->block;
}
