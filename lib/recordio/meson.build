lib_sources += files('audit.c', 'column.c', 'encoder.c', 'format.c', 'frame.c', 'image.c',
                     'index.c', 'keys.c', 'last_line.c', 'reader.c', 'scan.c', 'table.c',
                     'window.c', 'writer.c')
