lib_sources += files('arena.c', 'block.c', 'chain.c', 'effort.c', 'error.c', 'hash.c', 'pool.c',
                     'ref.c', 'source.c', 'swap.c')
lib_dependencies += dependency('libxxhash').partial_dependency(compile_args: true, includes: true)
