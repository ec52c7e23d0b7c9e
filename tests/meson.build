cmocka = dependency('cmocka')
subdir('support')

# unit/ calls functions; http/ runs the real program.
foreach area : ['unit/core', 'unit/hdf5', 'unit/storage', 'unit/value', 'unit/recordio',
                'unit/transform', 'unit/encode', 'unit/service', 'http/core', 'http/inspect',
                'http/recordio', 'http/dashboards', 'http/h5grove', 'http/zarr', 'http/ops',
                'http/faults']
  tests = [] # the folder's test_NAME.c
  shared = [] # its other sources
  linked = [] # its other dependencies
  subdir(area)
  served = area.startswith('http')
  foreach name : tests
    program = executable(area.underscorify() + '_' + name, f'@area@/test_@name@.c', shared,
                         dependencies: [served ? http_support : test_support, linked])
    test(name, program, suite: area.underscorify(), depends: served ? [slabd] : [], timeout: 300)
  endforeach
endforeach
