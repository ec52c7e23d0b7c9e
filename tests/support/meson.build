test_support = declare_dependency(
  link_with: static_library('support', 'support.c', 'query.c', dependencies: [slab, cmocka]),
  include_directories: [include_directories('.'), private_headers],
  compile_args: '-DFIXTURES="@0@"'.format(meson.project_source_root() / 'tests/fixtures'),
  dependencies: [slab, cmocka],
)

http_dependencies = [test_support, jansson, dependency('libcurl')]
slabd_path = '-DSLABD="@0@"'.format(meson.project_build_root() / 'service/slabd')
http_support = declare_dependency(
  link_with: static_library('server', 'server.c', c_args: slabd_path,
                            dependencies: http_dependencies),
  compile_args: slabd_path,
  dependencies: http_dependencies,
)
