/* Reading tests/fixtures/value, and writing datatype messages by hand. */
#ifndef SLAB_TESTS_UNIT_VALUE_FIXTURES_H
#define SLAB_TESTS_UNIT_VALUE_FIXTURES_H

#include "hdf5/value/datatype.h"
#include "support.h"

/* A group's setup and teardown. Each test's state is then the catalog. */
int open_fixtures(void **state);
int close_fixtures(void **state);

/* Calls `visit` with the path of each child of a group, and returns how many there were. */
size_t for_each_child(slab_catalog *catalog, const char *group,
                      void (*visit)(slab_catalog *catalog, const char *path));

#define BYTES(...) slab_cursor_over((uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}), 0)
#define U16(value) (value) & 255, (value) >> 8 & 255
#define U32(value) U16(value), U16((value) >> 16)

enum { BIG = 1, SIGNED = 8 };

#define TYPE(version, kind, flags, size) (version) << 4 | (kind), U16(flags), 0, U32(size)
#define INTEGER(flags, size) TYPE(1, SLAB_INTEGER, flags, size), U16(0), U16(8 * (size))
#define FLOAT32 TYPE(1, SLAB_FLOAT, 31 << 8 | 0x20, 4), U16(0), U16(32), 23, 8, 0, 23, U32(127)
#define STRING(padding, size) TYPE(1, SLAB_STRING, padding, size)
#define COMPOUND(count, size) TYPE(3, SLAB_COMPOUND, count, size)
#define MEMBER(letter, offset) letter, 0, offset
#define ARRAY(count, size) TYPE(3, SLAB_ARRAY, 0, size), 1, U32(count)
#define ENUM(count, size) TYPE(3, SLAB_ENUM, count, size)

/* For messages made in pieces. */
void put(slab_chain *message, slab_cursor bytes);
slab_cursor cursor_over(slab_chain *message);

/* Which must be valid, and fill the message. */
h5_datatype parse_datatype(slab_cursor message, slab_arena *arena);

#endif
