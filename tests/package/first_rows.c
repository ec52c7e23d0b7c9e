/* Prints a dataset's first rows: cc first_rows.c $(pkg-config --cflags --libs slab) */
#include <slab/stream.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    slab_error err = {.message = "usage: first_rows FOLDER FILE/DATASET"};
    slab_catalog *catalog = NULL;
    slab_session *session = NULL;
    slab_node node = {0};
    slab_chain text = {0};
    if (argc != 3 || slab_catalog_open(argv[1], NULL, &catalog, &err) ||
        !(session = slab_session_new(catalog)) || slab_lookup(session, argv[2], &node, &err) ||
        slab_read(&node, &(slab_query){.rows = ":3", .format = "json"}, &text, &err))
        return fprintf(stderr, "%s\n", err.message), 1;
    return fwrite(slab_chain_flatten(&text), 1, text.length, stdout) != text.length;
}
