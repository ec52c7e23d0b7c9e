lib_sources += files('catalog.c', 'confine.c', 'file.c', 'folder.c', 'listing.c', 'lookup.c',
                     'node.c', 'session.c')
