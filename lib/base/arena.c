#include "base/arena.h"

#include "base/checked.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = alignof(max_align_t), FIRST_PAGE = 256, LARGEST_PAGE = 64 << 10 };

/* Space is handed out from the end of the newest page downwards. */
typedef struct slab_arena_page {
    struct slab_arena_page *next;
    const void *held;
    max_align_t bytes[];
} page;

static void charge(slab_arena *arena, size_t size)
{
    arena->total += size;
    if (arena->weight)
        *arena->weight += size;
}

/* A page that is not `current` goes behind the newest, whose room stays in use. */
static page *add_page(slab_arena *arena, size_t size, bool current)
{
    page *added = size <= PTRDIFF_MAX - sizeof *added ? calloc(1, sizeof *added + size) : NULL;
    if (!added)
        return NULL;
    page **place = current || !arena->pages ? &arena->pages : &arena->pages->next;
    added->next = *place;
    *place = added;
    if (current)
        arena->room = size;
    charge(arena, sizeof *added + size);
    return added;
}

static void *take(slab_arena *arena, uint64_t size, size_t alignment)
{
    size_t step = slab_min(slab_max(arena->total, FIRST_PAGE), LARGEST_PAGE);
    if (size > arena->room && size > step / 2) {
        page *own = add_page(arena, size, false);
        return own ? own->bytes : NULL;
    }
    if ((size > arena->room || !arena->pages) && !add_page(arena, step, true))
        return NULL;
    arena->room = (arena->room - size) & -alignment;
    return (uint8_t *)arena->pages->bytes + arena->room;
}

void *slab_arena_alloc(slab_arena *arena, uint64_t count, size_t size)
{
    return take(arena, slab_saturated_product(count, size), ALIGNMENT);
}

void *slab_arena_copy(slab_arena *arena, const void *bytes, size_t size)
{
    void *copy = take(arena, slab_saturated_sum(size, 1), ALIGNMENT);
    if (copy && size)
        memcpy(copy, bytes, size);
    return copy;
}

char *slab_arena_text(slab_arena *arena, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = take(arena, size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

bool slab_arena_hold(slab_arena *arena, const void *value)
{
    page *holder = add_page(arena, 0, false);
    if (holder && value) {
        holder->held = slab_retain(value);
        charge(arena, ((const slab_ref *)value)->weight);
    }
    return holder != NULL;
}

void slab_arena_clear(slab_arena *arena)
{
    while (arena->pages) {
        page *next = arena->pages->next;
        slab_release(arena->pages->held);
        free(arena->pages);
        arena->pages = next;
    }
    if (arena->weight)
        *arena->weight -= arena->total;
    arena->room = arena->total = 0;
}

typedef struct {
    slab_arena arena;
    max_align_t value[];
} shared;

slab_arena *slab_shared_arena(void *value)
{
    return (slab_arena *)((uint8_t *)value - offsetof(shared, value));
}

static void destroy_shared(void *value)
{
    slab_arena *arena = slab_shared_arena(value);
    slab_arena_clear(arena);
    free(arena);
}

void *slab_shared_new(size_t size)
{
    shared *made = size <= PTRDIFF_MAX - sizeof *made ? calloc(1, sizeof *made + size) : NULL;
    if (!made)
        return NULL;
    slab_ref *ref = (slab_ref *)made->value;
    slab_ref_init(ref, sizeof *made + size, destroy_shared);
    made->arena.weight = &ref->weight;
    return ref;
}

bool slab_array_reserve(void *items, size_t *capacity, size_t count, size_t item_size)
{
    if (count < *capacity)
        return true;
    uint64_t larger =
        slab_max(slab_max(slab_saturated_product(*capacity, 2), 4), slab_saturated_sum(count, 1));
    void *array;
    memcpy(&array, items, sizeof array);
    array = reallocarray(array, larger, item_size);
    if (!array)
        return false;
    memcpy(items, &array, sizeof array);
    *capacity = larger;
    return true;
}
