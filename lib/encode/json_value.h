/* Values in bin form as JSON. */
#ifndef SLAB_ENCODE_JSON_VALUE_H
#define SLAB_ENCODE_JSON_VALUE_H

#include "encode/plan.h"

extern const slab_notation slab_json_notation;

/* False without memory. Only a type that has parts takes any from the arena. */
bool slab_json_prepare(slab_text_plan *plan, const slab_type *type, unsigned style,
                       slab_arena *arena);

/* For a plan's `write`. */
const uint8_t *slab_json_write_string(slab_chain *out, const slab_text_plan *plan,
                                      const uint8_t *from);

void slab_json_brackets(slab_chain *out, char bracket, unsigned count);

/* `count` elements of an array, from number `position` on, each with the comma and brackets that
 * part it from the one before. The caller opens and closes the array with `rank` brackets. */
const uint8_t *slab_json_elements(slab_chain *out, const slab_text_plan *plan, unsigned rank,
                                  const uint64_t *dims, const uint8_t *from, uint64_t position,
                                  uint64_t count);

/* How many arrays a shape without elements nests: 4 for (3, 0). Saturates. */
uint64_t slab_json_hollow_count(const slab_shape *shape);
/* Writes them, or null for a null shape. */
void slab_json_hollow(slab_chain *out, const slab_shape *shape);

#endif
