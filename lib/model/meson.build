lib_sources += files('box.c', 'grain.c', 'parameter.c', 'selection.c', 'type.c')
