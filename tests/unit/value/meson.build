tests = ['datatype', 'filters', 'kernels', 'recast', 'region', 'values']
shared = files('fixtures.c')
