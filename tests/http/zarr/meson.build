tests = ['zarr']

# This one also links the service, to see its table of routes.
test('openapi', executable('openapi', 'test_openapi.c', dependencies: [http_support, service]),
     suite: 'http_zarr', depends: slabd, timeout: 300)
