/* slabd inspect: the documents of /inspect, as text for a person or as JSON. */
#include "slab/inspect.h"
#include "cli/commands.h"
#include "cli/hdf5/table.h"
#include "cli/local.h"
#include "cli/progress.h"

#define INDENT 2
/* Chunks are aligned this many at a time, so that any number can be listed. */
#define ROWS_PER_TABLE 1000

typedef struct {
    slab_inspection *inspection;
    bool json, nodes;
    slab_error failure; /* the first */
} report;

static void note(report *r, slab_status status, const slab_error *err)
{
    if (status != SLAB_OK && r->failure.kind == SLAB_OK)
        r->failure = *err;
}

static void print_section(const char *title, json_t *fields)
{
    if (!fields)
        return;
    printf("\n%s\n", title);
    cli_print_fields(INDENT, fields);
    cli_print_stop(INDENT, fields);
}

static slab_status print_node(void *, unsigned level, json_t *node, slab_error *err)
{
    unsigned indent = INDENT * (level + 1);
    json_t *records = json_object_get(node, "records");
    json_t *children = json_object_get(node, "children");
    printf("\n%*s%s node at %" JSON_INTEGER_FORMAT, (int)indent, "",
           json_string_value(json_object_get(node, "kind")),
           json_integer_value(json_object_get(node, "address")));
    if (records)
        printf(": %zu record%s", json_array_size(records),
               json_array_size(records) == 1 ? "" : "s");
    if (json_array_size(children))
        printf(", %zu children", json_array_size(children));
    putchar('\n');
    cli_print_table(indent + INDENT, records);
    cli_print_stop(indent + INDENT, node);
    return ferror(stdout) ? slab_fail(err, SLAB_IO, "cannot write the output") : SLAB_OK;
}

static slab_status add_chunk_row(void *rows, const slab_chunk_entry *chunk, bool *, slab_error *err)
{
    if (json_array_size(rows) == ROWS_PER_TABLE) {
        cli_print_table(2 * INDENT, rows);
        json_array_clear(rows);
    }
    return json_array_append_new(rows, slab_inspect_chunk_document(chunk)) == 0
               ? SLAB_OK
               : slab_no_memory(err);
}

static void print_chunks(report *r)
{
    slab_error err;
    json_t *rows = json_array();
    putchar('\n');
    slab_status status = slab_inspect_chunks(r->inspection, NULL, add_chunk_row, rows, &err);
    cli_print_table(2 * INDENT, rows);
    json_decref(rows);
    if (status != SLAB_OK)
        cli_print(stdout, "%*sSTOPPED: %s\n", 2 * INDENT, "", err.message);
    note(r, status, &err);
}

static bool has_chunk_tree(json_t *trees)
{
    const char *role = json_string_value(json_object_get(json_array_get(trees, 0), "role"));
    return role && strcmp(role, "chunks") == 0;
}

static void print_text(report *r, const char *name, json_t *object)
{
    cli_print(stdout, "%s\n", name);
    print_section("Superblock", json_object_get(object, "superblock"));
    printf("\nObject header\n");
    cli_print_fields(INDENT, object);
    printf("\nMessages\n");
    cli_print_table(INDENT, json_object_get(object, "messages"));
    if (json_is_null(json_object_get(object, "kind")))
        cli_print_stop(INDENT, object);

    json_t *sources = json_object_get(object, "sources");
    if (sources) {
        printf("\nSources\n");
        cli_print_table(INDENT, sources);
    }

    json_t *trees = json_object_get(object, "btrees");
    json_t *index = json_object_get(object, "chunk_index");
    print_section("Chunk index", index);
    if (index && !has_chunk_tree(trees))
        print_chunks(r);
    for (size_t i = 0; i < json_array_size(trees); i++) {
        slab_error err;
        print_section("B-tree", json_array_get(trees, i));
        note(r, slab_inspect_tree(r->inspection, i, print_node, NULL, &err), &err);
    }
}

/* `nodes` is NULL if they are read only to find damage. */
static slab_status keep_node(void *nodes, unsigned, json_t *node, slab_error *err)
{
    return nodes && json_array_append(nodes, node) != 0 ? slab_no_memory(err) : SLAB_OK;
}

static void print_json(report *r, json_t *object)
{
    slab_error err;
    json_t *trees = json_object_get(object, "btrees");
    for (size_t i = 0; i < json_array_size(trees); i++) {
        json_t *tree = json_array_get(trees, i);
        if (r->nodes && json_object_set_new(tree, "nodes", json_array()) != 0)
            note(r, slab_no_memory(&err), &err);
        slab_status status =
            slab_inspect_tree(r->inspection, i, keep_node, json_object_get(tree, "nodes"), &err);
        if (status != SLAB_OK)
            json_object_set_new(tree, "error", json_string(err.message));
        note(r, status, &err);
    }
    if (json_dumpf(object, stdout, JSON_INDENT(INDENT) | JSON_ENSURE_ASCII) != 0)
        note(r, slab_fail(&err, SLAB_IO, "cannot write the output"), &err);
    putchar('\n');
}

static slab_status inspect_path(report *r, slab_session *session, const char *path,
                                const char *name, slab_error *err)
{
    SLAB_TRY(slab_inspect_open(session, path, &r->inspection, err));
    json_t *object;
    note(r, slab_inspect_object(r->inspection, &object, err), err);
    if (!slab_is_transient(r->failure.kind)) {
        if (r->json)
            print_json(r, object);
        else
            print_text(r, name, object);
    }
    json_decref(object);
    slab_inspect_close(r->inspection);
    if (fflush(stdout) != 0)
        note(r, slab_fail(err, SLAB_IO, "cannot write the output"), err);
    *err = r->failure;
    return err->kind;
}

static int inspect(report *r, const cli_settings *settings)
{
    if (settings->operand_count != 1)
        return cli_usage_error("inspect takes one FILE or FILE/OBJECT");
    const char *name = settings->operands[0];
    cli_local local;
    slab_error err;
    slab_status status = cli_local_open(settings, name, &local, &err);
    if (status == SLAB_OK) {
        slab_session *session = slab_session_new(local.catalog);
        status = session ? inspect_path(r, session, local.path, name, &err) : slab_no_memory(&err);
        slab_session_free(session);
    }
    cli_local_close(&local);
    return status == SLAB_OK ? CLI_SUCCESS : cli_failure("%s: %s", name, err.message);
}

int cli_inspect(int argc, char **argv)
{
    report r = {};
    const cli_flag flags[] = {{"json", &r.json, NULL}, {"nodes", &r.nodes, NULL}, {}};
    cli_settings settings;
    int status = cli_settings_read(argc, argv, flags, &settings);
    if (status == CLI_SUCCESS)
        status = inspect(&r, &settings);
    cli_settings_clear(&settings);
    return status;
}
