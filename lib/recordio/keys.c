/* Finding a key in an index, through a hash table with linear probing. A slot holds the number of
 * an entry plus one, or zero. */
#include "recordio/index.h"

#include "base/checked.h"
#include "slab/effort.h"
#include "slab/hash.h"

#include <stdlib.h>

/* Making the table takes about as long as this many passes over the entries, so the first searches
 * are such passes. */
enum { PASSES_PER_TABLE = 16, NANOSECONDS_PER_ENTRY = 3 };

static bool same_key(const slab_index *index, const slab_index_entry *a, const slab_index_entry *b)
{
    return index->keys == SLAB_TEXT_KEYS ? strcmp(a->key.text, b->key.text) == 0
                                         : a->key.number == b->key.number;
}

static size_t slot_count(const slab_index *index)
{
    return index->count + index->count / 2 + 1;
}

/* The slot that holds the entry's key, or the empty one where it belongs. */
static uint32_t *find_slot(const slab_index *index, uint32_t *slots, const slab_index_entry *entry)
{
    uint64_t seed = (uintptr_t)slots; /* unknown to a file, so its keys cannot be made to collide */
    uint64_t number = entry->key.number;
    uint64_t hash = index->keys == SLAB_TEXT_KEYS
                        ? slab_hash(entry->key.text, strlen(entry->key.text), seed)
                        : slab_hash(&number, sizeof number, seed);
    size_t count = slot_count(index), at = hash % count;
    while (slots[at] && !same_key(index, &index->entries[slots[at] - 1], entry))
        at = at + 1 < count ? at + 1 : 0;
    return &slots[at];
}

static slab_status make_slots(slab_index *index, slab_error *err)
{
    SLAB_TRY(slab_effort_expect(index->count * NANOSECONDS_PER_ENTRY * PASSES_PER_TABLE, err));
    uint32_t *slots = calloc(slot_count(index), sizeof *slots), *none = NULL;
    if (!slots)
        return slab_no_memory(err);
    for (size_t i = 0; i < index->count; i++) {
        uint32_t *slot = find_slot(index, slots, &index->entries[i]);
        if (!*slot || index->entries[*slot - 1].line < index->entries[i].line)
            *slot = (uint32_t)i + 1;
    }
    if (!atomic_compare_exchange_strong(&index->slots, &none, slots))
        free(slots);
    return SLAB_OK;
}

static slab_status search_entries(const slab_index *index, const slab_index_entry *wanted,
                                  const slab_index_entry **out, slab_error *err)
{
    SLAB_TRY(slab_effort_expect(index->count * NANOSECONDS_PER_ENTRY, err));
    for (const slab_index_entry *entry = index->entries; entry < index->entries + index->count;
         entry++)
        if (same_key(index, entry, wanted) && (!*out || (*out)->line < entry->line))
            *out = entry;
    return SLAB_OK;
}

slab_status slab_index_find(slab_index *index, const char *key, const slab_index_entry **out,
                            slab_error *err)
{
    *out = NULL;
    slab_index_entry wanted = {.key.text = key};
    if (index->keys != SLAB_TEXT_KEYS) {
        uint64_t number;
        if (!slab_key_number(index->keys, key, strlen(key), &number))
            return SLAB_OK;
        wanted.key.number = number;
    }
    if (!atomic_load(&index->slots)) {
        if (index->passes++ < PASSES_PER_TABLE)
            return search_entries(index, &wanted, out, err);
        SLAB_TRY(make_slots(index, err));
    }
    uint32_t found = *find_slot(index, atomic_load(&index->slots), &wanted);
    *out = found ? &index->entries[found - 1] : NULL;
    return SLAB_OK;
}
