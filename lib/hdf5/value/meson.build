lib_sources += files('datatype.c', 'global_heap.c', 'number.c', 'plan.c', 'recast.c',
                     'reference.c', 'region.c', 'variable.c')
