service_sources += files(
  'assign.c', 'commands.c', 'config_file.c', 'get.c', 'health.c', 'help.c', 'local.c',
  'machine.c', 'options.c', 'progress.c', 'serve.c', 'settings.c', 'values.c',
)
service_dependencies += dependency('gnutls')
