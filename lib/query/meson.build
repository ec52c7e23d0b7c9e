lib_sources += files('batches.c', 'pad.c', 'stream.c')
