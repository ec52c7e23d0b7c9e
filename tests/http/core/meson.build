tests = ['metadata', 'protocol', 'transfers']
