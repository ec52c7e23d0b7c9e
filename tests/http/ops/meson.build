# These also call the service's own code, so they are declared here.
tests = []

fixture = static_library('ops_fixture', 'fixture.c', dependencies: http_support)
foreach name : ['access', 'machine', 'observing', 'options', 'signals', 'tls', 'tokens']
  program = executable(f'http_ops_@name@', f'test_@name@.c',
                       link_with: fixture, dependencies: [http_support, service])
  test(name, program, suite: 'http_ops', depends: slabd, timeout: 300)
endforeach
