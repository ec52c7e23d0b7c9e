/* The single chunk and implicit indexes, which store nothing: the chunks lie one after another from
 * the address in the layout message. Only a single chunk can be filtered. */
#include "hdf5/storage/index/kinds.h"

void h5_computed_chunk(const h5_dataset *dataset, uint64_t number, h5_chunk *out)
{
    const h5_layout *layout = &dataset->layout;
    bool filtered = layout->size != H5_UNDEFINED;
    uint64_t offset = slab_saturated_product(number, dataset->chunk_bytes);
    out->address = slab_saturated_sum(layout->address, offset);
    out->size = filtered ? layout->size : dataset->chunk_bytes;
    out->skipped = layout->skipped;
}
