service_sources += files('entity.c', 'meta.c', 'paths.c', 'route.c', 'type.c', 'values.c')
