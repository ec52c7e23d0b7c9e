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
