/* format=png: numbers through a colormap, as a palette image; or bytes that are colours already.
 * The picture is gathered whole, since its range and its last row may be needed first. */
#include "base/arena.h"
#include "base/checked.h"
#include "encode/colormaps.h"
#include "encode/encoder.h"
#include "encode/levels.h"
#include "slab/effort.h"
#include "slab/parameter.h"

#include <inttypes.h>
#include <spng.h>
#include <zlib.h>

enum { SAMPLE_NANOSECONDS = 15 };

typedef struct {
    slab_ref ref;
    uint32_t width, height;
    unsigned channels; /* 1 for a colormap */
    unsigned colormap;
    bool flipped;
    slab_scale scale;
    slab_block *values; /* held by the arena, from the first batch on */
} picture;

static size_t count_samples(const picture *image)
{
    return (size_t)image->width * image->height * image->channels;
}

static bool has_channels(const slab_shape *shape)
{
    return shape->rank == 3 && (shape->dims[2] == 3 || shape->dims[2] == 4);
}

static bool is_coloured(const slab_type *type, const slab_shape *shape)
{
    return type->number == SLAB_U8 && has_channels(shape);
}

static bool wants_mask(const slab_type *type, const slab_shape *shape)
{
    return !is_coloured(type, shape);
}

static slab_status check_selection(const slab_encoding *encoding, slab_error *err)
{
    const slab_type *type = encoding->info->type;
    const slab_shape *shape = &encoding->info->shape;
    if (!type->number)
        return slab_fail(err, SLAB_UNACCEPTABLE,
                         "png shows numbers, not %s values; ask for format=json",
                         slab_class_name(type->kind));
    if (has_channels(shape) && !is_coloured(type, shape))
        return slab_fail(
            err, SLAB_UNACCEPTABLE,
            "png takes colours as uint8 only, which reduce= and dtype= never give; shrink "
            "with select=::4,::4, or pick a frame or channel with select=0 or select=...,0");
    if (shape->rank != 2 && !has_channels(shape))
        return slab_fail(err, SLAB_UNACCEPTABLE,
                         "png needs 2 axes, or height x width x 3 or 4 of uint8, and the selection "
                         "has %u; %s",
                         shape->rank,
                         shape->rank > 2 ? "pick a frame with select="
                                         : "ask for format=json or csv");
    uint64_t pixels = slab_saturated_product(shape->dims[0], shape->dims[1]);
    uint64_t most = slab_min(encoding->options->limits.cells, INT32_MAX);
    if (pixels == 0)
        return slab_fail(err, SLAB_UNACCEPTABLE, "png cannot be empty; select at least one pixel");
    if (pixels > most)
        return slab_fail(err, SLAB_LIMIT,
                         "%" PRIu64 " x %" PRIu64 " pixels exceed the limit of %" PRIu64
                         " cells; select less, or add %s",
                         shape->dims[0], shape->dims[1], most,
                         shape->rank == 2 ? "reduce=mean&to=1024,1024"
                                          : "steps, as in select=::4,::4");
    return SLAB_OK;
}

static slab_status parse_scale(const slab_query *query, slab_scale *scale, slab_error *err)
{
    unsigned logarithmic = 0;
    SLAB_TRY(slab_parse_choice("scale", query->scale, (const char *[]){"linear", "log", NULL},
                               &logarithmic, err));
    scale->logarithmic = logarithmic;
    if (!query->range)
        return SLAB_OK;
    scale->has_range = true;
    SLAB_TRY(slab_parse_range(query->range, &scale->low, &scale->high, err));
    if (logarithmic && scale->low <= 0)
        return slab_fail(err, SLAB_INVALID,
                         "scale=log needs a range above 0, such as range=1:1000");
    return SLAB_OK;
}

static slab_status parse_look(const slab_query *query, picture *image, slab_error *err)
{
    unsigned axis;
    SLAB_TRY(slab_parse_choice("flip", query->flip, (const char *[]){"y", NULL}, &axis, err));
    image->flipped = query->flip != NULL;
    if (image->channels > 1 && (query->colormap || query->range || query->scale))
        return slab_fail(err, SLAB_INVALID,
                         "this selection has colours of its own; leave out colormap=, range= and "
                         "scale=, or pick one channel with select=...,0");
    SLAB_TRY(
        slab_parse_choice("colormap", query->colormap, slab_colormap_names, &image->colormap, err));
    return parse_scale(query, &image->scale, err);
}

static slab_status open_png(slab_encoding *encoding, slab_error *err)
{
    SLAB_TRY(check_selection(encoding, err));
    const slab_shape *shape = &encoding->info->shape;
    picture *image = encoding->state = slab_shared_new(sizeof *image);
    if (!image)
        return slab_no_memory(err);
    image->height = (uint32_t)shape->dims[0];
    image->width = (uint32_t)shape->dims[1];
    image->channels = shape->rank == 3 ? (unsigned)shape->dims[2] : 1;
    encoding->info->media_type = "image/png";
    encoding->nanoseconds = SAMPLE_NANOSECONDS / (unsigned)encoding->info->type->size;
    /* The values, their levels and the file. */
    encoding->gathers = count_samples(image) * (encoding->info->type->size + 2);
    return parse_look(encoding->query, image, err);
}

/* A block that lives as long as the picture, or NULL. */
static slab_block *add_block(picture *image, size_t size)
{
    slab_block *block = slab_block_new(size);
    bool held = block && slab_arena_hold(slab_shared_arena(image), block);
    slab_release(block);
    return held ? block : NULL;
}

static slab_status gather(slab_encoding *encoding, slab_batch *batch, slab_chain *, slab_error *err)
{
    picture *image = encoding->state;
    size_t size = encoding->info->type->size;
    if (!image->values && !(image->values = add_block(image, count_samples(image) * size)))
        return slab_no_memory(err);
    slab_chain_seek(&batch->bytes, 0);
    slab_chain_read(&batch->bytes, image->values->bytes + encoding->position * size,
                    batch->count * size);
    return SLAB_OK;
}

/* The functions that call libspng return its codes: 0 for success. */

static int append(spng_ctx *, void *out, void *bytes, size_t size)
{
    slab_chain_write(out, bytes, size);
    return ((slab_chain *)out)->failed ? SPNG_IO_ERROR : 0;
}

static int set_palette(spng_ctx *context, const picture *image)
{
    struct spng_plte palette = {.n_entries = SLAB_LEVELS};
    for (size_t level = 0; level < SLAB_LEVELS; level++) {
        uint32_t colour = slab_colormaps[image->colormap][level];
        palette.entries[level] = (struct spng_plte_entry){.red = (uint8_t)(colour >> 16),
                                                          .green = (uint8_t)(colour >> 8),
                                                          .blue = (uint8_t)colour};
    }
    int code = spng_set_plte(context, &palette);
    if (code || !image->scale.has_missing)
        return code;
    struct spng_trns opacity = {.n_type3_entries = SLAB_MISSING_LEVEL + 1};
    memset(opacity.type3_alpha, UINT8_MAX, SLAB_MISSING_LEVEL);
    return spng_set_trns(context, &opacity);
}

/* Levels are ordered like the values, so differences of neighbours are small, and coding those
 * with runs alone is about as compact as a search for matches and several times faster. */
static int describe(spng_ctx *context, const picture *image)
{
    static const uint8_t colour_types[] = {[1] = SPNG_COLOR_TYPE_INDEXED,
                                           [3] = SPNG_COLOR_TYPE_TRUECOLOR,
                                           [4] = SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
    struct spng_ihdr header = {.width = image->width,
                               .height = image->height,
                               .bit_depth = 8,
                               .color_type = colour_types[image->channels]};
    int code = spng_set_option(context, SPNG_FILTER_CHOICE, SPNG_FILTER_CHOICE_UP);
    if (!code)
        code = spng_set_option(context, SPNG_IMG_COMPRESSION_STRATEGY, Z_RLE);
    if (!code)
        code = spng_set_ihdr(context, &header);
    return code || image->channels > 1 ? code : set_palette(context, image);
}

static int encode_rows(spng_ctx *context, const picture *image, const uint8_t *samples)
{
    size_t stride = (size_t)image->width * image->channels;
    int code = spng_encode_image(context, NULL, 0, SPNG_FMT_PNG,
                                 SPNG_ENCODE_PROGRESSIVE | SPNG_ENCODE_FINALIZE);
    for (size_t row = 0; !code && row < image->height; row++) {
        size_t source = image->flipped ? image->height - 1 - row : row;
        code = spng_encode_row(context, samples + source * stride, stride);
    }
    return code == SPNG_EOI ? 0 : code;
}

static slab_status write_file(const picture *image, const uint8_t *samples, slab_chain *out,
                              slab_error *err)
{
    spng_ctx *context = spng_ctx_new(SPNG_CTX_ENCODER);
    int code = context ? spng_set_png_stream(context, append, out) : SPNG_EMEM;
    if (!code)
        code = describe(context, image);
    if (!code)
        code = encode_rows(context, image, samples);
    spng_ctx_free(context);
    if (code == SPNG_EMEM || out->failed)
        return slab_no_memory(err);
    return code ? slab_fail(err, SLAB_IO, "cannot write the PNG: %s", spng_strerror(code))
                : SLAB_OK;
}

static slab_status finish_png(slab_encoding *encoding, slab_chain *out, slab_error *err)
{
    picture *image = encoding->state;
    slab_stream_info *info = encoding->info;
    SLAB_TRY(slab_effort_expect(count_samples(image) * SAMPLE_NANOSECONDS, err));
    if (image->channels > 1)
        return write_file(image, image->values->bytes, out, err);
    slab_block *levels = add_block(image, count_samples(image));
    if (!levels)
        return slab_no_memory(err);
    SLAB_TRY(slab_levels_of(encoding->options->pool, info->type, image->values->bytes,
                            count_samples(image), &image->scale, levels->bytes, err));
    info->has_range = image->scale.has_range;
    info->low = image->scale.low;
    info->high = image->scale.high;
    return write_file(image, levels->bytes, out, err);
}

const slab_encoder slab_png_encoder = {
    .name = "png",
    .wants_mask = wants_mask,
    .open = open_png,
    .write = gather,
    .finish = finish_png,
};
