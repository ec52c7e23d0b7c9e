channels: [conda-forge]
dependencies: [libmicrohttpd=1.0.1]
