tests = ['dashboards']
