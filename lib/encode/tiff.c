/* h5grove's TIFF export: uncompressed, little-endian TIFF 6.0. The last two axes are a page.
 *
 *     header | description | one directory per page | the bin form, one strip per page
 *
 * The description gives the shape in the way that lets tifffile restore it. */
#include "base/checked.h"
#include "encode/number.h"
#include "encode/text.h"
#include "slab/json.h"

enum { SHORT = 3, LONG = 4, ASCII = 2 };
enum { UNSIGNED_SAMPLES = 1, SIGNED_SAMPLES = 2, FLOAT_SAMPLES = 3, COMPLEX_SAMPLES = 6 };

/* A value of up to four bytes lies in the entry; of a longer one, its offset does. */
typedef struct {
    uint16_t tag, type;
    uint32_t count, value;
} entry;

enum {
    HEADER_SIZE = 8,
    DESCRIPTION_SIZE = 128, /* 32 axes whose product is below 2^32 fit */
    ENTRIES = 11,
    DIRECTORY_SIZE = 2 + ENTRIES * sizeof(entry) + 4,
    MOST_PAGES = 65535,
};

typedef struct {
    uint64_t pages, height, width;
    uint64_t prefix; /* the bytes before the first strip */
} geometry;

/* Of a shape that has an axis and an element. */
static geometry measure(const slab_shape *shape)
{
    geometry image = {.width = shape->dims[shape->rank - 1],
                      .height = shape->rank > 1 ? shape->dims[shape->rank - 2] : 1};
    image.pages = slab_shape_count(shape) / image.width / image.height;
    /* Rounded up, so that every sample is aligned. */
    image.prefix = (HEADER_SIZE + DESCRIPTION_SIZE + image.pages * DIRECTORY_SIZE + 15) / 16 * 16;
    return image;
}

static uint32_t sample_format(const slab_type *type)
{
    if (slab_complex_part(type))
        return COMPLEX_SAMPLES;
    if (slab_number_is_float(type->number))
        return FLOAT_SAMPLES;
    return slab_number_is_signed(type->number) && !type->boolean ? SIGNED_SAMPLES
                                                                 : UNSIGNED_SAMPLES;
}

static slab_status open_tiff(slab_encoding *encoding, slab_error *err)
{
    slab_stream_info *info = encoding->info;
    if (!info->type->number && !slab_complex_part(info->type))
        return slab_fail(err, SLAB_UNACCEPTABLE, "tiff holds only numbers; ask for format=json");
    if (info->shape.rank == 0 || slab_shape_count(&info->shape) == 0 || info->filtered)
        return slab_fail(err, SLAB_UNACCEPTABLE,
                         "tiff cannot hold a scalar or an empty selection; ask for format=json");
    geometry image = measure(&info->shape);
    uint64_t body = slab_saturated_product(slab_shape_count(&info->shape), info->type->size);
    if (image.pages > MOST_PAGES || body > UINT32_MAX - image.prefix)
        return slab_fail(
            err, SLAB_LIMIT,
            "tiff is limited to 4 GiB and 65,535 pages; select less, or ask for format=npy");
    info->media_type = "image/tiff";
    return slab_open_seekable(encoding, image.prefix, err);
}

static void put_directory(slab_chain *out, const slab_type *type, geometry image, uint64_t page,
                          uint32_t description_size)
{
    uint32_t strip = (uint32_t)(image.height * image.width * type->size);
    const entry entries[ENTRIES] = {
        {256, LONG, 1, (uint32_t)image.width},
        {257, LONG, 1, (uint32_t)image.height},
        {258, SHORT, 1, (uint32_t)(8 * type->size)},             /* BitsPerSample */
        {259, SHORT, 1, 1},                                      /* Compression: none */
        {262, SHORT, 1, 1},                                      /* zero is black */
        {270, ASCII, description_size, HEADER_SIZE},             /* ImageDescription */
        {273, LONG, 1, (uint32_t)(image.prefix + page * strip)}, /* StripOffsets */
        {277, SHORT, 1, 1},                                      /* SamplesPerPixel */
        {278, LONG, 1, (uint32_t)image.height},                  /* RowsPerStrip */
        {279, LONG, 1, strip},                                   /* StripByteCounts */
        {339, SHORT, 1, sample_format(type)},
    };
    uint64_t following = HEADER_SIZE + DESCRIPTION_SIZE + (page + 1) * DIRECTORY_SIZE;
    uint32_t next = page + 1 < image.pages ? (uint32_t)following : 0;
    slab_chain_write(out, &(uint16_t){ENTRIES}, sizeof(uint16_t));
    slab_chain_write(out, entries, sizeof entries);
    slab_chain_write(out, &next, sizeof next);
}

static void pad_to(slab_chain *out, uint64_t length)
{
    while (out->length < length && !out->failed)
        slab_put_char(out, 0);
}

static void begin_tiff(slab_encoding *encoding, slab_chain *out)
{
    const slab_stream_info *info = encoding->info;
    geometry image = measure(&info->shape);
    uint64_t start = out->length;
    slab_chain_write(out, "II*\0", 4);
    slab_chain_write(out, &(uint32_t){HEADER_SIZE + DESCRIPTION_SIZE}, sizeof(uint32_t));
    slab_chain_text(out, "{\"shape\": ");
    slab_json_dims(out, info->shape.dims, info->shape.rank);
    slab_chain_write(out, "}", sizeof "}");
    uint32_t description_size = (uint32_t)(out->length - start - HEADER_SIZE);
    pad_to(out, start + HEADER_SIZE + DESCRIPTION_SIZE);
    for (uint64_t page = 0; page < image.pages; page++)
        put_directory(out, info->type, image, page, description_size);
    pad_to(out, start + image.prefix);
}

const slab_encoder slab_tiff_encoder = {
    .name = "tiff",
    .open = open_tiff,
    .begin = begin_tiff,
    .write = slab_write_unchanged,
};
