foreach name : get_option('fuzzers')
  executable(f'fuzz_@name@', f'fuzz_@name@.c',
    include_directories: private_headers,
    c_args: '-DFIXTURES="@0@"'.format(meson.project_source_root() / 'tests/fixtures'),
    dependencies: service,
    link_args: '-fsanitize=fuzzer',
  )
endforeach
