service_sources += files('children.c', 'datasets.c', 'metadata.c', 'reply.c', 'request.c', 'routes.c')
