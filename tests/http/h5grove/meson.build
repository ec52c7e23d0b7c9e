tests = ['h5grove', get_option('viewer') ? 'viewer' : 'no_viewer']
