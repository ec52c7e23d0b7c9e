/* The datasets of a RecordIO file: each takes one value, or one row of labels, from a record. */
#ifndef SLAB_RECORDIO_COLUMN_H
#define SLAB_RECORDIO_COLUMN_H

#include "recordio/table.h"

/* Those from SLAB_LABELS on exist only in a file of images. */
typedef enum {
    SLAB_RECORDS,
    SLAB_SIZES,
    SLAB_KEYS,
    SLAB_LABELS,
    SLAB_IDS,
    SLAB_IMAGES,
    SLAB_COLUMN_COUNT
} slab_column;

/* The root group, or the dataset whose `id` is its slab_column. */
typedef struct {
    slab_object object;
    slab_record_table *table; /* held */
} slab_record_object;

static inline slab_record_table *slab_node_table(const slab_node *node)
{
    return ((const slab_record_object *)node->object)->table;
}

/* How many labels each record has, or SLAB_UNLIMITED if they differ. */
slab_status slab_label_width(const slab_node *node, uint64_t *out, slab_error *err);

/* As in slab_format. */
slab_status slab_column_read(const slab_node *dataset, const slab_box *box,
                             const slab_read_options *options, slab_chain *into, slab_error *err);
slab_status slab_column_extent(const slab_node *dataset, const slab_box *box, slab_extent_form form,
                               const slab_read_options *options, slab_extent *out, slab_error *err);
slab_range slab_column_place(const slab_node *dataset, const slab_box *box);
slab_status slab_column_media_type(const slab_node *dataset, uint64_t row, const char **out,
                                   slab_error *err);

#endif
