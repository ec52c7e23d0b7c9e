tests = ['commands', 'serving']
shared = files('../../unit/recordio/samples.c')
