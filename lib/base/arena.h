/* Memory that is freed all at once, for parsed metadata. */
#ifndef SLAB_BASE_ARENA_H
#define SLAB_BASE_ARENA_H

#include "slab/ref.h"

#include <stdint.h>

/* All zeros is an empty arena. Not thread-safe. */
typedef struct {
    struct slab_arena_page *pages;
    size_t room;
    size_t total;   /* bytes taken from the system */
    size_t *weight; /* of the shared value that owns the arena, kept up to date; or NULL */
} slab_arena;

/* Zeroed and aligned. All of these give NULL without memory, or on overflow. */
void *slab_arena_alloc(slab_arena *arena, uint64_t count, size_t size);
/* A copy, with a NUL after it. */
void *slab_arena_copy(slab_arena *arena, const void *bytes, size_t size);
char *slab_arena_text(slab_arena *arena, const char *text);
/* Keeps a counted value alive as long as the arena, and adds its weight. */
bool slab_arena_hold(slab_arena *arena, const void *value);
void slab_arena_clear(slab_arena *arena);

/* A zeroed, counted value of `size` bytes that begins with a slab_ref and has an arena of its
 * own. The last slab_release frees both, and the weight follows the arena. */
void *slab_shared_new(size_t size);
slab_arena *slab_shared_arena(void *value);

/* Makes room for item number `count` in a malloc'ed array; `items` is the address of the pointer.
 * False without memory, and the array is then as it was. */
bool slab_array_reserve(void *items, size_t *capacity, size_t count, size_t item_size);

#endif
