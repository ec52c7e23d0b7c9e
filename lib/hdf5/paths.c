/* One depth-first pass over the hard links, in the order in which the file keeps them. Each object
 * remembers the first link that reached it, so the memory is that of the names, however deep. */
#include "hdf5/paths.h"

#include "hdf5/address_map.h"
#include "hdf5/group.h"

#include <stdlib.h>

typedef struct {
    uint64_t address;
    size_t parent; /* the root is entry 0, and its own parent */
    const char *name;
} entry;

typedef struct {
    entry *items;
    size_t count, capacity;
} entry_list;

struct h5_paths {
    slab_ref ref;
    h5_address_map numbers; /* of the entries */
    const entry *entries;
    slab_error damage; /* the first part that could not be searched */
};

typedef struct {
    slab_session *session;
    const slab_file *file;
    h5_paths *paths;
    entry_list found, pending;
    uint64_t gathered; /* bytes of links */
} search;

static slab_status push(entry_list *list, entry item, slab_error *err)
{
    if (!slab_array_reserve(&list->items, &list->capacity, list->count, sizeof item))
        return slab_no_memory(err);
    list->items[list->count++] = item;
    return SLAB_OK;
}

static slab_status note_link(void *context, const slab_link *link, slab_error *err)
{
    search *s = context;
    s->gathered += sizeof(entry) + strlen(link->name);
    if (s->gathered > h5_allowance(s->file))
        return slab_fail(err, SLAB_LIMIT, "the file has too many links to resolve references");
    if (link->kind != SLAB_HARD_LINK ||
        h5_address_map_find(&s->paths->numbers, link->id) != H5_ABSENT)
        return SLAB_OK;
    const char *name = slab_arena_text(slab_shared_arena(s->paths), link->name);
    return name ? push(&s->pending, (entry){link->id, s->found.count - 1, name}, err)
                : slab_no_memory(err);
}

static void reverse_from(entry_list *list, size_t first)
{
    for (size_t end = list->count; first + 1 < end; first++, end--) {
        entry moved = list->items[first];
        list->items[first] = list->items[end - 1];
        list->items[end - 1] = moved;
    }
}

/* Stacks the links of the latest entry, if it is a group, with the first on top. */
static slab_status expand(search *s, uint64_t address, slab_error *err)
{
    const h5_header *header;
    SLAB_TRY(h5_header_load(s->file, address, &header, err));
    size_t first = s->pending.count;
    slab_kind kind;
    slab_status status = h5_header_kind(header, &kind, err);
    if (status == SLAB_OK && kind == SLAB_GROUP)
        status =
            h5_group_walk(header, &(h5_link_walk){s->session, s->file, NULL, note_link, s}, err);
    reverse_from(&s->pending, first);
    slab_release(header);
    return status;
}

static slab_status explore(search *s, slab_error *err)
{
    h5_paths *paths = s->paths;
    slab_arena *arena = slab_shared_arena(paths);
    SLAB_TRY(push(&s->pending, (entry){h5_superblock_of(s->file)->root, 0, ""}, err));
    while (s->pending.count) {
        entry next = s->pending.items[--s->pending.count];
        if (h5_address_map_find(&paths->numbers, next.address) != H5_ABSENT)
            continue;
        SLAB_TRY(slab_session_check(s->session, err));
        SLAB_TRY(h5_address_map_add(&paths->numbers, arena, next.address, err));
        SLAB_TRY(push(&s->found, next, err));
        SLAB_TRY(h5_note_damage(expand(s, next.address, err), &paths->damage, err));
    }
    paths->entries = slab_arena_copy(arena, s->found.items, s->found.count * sizeof(entry));
    return paths->entries ? SLAB_OK : slab_no_memory(err);
}

static slab_status load(void *context, void **out, slab_error *err)
{
    search s = *(search *)context;
    s.paths = slab_shared_new(sizeof *s.paths);
    if (!s.paths)
        return slab_no_memory(err);
    slab_status status = explore(&s, err);
    free(s.found.items);
    free(s.pending.items);
    return h5_deliver(status, s.paths, out);
}

slab_status h5_paths_load(slab_session *session, const slab_file *file, const h5_paths **out,
                          slab_error *err)
{
    slab_key key = {.load = load, .once = true};
    return slab_cache_get(file->scope, &key, &(search){.session = session, .file = file}, out, err);
}

slab_status h5_paths_damage(const h5_paths *paths, slab_error *err)
{
    if (paths->damage.kind != SLAB_OK)
        *err = paths->damage;
    return paths->damage.kind;
}

size_t h5_paths_count(const h5_paths *paths)
{
    return paths->numbers.count;
}

uint64_t h5_paths_address(const h5_paths *paths, size_t index)
{
    return paths->entries[index].address;
}

static const char *build_path(const entry *entries, size_t number, slab_arena *arena)
{
    if (number == 0)
        return "/";
    size_t length = 0;
    for (size_t i = number; i; i = entries[i].parent)
        length += 1 + strlen(entries[i].name);
    char *path = slab_arena_alloc(arena, length + 1, 1);
    for (size_t i = number; path && i; i = entries[i].parent) {
        size_t size = strlen(entries[i].name);
        length -= 1 + size;
        path[length] = '/';
        memcpy(path + length + 1, entries[i].name, size);
    }
    return path;
}

slab_status h5_paths_find(const h5_paths *paths, uint64_t address, slab_arena *arena,
                          const char **out, slab_error *err)
{
    size_t number = h5_address_map_find(&paths->numbers, address);
    *out = NULL;
    if (number != H5_ABSENT) {
        *out = build_path(paths->entries, number, arena);
        return *out ? SLAB_OK : slab_no_memory(err);
    }
    if (h5_paths_damage(paths, err) == SLAB_OK)
        return SLAB_OK;
    return slab_error_prefix(err, "looking for the target of a reference");
}
