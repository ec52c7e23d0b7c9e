/* How to write the values of one type as text, worked out once for all of them. JSON and CSV each
 * make their own plans, and share what runs them. */
#ifndef SLAB_ENCODE_PLAN_H
#define SLAB_ENCODE_PLAN_H

#include "base/arena.h"
#include "encode/number.h"
#include "encode/text.h"

typedef struct slab_text_plan slab_text_plan;

struct slab_text_plan {
    /* Writes one value, and returns the address of the next. */
    const uint8_t *(*write)(slab_chain *out, const slab_text_plan *plan, const uint8_t *from);
    const slab_type *type;
    unsigned style; /* the format's own flags */
    unsigned room;  /* that a member's lead needs, and a number also for itself and the next lead */
    const slab_notation *notation;
    /* The plan of the base type; or those of the members, with nested ones in line, and then one
     * that has only a lead. */
    slab_text_plan *parts;
    slab_bytes lead; /* what precedes a member, such as ,"name": */
};

/* For `write`. */
const uint8_t *slab_write_number(slab_chain *out, const slab_text_plan *plan, const uint8_t *from);

/* `count` values with `separator` between them. Returns the address of the next. */
const uint8_t *slab_write_values(slab_chain *out, const slab_text_plan *plan, const uint8_t *from,
                                 uint64_t count, const char *separator);

/* These give false without memory. */
typedef bool slab_prepare_fn(slab_text_plan *plan, const slab_type *type, unsigned style,
                             slab_arena *arena);
/* Writes what precedes member `index` of the plan's type, or at the end what follows the last. */
typedef void slab_lead_fn(slab_chain *out, const slab_text_plan *plan, size_t index);

/* A style of all formats: within a type so large that laying it out flat would cost too much. */
enum { SLAB_TEXT_NESTED = 1 << 16 };

/* Whether the plan's array prints faster as members, down the rows, than as a run in each row. */
bool slab_is_vector(const slab_text_plan *plan);

/* Complete a plan that has its type and style. */
bool slab_prepare_members(slab_text_plan *plan, slab_prepare_fn *prepare, slab_lead_fn *write_lead,
                          slab_arena *arena);
bool slab_prepare_base(slab_text_plan *plan, slab_prepare_fn *prepare, slab_arena *arena);
/* Puts the value of a complete plan between double quotes. */
bool slab_prepare_quoted(slab_text_plan *plan, slab_arena *arena);

#endif
