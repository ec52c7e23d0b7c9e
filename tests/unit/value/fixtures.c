#include "fixtures.h"

#include <stdio.h>

int open_fixtures(void **state)
{
    slab_error err;
    slab_catalog *catalog;
    assert_ok(slab_catalog_open(FIXTURES "/value", NULL, &catalog, &err));
    *state = catalog;
    return 0;
}

int close_fixtures(void **state)
{
    slab_catalog_close(*state);
    return 0;
}

size_t for_each_child(slab_catalog *catalog, const char *group,
                      void (*visit)(slab_catalog *catalog, const char *path))
{
    slab_error err;
    slab_session *session = slab_session_new(catalog);
    slab_node node;
    const slab_listing *listing;
    assert_ok(slab_lookup(session, group, &node, &err));
    assert_ok(slab_node_links(&node, &listing, &err));
    size_t count = listing->count;
    for (size_t i = 0; i < count; i++) {
        char path[128];
        snprintf(path, sizeof path, "%s/%s", group, listing->links[i].name);
        visit(catalog, path);
    }
    slab_release(listing);
    slab_node_release(&node);
    slab_session_free(session);
    return count;
}

void put(slab_chain *message, slab_cursor bytes)
{
    slab_chain_write(message, bytes.bytes, bytes.size);
}

slab_cursor cursor_over(slab_chain *message)
{
    return slab_cursor_over(slab_chain_flatten(message), message->length, 0);
}

h5_datatype parse_datatype(slab_cursor message, slab_arena *arena)
{
    slab_error err;
    h5_datatype datatype;
    assert_ok(h5_datatype_parse(&message, 8, arena, &datatype, &err));
    assert_int_equal(slab_cursor_left(&message), 0);
    return datatype;
}
