/* A link message:
 *
 *   version, flags, [kind], [creation order:8], [character set], name length:1-8, name, target */
#include "hdf5/group.h"

#include "hdf5/dense.h"

enum {
    LENGTH_WIDTH_BITS = 0x03,
    HAS_ORDER = 0x04,
    HAS_KIND = 0x08,
    HAS_CHARACTER_SET = 0x10,
};

/* Kinds above the last are defined by applications. */
enum { HARD = 0, SOFT = 1, EXTERNAL = 64 };

static slab_status copy_text(slab_cursor text, slab_arena *arena, const char **out, slab_error *err)
{
    SLAB_TRY(slab_cursor_status(&text, "link message", err));
    *out = slab_arena_copy(arena, text.bytes, text.size);
    return *out ? SLAB_OK : slab_no_memory(err);
}

/* A byte of version and flags, and two strings. */
static slab_status read_external(slab_cursor value, slab_arena *arena, slab_link *out,
                                 slab_error *err)
{
    SLAB_TRY(h5_version(&value, "external link", 0, 0, NULL, err));
    const char *file = slab_cursor_string(&value);
    const char *target = slab_cursor_string(&value);
    SLAB_TRY(slab_cursor_status(&value, "external link", err));
    out->kind = SLAB_EXTERNAL_LINK;
    out->file = slab_arena_text(arena, file);
    out->target = slab_arena_text(arena, target);
    return out->file && out->target ? SLAB_OK : slab_no_memory(err);
}

static slab_status read_target(const slab_file *file, uint64_t kind, slab_cursor *c,
                               slab_arena *arena, slab_link *out, slab_error *err)
{
    if (kind == HARD) {
        out->kind = SLAB_HARD_LINK;
        out->id = h5_address(file, c);
        return slab_cursor_status(c, "link message", err);
    }
    slab_cursor value = slab_cursor_child(c, slab_cursor_uint(c, 2));
    if (kind == EXTERNAL)
        return read_external(value, arena, out, err);
    out->kind = kind == SOFT ? SLAB_SOFT_LINK : SLAB_UNKNOWN_LINK;
    return kind == SOFT ? copy_text(value, arena, &out->target, err) : SLAB_OK;
}

slab_status h5_link_parse(const slab_file *file, slab_cursor body, slab_arena *arena,
                          slab_link *out, slab_error *err)
{
    *out = (slab_link){};
    SLAB_TRY(h5_version(&body, "link message", 1, 1, NULL, err));
    uint64_t flags = slab_cursor_uint(&body, 1);
    uint64_t kind = flags & HAS_KIND ? slab_cursor_uint(&body, 1) : HARD;
    slab_cursor_take(&body, (flags & HAS_ORDER ? 8 : 0) + (flags & HAS_CHARACTER_SET ? 1 : 0));
    uint64_t length = slab_cursor_uint(&body, (size_t)1 << (flags & LENGTH_WIDTH_BITS));
    SLAB_TRY(copy_text(slab_cursor_child(&body, length), arena, &out->name, err));
    if (!*out->name)
        return slab_corrupt(err, body.origin, "link message has no name");
    return read_target(file, kind, &body, arena, out, err);
}

static slab_status visit_message(void *context, const h5_message *message, slab_arena *scratch,
                                 slab_error *err)
{
    const h5_link_walk *walk = context;
    slab_link link;
    SLAB_TRY(h5_link_parse(walk->file, message->body, scratch, &link, err));
    if (walk->only && strcmp(link.name, walk->only) != 0)
        return SLAB_OK;
    return walk->visit(walk->context, &link, err);
}

slab_status h5_group_walk(const h5_header *group, const h5_link_walk *walk, slab_error *err)
{
    if (!h5_header_find(group, H5_LINK_INFO_MESSAGE)) {
        const h5_message *old = h5_header_find(group, H5_SYMBOL_TABLE_MESSAGE);
        if (!old)
            return slab_corrupt(err, group->address, "object header describes no group");
        h5_symbol_table table;
        SLAB_TRY(h5_symbol_table_parse(walk->file, old->body, &table, err));
        return h5_symbol_table_walk(&table, walk, err);
    }
    h5_message_walk messages = {.session = walk->session,
                                .file = walk->file,
                                .type = H5_LINK_MESSAGE,
                                .name = walk->only,
                                .visit = visit_message,
                                .context = (void *)walk};
    return h5_messages_walk(group, &messages, err);
}
