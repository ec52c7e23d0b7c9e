/* Small files that people write by hand. */
#ifndef SLABD_OPS_TEXT_FILE_H
#define SLABD_OPS_TEXT_FILE_H

#include "slab/error.h"

/* UTF-8 text of up to 1 MiB, without its byte order mark. The caller frees it. */
slab_status ops_read_text(const char *path, char **out, slab_error *err);

#endif
