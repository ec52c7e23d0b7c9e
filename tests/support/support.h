/* What every test needs: cmocka, seeded numbers, scratch folders, and reading through libslab. */
#ifndef SLAB_TESTS_SUPPORT_H
#define SLAB_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "slab/stream.h"

/* FIXTURES is the path of tests/fixtures. */

/* Needs a `slab_error err` in scope, and shows its message. */
#define assert_ok(call) test_expect((call), SLAB_OK, "", &err, __FILE__, __LINE__)
#define assert_fails(call, kind, words) test_expect((call), kind, words, &err, __FILE__, __LINE__)
#define assert_contains(text, words) test_contains(text, words, __FILE__, __LINE__)
void test_expect(slab_status got, slab_status kind, const char *words, const slab_error *err,
                 const char *file, int line);
void test_contains(const char *text, const char *words, const char *file, int line);

uint64_t test_random(uint64_t *seed);
uint64_t test_below(uint64_t *seed, uint64_t bound);

/* A new empty folder, removed at exit. */
const char *test_folder(void);
/* "folder/name", valid for the next few calls. */
const char *test_path(const char *folder, const char *name);
void test_write_file(const char *path, const void *bytes, size_t size);
/* Followed by a NUL. The caller frees it. `size` may be NULL. */
uint8_t *test_read_file(const char *path, size_t *size);
void test_copy_file(const char *from, const char *to);

/* A chain's bytes with a NUL after them, valid until the chain changes. */
const char *test_text(slab_chain *chain);

/* Looks up `path` and reads it in a session of its own. Clears `into` first. */
slab_status test_query(slab_catalog *catalog, const char *path, const slab_query *query,
                       slab_chain *into, slab_error *err);

#endif
