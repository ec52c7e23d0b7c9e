service_sources += files('inspect.c')
