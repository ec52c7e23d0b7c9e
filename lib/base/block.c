/* The pool of blocks. malloc recycles small ones well; a large one would go back to the kernel and
 * fault in again page by page, which costs more than filling it. */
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
    HUGE_PAGE = 2 << 20,
};

#ifdef __SANITIZE_ADDRESS__
#define MOST_IDLE_BYTES 0 /* reuse would hide a use after free */
#else
#define MOST_IDLE_BYTES (24 << 20)
#endif

typedef struct pooled {
    slab_block block;
    struct pooled *next;
    int size_class; /* -1 outside the pool's range */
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
    if (*size < 1U << SMALLEST_POOLED_BITS || *size > 1U << LARGEST_POOLED_BITS)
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

static void recycle(void *value)
{
    pooled *item = value, *surplus = NULL;
    if (item->size_class < 0) {
        free(item);
        return;
    }
    pthread_mutex_lock(&pool.lock);
    item->next = pool.idle[item->size_class];
    pool.idle[item->size_class] = item;
    pool.idle_bytes += item->block.capacity;
    while (pool.idle_bytes > MOST_IDLE_BYTES) {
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
        free(surplus);
        surplus = next;
    }
}

static uint8_t *align_up(uint8_t *address, size_t alignment)
{
    return address + (-(uintptr_t)address & (alignment - 1));
}

static pooled *allocate(size_t capacity, int size_class)
{
    pooled *item = malloc(slab_saturated_sum(capacity, sizeof *item + ALIGNMENT));
    if (!item)
        return NULL;
    item->size_class = size_class;
    item->block.capacity = capacity;
    item->block.bytes = align_up((uint8_t *)(item + 1), ALIGNMENT);
    if (capacity >= 2 * HUGE_PAGE)
        madvise(align_up(item->block.bytes, HUGE_PAGE), (capacity - HUGE_PAGE) & -(size_t)HUGE_PAGE,
                MADV_HUGEPAGE);
    return item;
}

slab_block *slab_block_new(size_t size)
{
    size_t capacity = size;
    int size_class = classify(&capacity);
    pooled *item = NULL;
    if (size_class >= 0) {
        pthread_mutex_lock(&pool.lock);
        item = pop(size_class);
        pthread_mutex_unlock(&pool.lock);
    }
    if (!item)
        item = allocate(capacity, size_class);
    if (!item)
        return NULL;
    slab_ref_init(&item->block.ref, sizeof *item + ALIGNMENT + capacity, recycle);
    item->block.size = size;
    return &item->block;
}
