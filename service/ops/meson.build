service_sources += files('access_log.c', 'metrics.c', 'routes.c', 'text_file.c', 'tokens.c')
