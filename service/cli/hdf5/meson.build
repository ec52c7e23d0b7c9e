service_sources += files('inspect.c', 'table.c', 'verify.c')
