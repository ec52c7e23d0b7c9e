lib_sources += files(
  'bin.c', 'colormaps.c', 'csv.c', 'decimal.c', 'dtype.c', 'encoder.c', 'floats.c', 'integers.c', 'json.c',
  'json_encoder.c', 'json_type.c', 'json_value.c', 'levels.c', 'npy.c', 'number.c', 'plan.c', 'png.c',
  'powers.c', 'text.c', 'thin.c', 'tiff.c',
)
lib_dependencies += [dependency('spng'), zlib]
