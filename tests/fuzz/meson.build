foreach name : get_option('fuzzers')
  executable(f'fuzz_@name@', f'fuzz_@name@.c',
    include_directories: private_headers,
    dependencies: service,
    link_args: '-fsanitize=fuzzer',
  )
endforeach
