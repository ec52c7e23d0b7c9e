/* A catalog over a scratch folder, and queries of the file a.rec in it. */
#ifndef SLAB_TESTS_RECORDIO_SERVED_H
#define SLAB_TESTS_RECORDIO_SERVED_H

#include "samples.h"

extern const char *folder;
extern slab_catalog *catalog;
extern slab_chain file, reply; /* the one being built, and the last one read */
extern slab_error err;

int open_folder(void **state);
int close_folder(void **state);
#define served_test(name) cmocka_unit_test_setup_teardown(name, open_folder, close_folder)

slab_status read_dataset(const char *name, slab_query query);
/* The arguments after the name are members of slab_query. */
#define READ(name, ...) read_dataset(name, (slab_query){__VA_ARGS__})
#define assert_json(expected, ...)                                                                 \
    do {                                                                                           \
        assert_ok(READ(__VA_ARGS__, .format = "json"));                                            \
        assert_string_equal(test_text(&reply), expected);                                          \
    } while (0)
#define assert_bytes(literal, ...)                                                                 \
    do {                                                                                           \
        assert_ok(READ(__VA_ARGS__));                                                              \
        assert_int_equal(reply.length, sizeof(literal) - 1);                                       \
        assert_memory_equal(test_text(&reply), literal, sizeof(literal) - 1);                      \
    } while (0)
#define ALL .rows = ":"

/* The file's notice, or "". */
const char *notice(void);

#endif
