service_sources += files('array.c', 'attributes.c', 'chunk.c', 'codec.c', 'metadata.c', 'netcdf.c',
                         'route.c')
