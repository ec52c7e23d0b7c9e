tests = ['cache', 'catalog', 'chain', 'pool', 'selection', 'stream']
