service_sources += files('folder.c', 'index.c', 'list.c', 'output.c', 'pack.c', 'samples.c')
