/* From a path to a node: through folders, into a file, and along its links to other files. */
#include "catalog/catalog.h"

#include "slab/effort.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_LINKS = 32 }; /* soft and external, in one lookup: twice what libhdf5 follows */

static slab_status walk(const slab_node *start, const char *path, unsigned *links, slab_node *out,
                        slab_error *err);

/* Takes over the reference to the file. */
static slab_status root_of(slab_session *session, slab_file *file, slab_node *out, slab_error *err)
{
    const slab_object *object;
    slab_status status = file->format->root(session, file, &object, err);
    if (status != SLAB_OK) {
        slab_release(file);
        return status;
    }
    atomic_store_explicit(&file->root_id, object->id, memory_order_relaxed);
    *out = (slab_node){session, file, object};
    return SLAB_OK;
}

static slab_status open_whole(slab_session *session, const slab_file *referrer, const char *name,
                              slab_open_mode mode, slab_file **out, slab_error *err)
{
    char path[PATH_MAX];
    if (referrer->source.fd < 0)
        return slab_fail(err, SLAB_NOT_FOUND, "no such file");
    if (!slab_path_beside(slab_session_catalog(session), referrer->path, name, path))
        return slab_fail(err, SLAB_FORBIDDEN, "this is outside the served folder");
    const char *rest = path;
    slab_file *file;
    SLAB_TRY(slab_session_open(session, &rest, mode, &file, err));
    if (*rest || slab_file_is_folder(file)) {
        slab_release(file);
        return slab_fail(err, SLAB_NOT_FOUND, "no such file");
    }
    *out = file;
    return SLAB_OK;
}

static const char *last_component(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static slab_status open_beside(slab_session *session, const slab_file *referrer, const char *name,
                               slab_open_mode mode, slab_file **out, slab_error *err)
{
    slab_status status = open_whole(session, referrer, name, mode, out, err);
    if (*name == '/' && (status == SLAB_NOT_FOUND || status == SLAB_FORBIDDEN)) {
        slab_error nearby;
        slab_status second =
            open_whole(session, referrer, last_component(name), mode, out, &nearby);
        if (second != SLAB_NOT_FOUND)
            status = second;
        if (second != SLAB_NOT_FOUND && second != SLAB_OK)
            *err = nearby;
    }
    return status == SLAB_OK ? SLAB_OK : slab_error_prefix(err, "%s", last_component(name));
}

slab_status slab_open_beside(slab_session *session, const slab_file *referrer, const char *name,
                             slab_file **out, slab_error *err)
{
    return open_beside(session, referrer, name, SLAB_OPEN_PLAIN, out, err);
}

slab_status slab_open_root_beside(slab_session *session, const slab_file *referrer,
                                  const char *name, slab_node *out, slab_error *err)
{
    slab_file *file;
    SLAB_TRY(open_beside(session, referrer, name, SLAB_OPEN_RECOGNISED, &file, err));
    return root_of(session, file, out, err);
}

slab_status slab_open_memory(slab_session *session, const void *bytes, size_t size, slab_node *out,
                             slab_error *err)
{
    slab_file *file;
    SLAB_TRY(slab_file_in_memory(slab_session_catalog(session), bytes, size, &file, err));
    return root_of(session, file, out, err);
}

void slab_link_file(const slab_node *group, const slab_link *link, slab_chain *out)
{
    char path[PATH_MAX];
    bool inside =
        slab_path_beside(slab_session_catalog(group->session), group->file->path, link->file, path);
    slab_chain_text(out, inside ? path : last_component(link->file));
}

static slab_status follow_external(const slab_node *group, const slab_link *link, unsigned *links,
                                   slab_node *out, slab_error *err)
{
    slab_node root;
    SLAB_TRY(slab_open_root_beside(group->session, group->file, link->file, &root, err));
    slab_status status = walk(&root, link->target, links, out, err);
    slab_node_release(&root);
    return status;
}

static slab_status follow(const slab_node *group, const slab_link *link, unsigned *links,
                          slab_node *out, slab_error *err)
{
    if (link->kind == SLAB_HARD_LINK) {
        const slab_object *object;
        SLAB_TRY(group->file->format->load(group, link->id, &object, err));
        *out = (slab_node){group->session, slab_retain(group->file), object};
        return SLAB_OK;
    }
    if (link->kind == SLAB_UNKNOWN_LINK)
        return slab_fail(err, SLAB_UNSUPPORTED, "\"%.80s\" is a user-defined link", link->name);
    if (++*links > MOST_LINKS)
        return slab_fail(err, SLAB_NOT_FOUND, "the links go round in a circle, or over %d deep",
                         MOST_LINKS);
    bool outermost = *links == 1;
    slab_status status = link->kind == SLAB_SOFT_LINK
                             ? walk(group, link->target, links, out, err)
                             : follow_external(group, link, links, out, err);
    if (status == SLAB_OK || !outermost)
        return status;
    return slab_error_prefix(err, "link to %.120s", link->target);
}

/* Replaces the node with its child. */
static slab_status descend(slab_node *node, const char *name, size_t length, unsigned *links,
                           slab_error *err)
{
    const slab_listing *found;
    SLAB_TRY(slab_node_find_bytes(node, name, length, &found, err));
    slab_node child;
    slab_status status = follow(node, &found->links[0], links, &child, err);
    slab_release(found);
    if (status == SLAB_OK) {
        slab_node_release(node);
        *node = child;
    }
    return status;
}

static slab_status walk(const slab_node *start, const char *path, unsigned *links, slab_node *out,
                        slab_error *err)
{
    slab_node node;
    if (*path == '/')
        SLAB_TRY(root_of(start->session, slab_retain(start->file), &node, err));
    else
        node = slab_node_copy(start);
    slab_status status = SLAB_OK;
    size_t length;
    for (const char *name; status == SLAB_OK && (name = slab_path_next(&path, &length));)
        status = descend(&node, name, length, links, err);
    if (status == SLAB_OK)
        *out = node;
    else
        slab_node_release(&node);
    return status;
}

slab_status slab_lookup(slab_session *session, const char *path, slab_node *out, slab_error *err)
{
    if (!slab_effort_may_wait() && !slab_path_is_open(slab_session_catalog(session), path))
        return slab_effort_wait(err);
    slab_file *file;
    slab_node root;
    SLAB_TRY(slab_session_open(session, &path, SLAB_OPEN_RECOGNISED, &file, err));
    SLAB_TRY(root_of(session, file, &root, err));
    slab_status status = walk(&root, path + strspn(path, "/"), &(unsigned){}, out, err);
    slab_node_release(&root);
    return status;
}

slab_status slab_node_lookup(const slab_node *group, const char *path, slab_node *out,
                             slab_error *err)
{
    if (group->object->kind != SLAB_DIRECTORY)
        return walk(group, path, &(unsigned){}, out, err);
    char *joined;
    const char *folder = group->file->path;
    if (asprintf(&joined, "%s%s%s", folder, *folder ? "/" : "", path) < 0)
        return slab_no_memory(err);
    slab_status status = slab_lookup(group->session, joined, out, err);
    free(joined);
    return status;
}

slab_status slab_node_follow(const slab_node *group, const slab_link *link, slab_node *out,
                             slab_error *err)
{
    if (group->object->kind == SLAB_DIRECTORY)
        return slab_node_lookup(group, link->name, out, err);
    return follow(group, link, &(unsigned){}, out, err);
}
