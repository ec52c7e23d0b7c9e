tests = ['chunks', 'columns', 'copy', 'damage', 'indexes', 'layouts', 'virtual']
shared = files('oracle.c', '../hdf5/specimen.c')
