/* A sharded hash table with segmented LRU eviction. New entries are on probation; a second use
 * protects them; the protected may fill three quarters of the budget. */
#include "cache/cache.h"

#include "base/checked.h"
#include "slab/effort.h"
#include "slab/hash.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum { SHARDS = 16, FIRST_BUCKETS = 16, LARGE_BYTES = 32 << 20, LENT_ON_TOP = 32 << 20 };

/* A giant would take over half the budget. The latest one is kept outside it. */
typedef enum { LOADING, PROBATION, PROTECTED, GIANT, SEGMENTS } segment;

typedef struct entry {
    struct entry *next; /* in its bucket, or among those to be freed */
    TAILQ_ENTRY(entry) by_age;
    LIST_ENTRY(entry) by_scope;
    const slab_scope *scope;
    slab_load_fn load;
    uint64_t number, hash;
    void *value;
    size_t weight;
    segment segment;
    bool used; /* since it last reached the old end of the protected segment */
    size_t name_size;
    uint8_t name[];
} entry;

typedef struct {
    pthread_mutex_t lock; /* guards the shard, its entries, and its list in every scope */
    pthread_cond_t loaded;
    entry **buckets;
    size_t bucket_count, entry_count;
    TAILQ_HEAD(, entry) segments[SEGMENTS]; /* oldest first */
    uint64_t hits, misses;
} shard;

struct slab_cache {
    uint64_t budget;
    _Atomic uint64_t weights[SEGMENTS], lent;
    atomic_uint next_victim;
    pthread_mutex_t large_load; /* taken before any shard's lock */
    shard shards[SHARDS];
};

struct slab_scope {
    slab_cache *cache;
    LIST_HEAD(, entry) entries[SHARDS];
};

slab_cache *slab_cache_new(uint64_t budget)
{
    slab_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    cache->budget = budget;
    pthread_mutex_init(&cache->large_load, NULL);
    for (shard *s = cache->shards; s < cache->shards + SHARDS; s++) {
        pthread_mutex_init(&s->lock, NULL);
        pthread_cond_init(&s->loaded, NULL);
        for (int i = 0; i < SEGMENTS; i++)
            TAILQ_INIT(&s->segments[i]);
    }
    return cache;
}

void slab_cache_free(slab_cache *cache)
{
    if (!cache)
        return;
    for (shard *s = cache->shards; s < cache->shards + SHARDS; s++) {
        pthread_mutex_destroy(&s->lock);
        pthread_cond_destroy(&s->loaded);
        free(s->buckets);
    }
    pthread_mutex_destroy(&cache->large_load);
    free(cache);
}

void slab_cache_counts(slab_cache *cache, uint64_t *hits, uint64_t *misses, uint64_t *weight)
{
    *hits = *misses = 0;
    for (shard *s = cache->shards; s < cache->shards + SHARDS; s++) {
        pthread_mutex_lock(&s->lock);
        *hits += s->hits;
        *misses += s->misses;
        pthread_mutex_unlock(&s->lock);
    }
    *weight = cache->weights[PROBATION] + cache->weights[PROTECTED] + cache->weights[GIANT];
}

/* A key, with the shard it belongs to. */
typedef struct {
    slab_scope *scope;
    const slab_key *key;
    uint64_t hash;
    shard *shard;
} place;

static place lock_place(slab_scope *scope, const slab_key *key)
{
    uint64_t identity[] = {(uintptr_t)scope, (uintptr_t)key->load, key->number};
    uint64_t hash = slab_hash(identity, sizeof identity, 0);
    if (key->name_size)
        hash = slab_hash(key->name, key->name_size, hash);
    place at = {scope, key, hash, &scope->cache->shards[(hash >> 56) % SHARDS]};
    pthread_mutex_lock(&at.shard->lock);
    return at;
}

/* From here to `free_entries`, the shard's lock is held. */

static entry **bucket_of(const shard *s, uint64_t hash)
{
    return &s->buckets[hash & (s->bucket_count - 1)];
}

static entry *find(const place *at)
{
    const slab_key *key = at->key;
    entry *e = at->shard->buckets ? *bucket_of(at->shard, at->hash) : NULL;
    while (e && !(e->hash == at->hash && e->scope == at->scope && e->load == key->load &&
                  e->number == key->number && e->name_size == key->name_size &&
                  (!e->name_size || memcmp(e->name, key->name, e->name_size) == 0)))
        e = e->next;
    return e;
}

static void grow_table(shard *s)
{
    size_t old_count = s->bucket_count, count = old_count ? 2 * old_count : FIRST_BUCKETS;
    entry **old = s->buckets, **buckets = calloc(count, sizeof(entry *));
    if (!buckets)
        return;
    s->buckets = buckets;
    s->bucket_count = count;
    for (size_t i = 0; i < old_count; i++) {
        for (entry *e = old[i], *next; e; e = next) {
            next = e->next;
            e->next = *bucket_of(s, e->hash);
            *bucket_of(s, e->hash) = e;
        }
    }
    free(old);
}

static void join_segment(slab_cache *cache, shard *s, entry *e, segment to)
{
    e->segment = to;
    e->used = false;
    TAILQ_INSERT_TAIL(&s->segments[to], e, by_age);
    cache->weights[to] += e->weight;
}

static void leave_segment(slab_cache *cache, shard *s, entry *e)
{
    TAILQ_REMOVE(&s->segments[e->segment], e, by_age);
    cache->weights[e->segment] -= e->weight;
}

static void move_to_segment(slab_cache *cache, shard *s, entry *e, segment to)
{
    leave_segment(cache, s, e);
    join_segment(cache, s, e, to);
}

/* A new entry that is loading, or NULL without memory. */
static entry *add(const place *at)
{
    shard *s = at->shard;
    if (s->entry_count >= s->bucket_count)
        grow_table(s);
    entry *e = s->buckets ? malloc(sizeof *e + at->key->name_size) : NULL;
    if (!e)
        return NULL;
    *e = (entry){.next = *bucket_of(s, at->hash),
                 .scope = at->scope,
                 .load = at->key->load,
                 .number = at->key->number,
                 .hash = at->hash,
                 .name_size = at->key->name_size};
    if (e->name_size)
        memcpy(e->name, at->key->name, e->name_size);
    *bucket_of(s, at->hash) = e;
    s->entry_count++;
    LIST_INSERT_HEAD(&at->scope->entries[s - at->scope->cache->shards], e, by_scope);
    join_segment(at->scope->cache, s, e, LOADING);
    return e;
}

/* Moves the entry to `removed`, to be freed once the lock is gone. */
static void take_out(slab_cache *cache, shard *s, entry *e, entry **removed)
{
    entry **link = bucket_of(s, e->hash);
    while (*link != e)
        link = &(*link)->next;
    *link = e->next;
    s->entry_count--;
    LIST_REMOVE(e, by_scope);
    leave_segment(cache, s, e);
    e->next = *removed;
    *removed = e;
}

static void *use(const place *at, entry *e)
{
    if (e->segment == PROBATION)
        move_to_segment(at->scope->cache, at->shard, e, PROTECTED);
    else
        e->used = true;
    at->shard->hits++;
    return slab_retain(e->value);
}

/* Puts the oldest protected entry that has not been used again back on probation. */
static void demote(slab_cache *cache, shard *s)
{
    entry *e;
    while ((e = TAILQ_FIRST(&s->segments[PROTECTED])) && e->used)
        move_to_segment(cache, s, e, PROTECTED);
    if (e)
        move_to_segment(cache, s, e, PROBATION);
}

static void free_entries(entry *removed)
{
    while (removed) {
        entry *next = removed->next;
        slab_release(removed->value);
        free(removed);
        removed = next;
    }
}

static uint64_t lendable(const slab_cache *cache)
{
    return cache->budget / 8 * 7 + LENT_ON_TOP;
}

static uint64_t budget_left(const slab_cache *cache)
{
    uint64_t lent = slab_min(cache->lent, lendable(cache));
    return cache->budget - (lent - slab_min(lent, LENT_ON_TOP));
}

/* Evicts from the shards in turn until `weight` more fits. */
static void make_room(slab_cache *cache, uint64_t weight)
{
    uint64_t budget = budget_left(cache);
    unsigned fruitless = 0;
    while (cache->weights[PROBATION] + cache->weights[PROTECTED] + weight > budget &&
           fruitless < 4 * SHARDS) {
        shard *s = &cache->shards[cache->next_victim++ % SHARDS];
        entry *removed = NULL;
        pthread_mutex_lock(&s->lock);
        if (cache->weights[PROTECTED] > budget / 4 * 3 || fruitless >= SHARDS)
            demote(cache, s);
        if (!TAILQ_EMPTY(&s->segments[PROBATION]))
            take_out(cache, s, TAILQ_FIRST(&s->segments[PROBATION]), &removed);
        pthread_mutex_unlock(&s->lock);
        fruitless = removed ? 0 : fruitless + 1;
        free_entries(removed);
    }
}

uint64_t slab_scope_lendable(const slab_scope *scope)
{
    return lendable(scope->cache);
}

uint64_t slab_scope_borrow(slab_scope *scope, uint64_t wanted, uint64_t least)
{
    slab_cache *cache = scope->cache;
    uint64_t all = lendable(cache), lent = cache->lent, granted;
    do {
        granted = slab_min(wanted, lent ? all - slab_min(lent, all) : slab_max(all, least));
        if (granted < least)
            return 0;
    } while (!atomic_compare_exchange_weak(&cache->lent, &lent, lent + granted));
    make_room(cache, 0);
    return granted;
}

void slab_scope_repay(slab_scope *scope, uint64_t granted)
{
    if (granted)
        scope->cache->lent -= granted;
}

static void drop_giants(slab_cache *cache)
{
    for (shard *s = cache->shards; s < cache->shards + SHARDS && cache->weights[GIANT]; s++) {
        entry *removed = NULL;
        pthread_mutex_lock(&s->lock);
        while (!TAILQ_EMPTY(&s->segments[GIANT]))
            take_out(cache, s, TAILQ_FIRST(&s->segments[GIANT]), &removed);
        pthread_mutex_unlock(&s->lock);
        free_entries(removed);
    }
}

/* Makes room for a value, and says where it belongs. */
static segment admit(slab_cache *cache, uint64_t weight)
{
    if (weight > cache->budget / 2) {
        drop_giants(cache);
        return GIANT;
    }
    make_room(cache, weight);
    return PROBATION;
}

/* Stores the value in place of whatever has its key, and wakes those who wait for it. A NULL value
 * only ends a load that failed. */
static void store(slab_scope *scope, const slab_key *key, const slab_ref *value)
{
    slab_cache *cache = scope->cache;
    size_t weight = value ? value->weight + sizeof(entry) + key->name_size : 0;
    segment to = admit(cache, weight);
    entry *removed = NULL;
    place at = lock_place(scope, key);
    entry *e = find(&at);
    bool awaited = e && e->segment == LOADING;
    if (e && (value || awaited))
        take_out(cache, at.shard, e, &removed);
    if (value && (e = add(&at))) {
        leave_segment(cache, at.shard, e);
        e->value = slab_retain(value);
        e->weight = weight;
        join_segment(cache, at.shard, e, to);
    }
    if (awaited)
        pthread_cond_broadcast(&at.shard->loaded);
    pthread_mutex_unlock(&at.shard->lock);
    free_entries(removed);
}

void slab_cache_put(slab_scope *scope, const slab_key *key, const void *value)
{
    store(scope, key, value);
}

void *slab_cache_peek(slab_scope *scope, const slab_key *key)
{
    place at = lock_place(scope, key);
    entry *e = find(&at);
    void *value = e && e->value ? use(&at, e) : NULL;
    pthread_mutex_unlock(&at.shard->lock);
    return value;
}

static slab_status load(slab_scope *scope, const slab_key *key, void *context, void **value,
                        slab_error *err)
{
    bool large = key->size > LARGE_BYTES;
    if (large) {
        pthread_mutex_lock(&scope->cache->large_load);
        admit(scope->cache, key->size);
    }
    slab_status status = key->load(context, value, err);
    if (status == SLAB_OK || key->once)
        store(scope, key, status == SLAB_OK ? *value : NULL);
    if (large)
        pthread_mutex_unlock(&scope->cache->large_load);
    return status;
}

/* Finds the value, waiting for another thread's load, or else claims the load. */
static slab_status find_or_claim(const place *at, void **value, slab_error *err)
{
    entry *e;
    while ((e = find(at)) && !e->value) {
        SLAB_TRY(slab_effort_expect(UINT64_MAX, err));
        pthread_cond_wait(&at->shard->loaded, &at->shard->lock);
    }
    if (e) {
        *value = use(at, e);
        return SLAB_OK;
    }
    if (at->key->size > LARGE_BYTES)
        SLAB_TRY(slab_effort_expect(UINT64_MAX, err));
    at->shard->misses++;
    return at->key->once && !add(at) ? slab_no_memory(err) : SLAB_OK;
}

slab_status slab_cache_get(slab_scope *scope, const slab_key *key, void *context, void *out,
                           slab_error *err)
{
    void *value = NULL;
    place at = lock_place(scope, key);
    slab_status status = find_or_claim(&at, &value, err);
    pthread_mutex_unlock(&at.shard->lock);
    if (status == SLAB_OK && !value)
        status = load(scope, key, context, &value, err);
    if (status == SLAB_OK)
        memcpy(out, &value, sizeof value);
    return status;
}

slab_scope *slab_scope_new(slab_cache *cache)
{
    slab_scope *scope = calloc(1, sizeof *scope);
    if (scope)
        scope->cache = cache;
    return scope;
}

void slab_scope_prune(slab_scope *scope, bool (*unwanted)(const void *value))
{
    for (int i = 0; i < SHARDS; i++) {
        shard *s = &scope->cache->shards[i];
        entry *removed = NULL;
        pthread_mutex_lock(&s->lock);
        for (entry *e = LIST_FIRST(&scope->entries[i]), *next; e; e = next) {
            next = LIST_NEXT(e, by_scope);
            if (e->value && unwanted(e->value))
                take_out(scope->cache, s, e, &removed);
        }
        pthread_mutex_unlock(&s->lock);
        free_entries(removed);
    }
}

static bool always(const void *)
{
    return true;
}

void slab_scope_free(slab_scope *scope)
{
    if (scope)
        slab_scope_prune(scope, always);
    free(scope);
}
