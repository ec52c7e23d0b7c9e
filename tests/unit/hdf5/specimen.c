#include "specimen.h"

#include "slab/json.h"

#include <stdlib.h>

static specimen only;

static void close_file(specimen *s)
{
    slab_chain_clear(&s->text);
    slab_node_release(&s->node);
    slab_node_release(&s->root);
    slab_session_free(s->session);
    slab_catalog_close(s->catalog);
}

int specimen_unload(void **)
{
    close_file(&only);
    free(only.bytes);
    only = (specimen){};
    return 0;
}

slab_status specimen_reopen(specimen *s, slab_error *err)
{
    close_file(s);
    SLAB_TRY(slab_catalog_open(FIXTURES, NULL, &s->catalog, err));
    s->session = slab_session_new(s->catalog);
    assert_non_null(s->session);
    return slab_open_memory(s->session, s->bytes, s->size, &s->root, err);
}

specimen *specimen_load(const char *name)
{
    slab_error err;
    specimen_unload(NULL);
    only.bytes = test_read_file(test_path(FIXTURES "/hdf5", name), &only.size);
    assert_ok(specimen_reopen(&only, &err));
    return &only;
}

slab_status specimen_lookup(specimen *s, const char *path, slab_error *err)
{
    slab_node_release(&s->node);
    return slab_node_lookup(&s->root, path, &s->node, err);
}

const slab_node *specimen_node(specimen *s, const char *path)
{
    slab_error err;
    assert_ok(specimen_lookup(s, path, &err));
    return &s->node;
}

const char *specimen_values(specimen *s, const char *path)
{
    slab_error err;
    slab_chain_clear(&s->text);
    assert_ok(slab_read(specimen_node(s, path), &(slab_query){.format = "json"}, &s->text, &err));
    return test_text(&s->text);
}

const char *specimen_attribute(specimen *s, const char *path, const char *name)
{
    slab_error err;
    const slab_attributes *attributes;
    assert_ok(slab_node_attributes(specimen_node(s, path), &attributes, &err));
    const slab_attribute *found = slab_attributes_find(attributes, name);
    slab_chain_clear(&s->text);
    if (!found) {
        slab_chain_text(&s->text, "absent");
    } else if (found->error) {
        slab_chain_printf(&s->text, "error: %s", found->error);
    } else {
        slab_shape shape = slab_attribute_shape(found);
        slab_json_values(&s->text, found->type, &shape, found->bytes, SLAB_JSON_PLAIN);
    }
    slab_release(attributes);
    return test_text(&s->text);
}

slab_status specimen_list(specimen *s, const char *path, size_t *count, slab_error *err)
{
    const slab_listing *listing;
    SLAB_TRY(specimen_lookup(s, path, err));
    SLAB_TRY(slab_node_links(&s->node, &listing, err));
    if (count)
        *count = listing->count;
    slab_release(listing);
    return SLAB_OK;
}

size_t specimen_search(const specimen *s, size_t start, const char *text)
{
    const uint8_t *found = memmem(s->bytes + start, s->size - start, text, strlen(text));
    return found ? (size_t)(found - s->bytes) : 0;
}

size_t specimen_message(specimen *s, const char *path, h5_message_type type)
{
    slab_error err;
    const h5_header *header;
    assert_ok(h5_header_load(s->root.file, specimen_node(s, path)->object->id, &header, &err));
    const h5_message *message = h5_header_find(header, type);
    size_t at = message ? message->body.origin : 0;
    slab_release(header);
    assert_int_not_equal(at, 0);
    return at;
}

uint64_t specimen_get(const specimen *s, size_t at, size_t width)
{
    slab_cursor c = slab_cursor_over(s->bytes + at, s->size - at, at);
    return slab_cursor_uint(&c, width);
}

void specimen_set(specimen *s, size_t at, size_t width, uint64_t value)
{
    memcpy(s->bytes + at, &value, width);
}

void specimen_forge(specimen *s, size_t start, size_t at, size_t width, uint64_t value)
{
    size_t end = at + width;
    while (end < s->size && h5_checksum(s->bytes + start, end - start) != specimen_get(s, end, 4))
        end++;
    assert_true(end < s->size);
    specimen_set(s, at, width, value);
    specimen_set(s, end, 4, h5_checksum(s->bytes + start, end - start));
}
