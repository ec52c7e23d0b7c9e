#include "served.h"

#include <stdio.h>

const char *folder;
slab_catalog *catalog;
slab_chain file, reply;
slab_error err;

static slab_options options;

int open_folder(void **)
{
    folder = test_folder();
    options = slab_default_options();
    options.cache_bytes = 64 << 10; /* less than the offsets of the larger files */
    assert_ok(slab_pool_new(2, 0, &options.pool, &err));
    assert_ok(slab_catalog_open(folder, &options, &catalog, &err));
    return 0;
}

int close_folder(void **)
{
    slab_chain_clear(&file);
    slab_chain_clear(&reply);
    slab_catalog_close(catalog);
    slab_pool_free(options.pool);
    return 0;
}

slab_status read_dataset(const char *name, slab_query query)
{
    return test_query(catalog, test_path("a.rec", name), &query, &reply, &err);
}

const char *notice(void)
{
    static char text[512];
    slab_session *session = slab_session_new(catalog);
    slab_node root;
    assert_ok(slab_lookup(session, "a.rec", &root, &err));
    snprintf(text, sizeof text, "%s", root.object->notice ? root.object->notice : "");
    slab_node_release(&root);
    slab_session_free(session);
    return text;
}
