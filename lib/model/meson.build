lib_sources += files('box.c', 'parameter.c', 'selection.c', 'type.c')
