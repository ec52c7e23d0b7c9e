project('slabd', 'c',
  version: '0.1.0',
  meson_version: '>=1.0',
  # c2x is C23, by the only name that meson 1.0 knows.
  default_options: ['c_std=c2x', 'buildtype=debugoptimized', 'optimization=3', 'warning_level=2'],
)

cc = meson.get_compiler('c')
# Clang serves the sanitizers, the fuzzers and the linter.
if not cc.version().version_compare(cc.get_id() == 'clang' ? '>=22' : '>=16')
  error('slabd needs GCC 16 or later, not @0@ @1@. Name it in CC, as in CC=gcc-16.'.format(cc.get_id(), cc.version()))
endif
add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-DSLAB_VERSION="@0@"'.format(meson.project_version()),
  # A fused multiply-add would make results differ between processors.
  '-ffp-contract=off',
  # Lets gcc vectorise loops over floats that hold a condition. No result changes.
  '-fno-trapping-math',
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
                             '-Wformat-security', '-fstack-protector-strong',
                             '-fno-semantic-interposition'),
  language: 'c',
)

subdir('lib')
subdir('service')

cmocka = dependency('cmocka', required: get_option('tests'))
libcurl = dependency('libcurl', required: get_option('tests'))
if cmocka.found() and libcurl.found()
  subdir('tests')
endif
subdir('tests/fuzz')
