# Each folder adds to these.
service_sources = []
service_dependencies = [slab, jansson, zlib]
foreach folder : ['api', 'api/inspect', 'api/h5grove', 'api/zarr', 'viewer', 'http', 'ops', 'cli',
                  'cli/hdf5', 'cli/recordio']
  subdir(folder)
endforeach

slabd = executable('slabd', service_sources,
  include_directories: include_directories('.'),
  dependencies: service_dependencies,
  install: true,
)
