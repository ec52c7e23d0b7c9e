tests = ['numbers', 'json', 'csv', 'binary', 'png']
shared = files('harness.c')
