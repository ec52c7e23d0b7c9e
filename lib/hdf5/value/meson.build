lib_sources += files('bytes.c')
