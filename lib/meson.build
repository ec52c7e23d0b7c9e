jansson = dependency('jansson')
zlib = dependency('zlib')

# Each folder adds to these.
lib_sources = []
lib_dependencies = [dependency('threads'), cc.find_library('m', required: false)]
foreach folder : ['base', 'cache', 'model', 'catalog', 'hdf5', 'hdf5/storage', 'hdf5/value',
                  'hdf5/filter', 'recordio', 'transform', 'encode', 'query']
  subdir(folder)
endforeach

public_headers = include_directories('include')
private_headers = include_directories('.')

libslab = static_library('slab', lib_sources,
  include_directories: [public_headers, private_headers],
  dependencies: lib_dependencies,
  install: true,
)
slab = declare_dependency(
  link_with: libslab,
  include_directories: public_headers,
  dependencies: lib_dependencies,
)

install_subdir('include/slab', install_dir: get_option('includedir'))
import('pkgconfig').generate(libslab,
  description: 'Reads slices of HDF5, netCDF-4 and RecordIO files',
)
