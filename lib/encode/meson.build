lib_sources += files(
  'bin.c', 'decimal.c', 'digits.c', 'dtype.c', 'encoder.c', 'json.c', 'json_encoder.c',
  'json_type.c', 'json_value.c', 'npy.c', 'number.c', 'powers.c', 'text.c',
)
