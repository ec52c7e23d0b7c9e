/* format=json: the bare value, nested by shape. */
#include "base/checked.h"
#include "encode/json_value.h"
#include "slab/effort.h"
#include "slab/json.h"

#include <inttypes.h>

typedef struct {
    slab_ref ref;
    slab_text_plan plan;
    unsigned rank;
    uint64_t spread; /* how many of the plan's values an element is */
    bool hollow;     /* the shape has no elements */
} json_state;

/* Empty arrays come from no batch, so they cannot be streamed. */
static slab_status allow_hollow(slab_encoding *encoding, slab_error *err)
{
    uint64_t arrays = slab_json_hollow_count(&encoding->info->shape);
    uint64_t most = encoding->options->limits.cells;
    if (arrays > most)
        return slab_fail(err, SLAB_LIMIT,
                         "the selection has no elements, but its JSON would nest more empty arrays "
                         "than the limit of %" PRIu64 " cells; select fewer rows",
                         most);
    encoding->gathers = slab_saturated_product(arrays, strlen("[],"));
    return SLAB_OK;
}

/* Flattening takes in the axes of an array type too, as in NumPy. Returns the type to write. */
static const slab_type *settle_nesting(const slab_encoding *encoding, json_state *state)
{
    const slab_type *type = encoding->info->type;
    state->rank = encoding->info->shape.rank;
    state->spread = 1;
    for (; encoding->query->flatten && type->kind == SLAB_ARRAY; type = type->base) {
        state->rank = 1;
        state->spread *= type->count;
    }
    return type;
}

static slab_status open_json(slab_encoding *encoding, slab_error *err)
{
    const slab_query *query = encoding->query;
    unsigned style;
    SLAB_TRY(slab_json_parse_style(query->int64, query->h5grove, &style, err));
    json_state *state = encoding->state = slab_shared_new(sizeof *state);
    if (!state || !slab_json_prepare(&state->plan, settle_nesting(encoding, state), style,
                                     slab_shared_arena(state)))
        return slab_no_memory(err);
    slab_open_text(encoding, "application/json");
    state->hollow = slab_shape_count(&encoding->info->shape) == 0;
    return state->hollow ? allow_hollow(encoding, err) : SLAB_OK;
}

static void begin_json(slab_encoding *encoding, slab_chain *out)
{
    const json_state *state = encoding->state;
    if (!state->hollow)
        slab_json_brackets(out, '[', state->rank);
}

static void write_elements(const slab_encoding *encoding, const uint8_t *from, uint64_t position,
                           uint64_t count, slab_chain *out)
{
    const json_state *state = encoding->state;
    slab_json_elements(out, &state->plan, state->rank, encoding->info->shape.dims, from,
                       position * state->spread, count * state->spread);
}

static slab_status write_json(slab_encoding *encoding, slab_batch *batch, slab_chain *out,
                              slab_error *err)
{
    return slab_write_text(encoding, batch, write_elements, out, err);
}

static slab_status finish_json(slab_encoding *encoding, slab_chain *out, slab_error *err)
{
    const json_state *state = encoding->state;
    if (state->hollow) {
        SLAB_TRY(slab_effort_expect(slab_saturated_product(encoding->gathers, 2), err));
        slab_json_hollow(out, &encoding->info->shape);
    } else {
        slab_json_brackets(out, ']', state->rank);
    }
    return slab_chain_status(out, err);
}

const slab_encoder slab_json_encoder = {
    .name = "json",
    .open = open_json,
    .begin = begin_json,
    .write = write_json,
    .finish = finish_json,
};
