lib_sources += files('compressors.c', 'fletcher32.c', 'nbit.c', 'pipeline.c',
                     'scale_offset.c', 'shuffle.c', 'szip.c', 'transpose.c')
lib_dependencies += [
  dependency('blosc'), dependency('libdeflate'), dependency('liblz4'), dependency('liblzf'),
  dependency('libzstd'), cc.find_library('aec'), cc.find_library('bz2'),
]
