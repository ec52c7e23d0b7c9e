/* The viewer's files, which the build bundles from page/ and compiles into the program. */
#ifndef SLABD_VIEWER_VIEWER_H
#define SLABD_VIEWER_VIEWER_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name; /* holds a hash of the content, so it may be cached for ever */
    const char *media_type;
    const uint8_t *gzip;
    size_t gzip_size, size;
} viewer_asset;

typedef struct {
    const char *script, *style, *icon; /* the assets that the page names; NULL without a viewer */
    const viewer_asset *assets;
    size_t count;
} viewer_bundle;

extern const viewer_bundle viewer_files;

#endif
