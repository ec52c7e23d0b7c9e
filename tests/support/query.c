#include "support.h"

slab_status test_query(slab_catalog *catalog, const char *path, const slab_query *query,
                       slab_chain *into, slab_error *err)
{
    slab_session *session = slab_session_new(catalog);
    assert_non_null(session);
    slab_chain_clear(into);
    slab_node node = {};
    slab_status status = slab_lookup(session, path, &node, err);
    if (status == SLAB_OK)
        status = slab_read(&node, query, into, err);
    slab_node_release(&node);
    slab_session_free(session);
    return status;
}
