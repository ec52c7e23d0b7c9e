lib_sources += files(
  'apply.c', 'convention.c', 'convert.c', 'interval.c', 'table.c', 'transform.c', 'where.c',
)
