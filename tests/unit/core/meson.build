tests = ['cache', 'catalog', 'chain', 'pool', 'selection', 'source', 'stream']
