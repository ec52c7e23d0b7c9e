lib_sources += files('cache.c')
