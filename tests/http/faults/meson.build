# These run a slabd whose allocations and system calls pass through injector.c.
tests = []

wrapped = []
foreach name : ['malloc', 'calloc', 'realloc', 'pread64', 'preadv64v2', 'statx', 'openat64']
  wrapped += f'-Wl,--wrap=@name@'
endforeach
faulty = executable('faulty_slabd', 'injector.c', meson.project_source_root() / 'service/cli/main.c',
                    dependencies: service, link_args: wrapped)

scene = static_library('scene', 'scene.c', '../../support/server.c',
                       c_args: '-DSLABD="@0@"'.format(faulty.full_path()),
                       dependencies: http_dependencies)
foreach name : ['clients', 'confinement', 'injection', 'transfers']
  program = executable(f'http_faults_@name@', f'test_@name@.c',
                       link_with: scene, dependencies: http_dependencies)
  test(name, program, suite: 'http_faults', depends: faulty, timeout: 300)
endforeach
