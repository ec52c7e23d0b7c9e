/* /paths: every link below a group, depth first. Only hard links are entered, each group once. */
#include "api/h5grove/h5grove.h"
#include "slab/json.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

/* Each path repeats its parents' names, so a small file could otherwise make a vast reply. */
#define MAX_REPLY_MIB 64
#define MAX_DEPTH 256 /* bounds the recursion */

typedef struct {
    const h5grove_call *call;
    slab_chain *out;
    uint64_t count;
    unsigned depth;
    void *entered; /* a tsearch tree of the groups' ids */
    char *path;
    size_t capacity;
} walk;

static int compare_ids(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static slab_status mark_entered(walk *state, uint64_t id, slab_error *err)
{
    uint64_t *key = malloc(sizeof *key);
    if (key) {
        *key = id;
        if (tsearch(key, &state->entered, compare_ids))
            return SLAB_OK;
    }
    free(key);
    return slab_no_memory(err);
}

/* Puts `size` bytes of `name` and a slash at `*length` in the path, which it advances. */
static slab_status extend_path(walk *state, size_t *length, const char *name, size_t size,
                               slab_error *err)
{
    size_t needed = *length + size + 1;
    if (state->out->length + needed > (uint64_t)MAX_REPLY_MIB << 20 || state->depth > MAX_DEPTH)
        return slab_fail(err, SLAB_LIMIT,
                         "the paths are over the limit of %d MiB or %d levels; start lower down",
                         MAX_REPLY_MIB, MAX_DEPTH);
    if (needed > state->capacity) {
        char *longer = realloc(state->path, 2 * needed);
        if (!longer)
            return slab_no_memory(err);
        state->path = longer;
        state->capacity = 2 * needed;
    }
    memcpy(state->path + *length, name, size);
    state->path[*length + size] = '/';
    *length = needed;
    return SLAB_OK;
}

static slab_status enter(walk *state, const slab_node *group, size_t length, slab_error *err);

static slab_status descend(walk *state, const slab_node *group, const slab_link *link,
                           size_t length, slab_error *err)
{
    bool hard = link->kind == SLAB_HARD_LINK;
    if (!hard && state->call->resolution != H5GROVE_ALL_LINKS)
        return SLAB_OK;
    slab_node child = {};
    slab_status status = slab_node_follow(group, link, &child, err);
    if (status == SLAB_OK && hard && child.object->kind == SLAB_GROUP)
        status = enter(state, &child, length, err);
    else if (status != SLAB_OK && !slab_is_transient(status))
        status = hard ? SLAB_OK
                      : slab_fail(err, SLAB_NOT_FOUND, "Cannot resolve the link at %.*s",
                                  (int)length - 1, state->path);
    slab_node_release(&child);
    return status;
}

static slab_status visit(walk *state, const slab_node *group, const slab_link *link, size_t length,
                         slab_error *err)
{
    SLAB_TRY(slab_session_check(group->session, err));
    uint64_t most = slab_session_options(group->session)->limits.nodes;
    if (++state->count > most)
        return slab_fail(err, SLAB_LIMIT,
                         "over the limit of %" PRIu64 " nodes in one reply; start lower down",
                         most);
    SLAB_TRY(extend_path(state, &length, link->name, strlen(link->name), err));
    slab_chain_text(state->out, ",");
    slab_json_bytes(state->out, state->path, length - 1, SLAB_JSON_PLAIN);
    return descend(state, group, link, length, err);
}

/* The first `length` bytes of the path are the group's, and end with a slash. */
static slab_status enter(walk *state, const slab_node *group, size_t length, slab_error *err)
{
    if (tfind(&group->object->id, &state->entered, compare_ids))
        return SLAB_OK;
    SLAB_TRY(mark_entered(state, group->object->id, err));
    h5grove_children children;
    slab_status status = h5grove_children_open(group, &children, err);
    state->depth++;
    for (size_t i = 0; status == SLAB_OK && i < children.count; i++)
        status = visit(state, group, children.links[i], length, err);
    state->depth--;
    h5grove_children_close(&children);
    return status;
}

slab_status h5grove_paths(const h5grove_call *call, api_reply *reply, slab_error *err)
{
    SLAB_TRY(h5grove_expect(call, SLAB_GROUP, "group", err));
    walk state = {.call = call, .out = &reply->body};
    size_t length = 0, size = strlen(call->path);
    while (size > 0 && call->path[size - 1] == '/')
        size--;
    SLAB_TRY(extend_path(&state, &length, call->path, size, err));

    slab_chain_text(state.out, "[");
    slab_json_string(state.out, call->path);
    slab_status status = enter(&state, &call->entity.node, length, err);
    slab_chain_text(state.out, "]");
    tdestroy(state.entered, free);
    free(state.path);
    return status;
}
