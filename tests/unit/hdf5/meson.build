tests = ['attributes', 'btrees', 'damage', 'dimensions', 'groups', 'superblocks', 'verify']
shared = files('specimen.c')
