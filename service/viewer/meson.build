service_sources += files('absent.c', 'routes.c')
