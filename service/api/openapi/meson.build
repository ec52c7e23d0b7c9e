# The document becomes a C string. Meson configures again whenever it changes.
document = import('fs').read('openapi.json').replace('@VERSION@', meson.project_version())
literal = document.replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
configure_file(output: 'openapi_document.h', configuration: {'OPENAPI_DOCUMENT': f'"@literal@"'})

service_sources += files('route.c')
