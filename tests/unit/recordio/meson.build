tests = ['datasets', 'encoder', 'framing', 'index']
shared = files('samples.c', 'served.c')
