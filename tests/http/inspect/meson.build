tests = ['commands', 'route']
