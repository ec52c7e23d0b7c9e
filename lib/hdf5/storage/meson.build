lib_sources += files(
  'chunk.c', 'chunked.c', 'copy.c', 'dataset.c', 'external.c', 'fill.c', 'layout.c', 'locate.c',
  'read.c', 'sieve.c', 'stripes.c',
  'index/array.c', 'index/btree1.c', 'index/btree2.c', 'index/computed.c', 'index/entry.c',
  'index/extensible_array.c', 'index/fixed_array.c', 'index/index.c',
  'virtual/mapping.c', 'virtual/patches.c', 'virtual/project.c', 'virtual/shape.c',
  'virtual/source.c', 'virtual/virtual.c',
)
