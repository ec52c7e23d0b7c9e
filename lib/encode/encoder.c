#include "encode/encoder.h"

#include "base/checked.h"

static const slab_encoder *const encoders[] = {
    &slab_bin_encoder, &slab_json_encoder, &slab_npy_encoder,      &slab_csv_encoder,
    &slab_png_encoder, &slab_tiff_encoder, &slab_recordio_encoder,
};

/* A histogram has a range of its own. */
static slab_status refuse_ignored(const slab_query *query, const char *format, slab_error *err)
{
    bool histogram = query->reduce && strcmp(query->reduce, "histogram") == 0;
    const struct {
        const char *name, *value, *format;
    } parameters[] = {
        {"int64", query->int64, "json"},      {"escape", query->escape, "csv"},
        {"colormap", query->colormap, "png"}, {"range", histogram ? NULL : query->range, "png"},
        {"scale", query->scale, "png"},       {"flip", query->flip, "png"},
    };
    for (size_t i = 0; i < SLAB_COUNT_OF(parameters); i++)
        if (parameters[i].value && strcmp(parameters[i].format, format) != 0)
            return slab_fail(err, SLAB_INVALID,
                             "%s= has no effect on format=%s; add format=%s or leave it out",
                             parameters[i].name, format, parameters[i].format);
    return SLAB_OK;
}

slab_status slab_encoder_find(const slab_query *query, const slab_encoder **out, slab_error *err)
{
    const char *format = query->format ? query->format : "bin";
    for (size_t i = 0; i < SLAB_COUNT_OF(encoders); i++) {
        bool offered = encoders[i] != &slab_tiff_encoder || query->h5grove;
        if (!offered || strcmp(encoders[i]->name, format) != 0)
            continue;
        *out = encoders[i];
        return refuse_ignored(query, format, err);
    }
    return slab_fail(err, SLAB_INVALID,
                     "format=%.40s is unknown; use bin, json, npy, csv, png or recordio", format);
}
