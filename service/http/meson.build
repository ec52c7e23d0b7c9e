service_sources += files(
  'access.c', 'attempt.c', 'conditional.c', 'exchange.c', 'guard.c', 'gzip.c', 'holders.c',
  'listener.c', 'loop.c', 'pieces.c', 'response.c', 'rush.c', 'server.c', 'spin.c', 'tls.c', 'vigil.c',
)
service_dependencies += [dependency('libdeflate'), dependency('libmicrohttpd', version: '>=0.9.75'), dependency('gnutls')]
