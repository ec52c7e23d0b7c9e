/* Making RecordIO files for tests. */
#ifndef SLAB_TESTS_RECORDIO_SAMPLES_H
#define SLAB_TESTS_RECORDIO_SAMPLES_H

#include "slab/recordio.h"
#include "support.h"

#define MAGIC "\x0a\x23\xd7\xce"
#define JPEG "\xff\xd8\xff\xe0 jpeg"
#define PNG "\x89PNG\r\n\x1a\n png"
/* The bytes and size of a string literal, as two arguments. */
#define BYTES(literal) literal, sizeof(literal) - 1

/* One part, framed by hand and so without splitting. Flag 0 makes a whole record. */
void add_part(slab_chain *file, uint32_t flag, const void *bytes, size_t size);
void add_text(slab_chain *file, const char *text);
/* With `count` 0, labels[0] goes in the header. */
void add_image(slab_chain *file, uint64_t id, uint32_t count, const float *labels,
               const char *image);
/* Both empty the chain. */
void save(slab_chain *file, const char *folder, const char *name);
void append(slab_chain *file, const char *folder, const char *name);
void save_text(const char *text, const char *folder, const char *name);

#endif
