lib_sources += files(
  'apply.c', 'convention.c', 'convert.c', 'interval.c', 'table.c', 'transform.c', 'where.c',
  'binning.c', 'fold.c', 'grid.c', 'histogram.c', 'reduce.c', 'result.c', 'scan.c', 'stats.c',
  'wave.c', 'window.c',
)
