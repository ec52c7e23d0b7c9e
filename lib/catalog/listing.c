/* A group's links, cached in natural order. */
#include "catalog/catalog.h"

#include "slab/effort.h"

#include <stdlib.h>

enum { SORT_NANOSECONDS = 500 }; /* for each link */

struct slab_link_sink {
    slab_session *session;
    slab_arena *arena;
    slab_link *links;
    size_t count, capacity;
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Compares two runs of digits by value, and moves past them. */
static int compare_numbers(const char **a, const char **b)
{
    while (**a == '0')
        ++*a;
    while (**b == '0')
        ++*b;
    int first_difference = 0;
    for (; is_digit(**a) && is_digit(**b); ++*a, ++*b)
        first_difference = first_difference ? first_difference : **a - **b;
    return is_digit(**a) ? 1 : is_digit(**b) ? -1 : first_difference;
}

int slab_natural_compare(const char *a, const char *b)
{
    for (const char *x = a, *y = b; *x || *y;) {
        int order = is_digit(*x) && is_digit(*y) ? compare_numbers(&x, &y)
                                                 : (unsigned char)*x++ - (unsigned char)*y++;
        if (order)
            return order;
    }
    return strcmp(a, b);
}

static int compare_links(const void *a, const void *b)
{
    return slab_natural_compare(((const slab_link *)a)->name, ((const slab_link *)b)->name);
}

static bool keep_text(slab_arena *arena, const char **text)
{
    return !*text || (*text = slab_arena_text(arena, *text));
}

slab_status slab_link_add(slab_link_sink *sink, const slab_link *link, slab_error *err)
{
    if (sink->count % 256 == 255)
        SLAB_TRY(slab_session_check(sink->session, err));
    slab_link copy = *link;
    if (!keep_text(sink->arena, &copy.name) || !keep_text(sink->arena, &copy.target) ||
        !keep_text(sink->arena, &copy.file) ||
        !slab_array_reserve(&sink->links, &sink->capacity, sink->count, sizeof copy))
        return slab_no_memory(err);
    sink->links[sink->count++] = copy;
    return SLAB_OK;
}

typedef struct {
    const slab_node *group;
    const char *name; /* NULL for all */
    size_t length;
} wanted;

static slab_status fill_listing(const wanted *want, slab_link_sink *sink, slab_listing *listing,
                                slab_error *err)
{
    const char *only = want->name ? slab_arena_copy(sink->arena, want->name, want->length) : NULL;
    if (want->name && !only)
        return slab_no_memory(err);
    SLAB_TRY(want->group->file->format->links(want->group, only, sink, err));
    SLAB_TRY(slab_effort_expect(sink->count * SORT_NANOSECONDS, err));
    if (sink->count > 1)
        qsort(sink->links, sink->count, sizeof *sink->links, compare_links);
    listing->count = sink->count;
    listing->links = slab_arena_copy(sink->arena, sink->links, sink->count * sizeof *sink->links);
    return listing->links ? SLAB_OK : slab_no_memory(err);
}

static slab_status load_listing(void *context, void **out, slab_error *err)
{
    const wanted *want = context;
    slab_listing *listing = slab_shared_new(sizeof *listing);
    if (!listing)
        return slab_no_memory(err);
    slab_link_sink sink = {.session = want->group->session, .arena = slab_shared_arena(listing)};
    slab_status status = fill_listing(want, &sink, listing, err);
    free(sink.links);
    if (status == SLAB_OK)
        *out = listing;
    else
        slab_release(listing);
    return status;
}

static slab_status get_listing(wanted want, const slab_listing **out, slab_error *err)
{
    const slab_object *object = want.group->object;
    if (object->kind != SLAB_GROUP && object->kind != SLAB_DIRECTORY)
        return slab_fail(err, SLAB_NOT_FOUND, "a %s has no children", slab_kind_name(object->kind));
    slab_key key = {.load = load_listing,
                    .number = object->id,
                    .name = want.name,
                    .name_size = want.length,
                    .once = !want.name};
    return slab_cache_get(want.group->file->scope, &key, &want, out, err);
}

slab_status slab_node_links(const slab_node *group, const slab_listing **out, slab_error *err)
{
    return get_listing((wanted){.group = group}, out, err);
}

slab_status slab_node_find_bytes(const slab_node *group, const char *name, size_t length,
                                 const slab_listing **out, slab_error *err)
{
    const slab_listing *found = NULL;
    if (length)
        SLAB_TRY(get_listing((wanted){group, name, length}, &found, err));
    if (found && found->count) {
        *out = found;
        return SLAB_OK;
    }
    slab_release(found);
    return slab_fail(err, SLAB_NOT_FOUND, "there is no object named \"%.*s\"",
                     length < 120 ? (int)length : 120, name);
}

slab_status slab_node_find(const slab_node *group, const char *name, const slab_listing **out,
                           slab_error *err)
{
    return slab_node_find_bytes(group, name, strlen(name), out, err);
}
