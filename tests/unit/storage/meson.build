tests = ['chunks', 'copy', 'damage', 'indexes', 'layouts', 'virtual']
shared = files('oracle.c', '../hdf5/specimen.c')
