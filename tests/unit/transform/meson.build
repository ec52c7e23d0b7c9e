tests = ['missing', 'reduce', 'requests', 'where']
shared = files('synthetic.c')
