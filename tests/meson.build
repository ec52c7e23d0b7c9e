cmocka = dependency('cmocka')
subdir('support')

# unit/ tests the library; http/ runs the real program.
foreach area : ['unit/core', 'unit/hdf5', 'unit/storage', 'unit/value', 'unit/recordio',
                'unit/transform', 'unit/encode', 'http/core', 'http/inspect', 'http/recordio',
                'http/dashboards', 'http/h5grove', 'http/zarr', 'http/ops', 'http/faults']
  tests = [] # the folder's test_NAME.c
  shared = [] # its other sources
  subdir(area)
  served = area.startswith('http')
  foreach name : tests
    program = executable(area.underscorify() + '_' + name, f'@area@/test_@name@.c', shared,
                         dependencies: served ? http_support : test_support)
    test(name, program, suite: area.underscorify(), depends: served ? [slabd] : [], timeout: 300)
  endforeach
endforeach
