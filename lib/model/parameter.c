#include "slab/parameter.h"

#include "base/checked.h"
#include "model/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

slab_status slab_parse_choice(const char *name, const char *text, const char *const *choices,
                              unsigned *out, slab_error *err)
{
    if (!text)
        return SLAB_OK;
    for (unsigned i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0) {
            *out = i;
            return SLAB_OK;
        }
    }
    char list[256] = "";
    for (size_t i = 0, used = 0; choices[i] && used < sizeof list; i++) {
        const char *before = i == 0 ? "" : choices[i + 1] ? ", " : " or ";
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", before, choices[i]);
    }
    return slab_fail(err, SLAB_INVALID, "%s=%.64s is not known; use %s", name, text, list);
}

const char *slab_read_digits(const char *text, uint64_t *out)
{
    for (*out = 0; *text >= '0' && *text <= '9'; text++)
        *out = slab_saturated_sum(slab_saturated_product(*out, 10), (uint64_t)(*text - '0'));
    return text;
}

slab_status slab_parse_count(const char *name, const char *text, uint64_t least, uint64_t most,
                             uint64_t *out, slab_error *err)
{
    if (!text)
        return SLAB_OK;
    uint64_t value;
    const char *at = slab_read_digits(text, &value);
    if (at == text || *at || value < least)
        return slab_fail(err, SLAB_INVALID,
                         "%s=%.64s must be a whole number from %" PRIu64 " to %" PRIu64, name, text,
                         least, most);
    if (value > most)
        return slab_fail(err, SLAB_LIMIT, "%s=%.64s is over the limit of %" PRIu64, name, text,
                         most);
    *out = value;
    return SLAB_OK;
}

slab_status slab_parse_range(const char *text, double *low, double *high, slab_error *err)
{
    char *colon, *end = NULL;
    *low = strtod(text, &colon);
    if (colon != text && *colon == ':')
        *high = strtod(colon + 1, &end);
    if (!end || end == colon + 1 || *end || !isfinite(*low) || !isfinite(*high) || *low > *high)
        return slab_fail(err, SLAB_INVALID,
                         "range=%.64s must be two finite numbers, the lower first, such as 0:100",
                         text);
    return SLAB_OK;
}

/* Levenshtein's distance between the starts of two words, ignoring case. */
static unsigned edit_distance(const char *a, const char *b)
{
    enum { LONGEST = 32 };
    size_t a_length = strnlen(a, LONGEST), b_length = strnlen(b, LONGEST);
    unsigned row[LONGEST + 1];
    for (unsigned j = 0; j <= LONGEST; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        unsigned diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            unsigned changed = diagonal + (strncasecmp(a + i, b + j, 1) != 0);
            diagonal = row[j + 1];
            row[j + 1] = (unsigned)slab_min(changed, slab_min(row[j], row[j + 1]) + 1);
        }
    }
    return row[b_length];
}

const char *slab_nearest(const char *text, const char *const *choices)
{
    const char *nearest = *choices;
    for (; *choices; choices++)
        if (edit_distance(text, *choices) < edit_distance(text, nearest))
            nearest = *choices;
    return nearest;
}

slab_status slab_read_options_parse(const slab_query *query, slab_read_options *out,
                                    slab_error *err)
{
    static const char *const missing_choices[] = {"fill", "error", NULL};
    static const char *const join_choices[] = {"auto", "dmlc", "plain", NULL};
    unsigned missing = 1, join = SLAB_JOIN_AUTO;
    SLAB_TRY(slab_parse_choice("missing", query->missing, missing_choices, &missing, err));
    SLAB_TRY(slab_parse_choice("join", query->join, join_choices, &join, err));
    *out = (slab_read_options){.fill_missing = missing == 0, .join = (slab_join)join};
    return SLAB_OK;
}
