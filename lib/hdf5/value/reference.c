/* Specification appendix D.
 *
 * Originally an object reference is an address, and a region reference is the id of a global heap
 * object that holds an address and a selection.
 *
 * Since 1.12 each element begins with its own kind and flags. Its body follows directly for an
 * object in the same file; otherwise a length (4 bytes) and a heap id lead to it. The body is the
 * address after its size (1), any file name after its length (2), and then either a size (4), a
 * rank (4) and a selection, or an attribute's name after its length (2). */
#include "hdf5/value/reference.h"

#include "hdf5/value/region.h"
#include "slab/json.h"

#define MOST_SCRATCH_BYTES (64 << 10)

enum { UNSET = 0, REVISED_OBJECT = 2, REVISED_ATTRIBUTE = 4 };
enum { IS_EXTERNAL = 1 };

typedef struct {
    slab_reference_kind kind;
    slab_cursor address; /* as wide as its own file's are; without bytes if unset */
    const char *file;    /* NULL for the same one */
    const char *attribute;
    h5_region region;
} reference;

static slab_status parse_original(h5_resolver *resolver, slab_cursor stored, reference *out,
                                  slab_error *err)
{
    if (out->kind == SLAB_TO_OBJECT) {
        out->address = stored;
        return SLAB_OK;
    }
    slab_cursor body;
    SLAB_TRY(h5_heap_follow(resolver->heap, stored, &body, err));
    if (!body.bytes)
        return SLAB_OK;
    out->address = slab_cursor_child(&body, h5_superblock_of(resolver->heap->file)->offset_size);
    return h5_region_parse(&body, &resolver->scratch, &out->region, err);
}

static slab_status parse_name(slab_cursor *body, slab_arena *arena, const char **out,
                              slab_error *err)
{
    slab_cursor name = slab_cursor_child(body, slab_cursor_uint(body, 2));
    SLAB_TRY(slab_cursor_status(body, "reference", err));
    *out = slab_arena_copy(arena, name.bytes, name.size);
    return *out ? SLAB_OK : slab_no_memory(err);
}

static slab_status parse_body(slab_cursor body, bool external, slab_arena *arena, reference *out,
                              slab_error *err)
{
    out->address = slab_cursor_child(&body, slab_cursor_uint(&body, 1));
    if (external)
        SLAB_TRY(parse_name(&body, arena, &out->file, err));
    if (out->kind == SLAB_TO_ATTRIBUTE)
        return parse_name(&body, arena, &out->attribute, err);
    if (out->kind == SLAB_TO_REGION) {
        slab_cursor_take(&body, 8);
        return h5_region_parse(&body, arena, &out->region, err);
    }
    return body.failed ? slab_fail(err, SLAB_CORRUPT, "object reference is truncated") : SLAB_OK;
}

static slab_status parse_revised(h5_resolver *resolver, slab_cursor stored, reference *out,
                                 slab_error *err)
{
    unsigned kind = (unsigned)slab_cursor_uint(&stored, 1);
    bool external = slab_cursor_uint(&stored, 1) & IS_EXTERNAL;
    if (kind == UNSET)
        return SLAB_OK;
    if (kind < REVISED_OBJECT || kind > REVISED_ATTRIBUTE)
        return slab_fail(err, SLAB_CORRUPT, "reference is of unknown kind %u", kind);
    out->kind = (slab_reference_kind)(kind - REVISED_OBJECT);
    slab_cursor body = stored;
    if (external || out->kind != SLAB_TO_OBJECT) {
        slab_cursor_take(&stored, 4);
        SLAB_TRY(h5_heap_follow(resolver->heap, stored, &body, err));
    }
    return body.bytes ? parse_body(body, external, &resolver->scratch, out, err) : SLAB_OK;
}

static void write_points(slab_chain *out, const h5_region *region)
{
    slab_chain_text(out, "{\"type\":\"points\",\"points\":[");
    for (uint64_t i = 0; i < region->count; i++) {
        slab_chain_text(out, i ? "," : "");
        slab_json_dims(out, region->coordinates + i * region->rank, region->rank);
    }
    slab_chain_text(out, "]}");
}

static void write_blocks(slab_chain *out, const h5_region *region)
{
    slab_chain_text(out, "{\"type\":\"blocks\",\"blocks\":[");
    for (uint64_t i = 0; i < region->count; i++) {
        const uint64_t *first = region->coordinates + 2 * i * region->rank;
        uint64_t stop[SLAB_MAX_RANK];
        for (unsigned axis = 0; axis < region->rank; axis++)
            stop[axis] = first[region->rank + axis] + 1;
        slab_chain_text(out, i ? ",{\"start\":" : "{\"start\":");
        slab_json_dims(out, first, region->rank);
        slab_chain_text(out, ",\"stop\":");
        slab_json_dims(out, stop, region->rank);
        slab_chain_text(out, "}");
    }
    slab_chain_text(out, "]}");
}

static void write_hyperslab(slab_chain *out, const h5_region *region)
{
    static const char *const names[] = {"start", "stride", "count", "block"};
    slab_chain_text(out, "{\"type\":\"hyperslab\"");
    for (size_t field = 0; field < SLAB_COUNT_OF(names); field++) {
        uint64_t values[SLAB_MAX_RANK];
        for (unsigned axis = 0; axis < region->rank; axis++) {
            const h5_stripes *s = &region->axes[axis];
            values[axis] = (uint64_t[]){s->start, s->stride, s->count, s->block}[field];
        }
        slab_json_key(out, names[field], &(bool){false});
        slab_json_dims(out, values, region->rank);
    }
    slab_chain_text(out, "}");
}

static void write_region(slab_chain *out, const h5_region *region)
{
    if (region->kind == H5_REGION_POINTS)
        write_points(out, region);
    else if (region->kind == H5_REGION_BLOCKS)
        write_blocks(out, region);
    else if (region->kind == H5_REGION_REGULAR)
        write_hyperslab(out, region);
    else
        slab_chain_text(out, region->kind == H5_REGION_ALL ? "{\"type\":\"all\"}"
                                                           : "{\"type\":\"none\"}");
}

static void write_target(slab_chain *out, const reference *target, const char *path)
{
    if (!path || (target->kind == SLAB_TO_OBJECT && !target->file)) {
        slab_json_string(out, path);
        return;
    }
    slab_chain_text(out, "{\"path\":");
    slab_json_string(out, path);
    if (target->kind == SLAB_TO_REGION) {
        slab_chain_text(out, ",\"selection\":");
        write_region(out, &target->region);
    }
    if (target->attribute) {
        slab_chain_text(out, ",\"attribute\":");
        slab_json_string(out, target->attribute);
    }
    if (target->file) {
        slab_chain_text(out, ",\"file\":");
        slab_json_string(out, target->file);
    }
    slab_chain_text(out, "}");
}

/* Leaves `out` alone if the address is unset. Loads `*paths` unless it is there already. */
static slab_status find_path(h5_resolver *resolver, const slab_file *file, slab_cursor stored,
                             const h5_paths **paths, const char **out, slab_error *err)
{
    uint64_t address = h5_target_address(file, &stored);
    if (address == H5_UNDEFINED)
        return SLAB_OK;
    if (!*paths)
        SLAB_TRY(h5_paths_load(resolver->session, file, paths, err));
    return h5_paths_find(*paths, address, &resolver->scratch, out, err);
}

/* The file is named as we serve it, since its stored name may show a path above the root. */
static slab_status write_external(h5_resolver *resolver, reference *target, slab_chain *out,
                                  slab_error *err)
{
    slab_node root = {};
    const h5_paths *paths = NULL;
    const char *path = NULL;
    slab_status status =
        slab_open_root_beside(resolver->session, resolver->heap->file, target->file, &root, err);
    if (status == SLAB_NOT_FOUND || status == SLAB_FORBIDDEN) {
        status = SLAB_OK;
    } else if (status == SLAB_OK && root.file->format == &slab_hdf5_format) {
        target->file = root.file->path;
        status = find_path(resolver, root.file, target->address, &paths, &path, err);
    }
    write_target(out, target, path);
    slab_release(paths);
    slab_node_release(&root);
    return status;
}

slab_status h5_reference_write(h5_resolver *resolver, const slab_type *type, const uint8_t *stored,
                               slab_chain *out, slab_error *err)
{
    if (resolver->scratch.total > MOST_SCRATCH_BYTES)
        slab_arena_clear(&resolver->scratch);
    slab_cursor element = slab_cursor_over(stored, type->stored.size, 0);
    reference target = {.kind = type->stored.reference};
    SLAB_TRY(type->stored.revised_reference ? parse_revised(resolver, element, &target, err)
                                            : parse_original(resolver, element, &target, err));
    if (target.file)
        return write_external(resolver, &target, out, err);
    const char *path = NULL;
    SLAB_TRY(
        find_path(resolver, resolver->heap->file, target.address, &resolver->paths, &path, err));
    write_target(out, &target, path);
    return SLAB_OK;
}

void h5_resolver_clear(h5_resolver *resolver)
{
    slab_release(resolver->paths);
    resolver->paths = NULL;
    slab_arena_clear(&resolver->scratch);
}

bool h5_type_may_name_files(const slab_type *type)
{
    if (type->size)
        return false;
    for (size_t i = 0; type->kind == SLAB_COMPOUND && i < type->count; i++)
        if (h5_type_may_name_files(type->members[i].type))
            return true;
    return type->base ? h5_type_may_name_files(type->base) : type->stored.revised_reference;
}
