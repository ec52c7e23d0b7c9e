# Each folder adds to these.
service_sources = []
service_dependencies = [slab, jansson, zlib]
foreach folder : ['api', 'api/inspect', 'api/h5grove', 'api/zarr', 'api/openapi', 'viewer', 'http',
                  'ops', 'cli', 'cli/hdf5', 'cli/recordio']
  subdir(folder)
endforeach

# All but main, so that tests and fuzzers can link it too.
service = declare_dependency(
  link_with: static_library('service', service_sources, dependencies: service_dependencies),
  include_directories: include_directories('.'),
  dependencies: service_dependencies,
)
slabd = executable('slabd', 'cli/main.c', dependencies: service, install: true)

# The program writes its own man page from its table of options.
if meson.can_run_host_binaries()
  custom_target(
    output: 'slabd.1',
    command: [slabd, 'help', '--man'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif
