tests = ['rush']
linked = [service]
