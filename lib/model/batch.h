/* What flows from a format, through the transforms, to an encoder. */
#ifndef SLAB_MODEL_BATCH_H
#define SLAB_MODEL_BATCH_H

#include "slab/chain.h"

typedef struct {
    slab_chain bytes; /* in bin form; possibly shared with the cache, so never changed in place */
    uint64_t count;   /* elements */
} slab_batch;

#endif
