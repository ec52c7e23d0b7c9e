tests = ['metadata', 'protocol']
