#ifndef SLAB_ENCODE_COLORMAPS_H
#define SLAB_ENCODE_COLORMAPS_H

#include <stddef.h>
#include <stdint.h>

enum { SLAB_LEVELS = 256 };

/* The default comes first, and NULL last. */
extern const char *const slab_colormap_names[];
/* 0xRRGGBB, from the lowest level to the highest, in the order of the names. */
extern const uint32_t slab_colormaps[][SLAB_LEVELS];

#endif
