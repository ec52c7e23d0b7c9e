#include "recordio/image.h"

#include "base/checked.h"

static_assert(sizeof(slab_image_header) == 24, "the structure has the layout of the file");

typedef struct {
    const char *pattern; /* a question mark matches any byte */
    size_t size;
    const char *media_type;
} signature;

#define PATTERN(text) text, sizeof(text) - 1

/* Raster formats only: a browser would run the scripts of an SVG image. */
static const signature signatures[] = {
    {PATTERN("\xff\xd8\xff"), "image/jpeg"}, {PATTERN("\x89PNG\r\n\x1a\n"), "image/png"},
    {PATTERN("GIF87a"), "image/gif"},        {PATTERN("GIF89a"), "image/gif"},
    {PATTERN("RIFF????WEBP"), "image/webp"}, {PATTERN("BM????\0\0\0\0"), "image/bmp"},
    {PATTERN("II*\0"), "image/tiff"},        {PATTERN("MM\0*"), "image/tiff"},
    {PATTERN("????ftypavif"), "image/avif"}, {PATTERN("\0\0\0\x0cjP  \r\n\x87\n"), "image/jp2"},
};

static bool matches(const signature *known, const char *bytes, size_t size)
{
    if (size < known->size)
        return false;
    for (size_t i = 0; i < known->size; i++)
        if (known->pattern[i] != '?' && known->pattern[i] != bytes[i])
            return false;
    return true;
}

const char *slab_image_media_type(const void *bytes, size_t size)
{
    for (size_t i = 0; i < SLAB_COUNT_OF(signatures); i++)
        if (matches(&signatures[i], bytes, size))
            return signatures[i].media_type;
    return NULL;
}

slab_status slab_image_record_read(slab_window *window, const slab_frame *frame,
                                   slab_image_record *out, slab_error *err)
{
    *out = (slab_image_record){};
    slab_image_header header;
    if (frame->size < sizeof header)
        return SLAB_OK;
    SLAB_TRY(slab_frame_copy(window, frame, 0, &header, sizeof header, err));
    uint64_t image_at = sizeof header + (uint64_t)header.label_count * sizeof(float);
    if (image_at > frame->size)
        return SLAB_OK;

    uint8_t start[SLAB_IMAGE_SIGNATURE_SIZE];
    size_t start_size = slab_min(sizeof start, frame->size - image_at);
    SLAB_TRY(slab_frame_copy(window, frame, image_at, start, start_size, err));
    out->id = header.id;
    out->labels_at = header.label_count ? sizeof header : offsetof(slab_image_header, label);
    out->label_count = slab_max(header.label_count, 1);
    out->media_type = slab_image_media_type(start, start_size);
    out->image_at = image_at;
    out->image_size = out->media_type ? frame->size - image_at : 0;
    return SLAB_OK;
}
