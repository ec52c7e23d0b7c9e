/* The fill value messages, old and new (specification IV.A.2.e and IV.A.2.f). */
#ifndef SLAB_HDF5_STORAGE_FILL_H
#define SLAB_HDF5_STORAGE_FILL_H

#include "hdf5/storage/dataset.h"

/* Sets `blank` and `object.fill` in a dataset whose datatype and layout are known. */
slab_status h5_fill_load(slab_session *session, slab_file *file, const h5_header *header,
                         h5_dataset *dataset, slab_error *err);

#endif
