# Python tools for client checks, benchmarks, fixtures and linting. Not needed by `./run test`.
channels: [conda-forge]
dependencies:
  - python=3.13 # the latest for which all of the rest is current
  # Writers and oracles
  - h5py
  - hdf5plugin
  - netcdf4
  - numpy
  # Clients
  - pandas
  - pillow
  - matplotlib-base
  - tifffile
  - xarray
  - zarr
  - fsspec
  - aiohttp
  - httpx
  - dask-core
  - distributed
  - openapi-spec-validator
  - playwright-python
  # The peer in benchmarks
  - h5grove
  - fastapi
  - uvicorn
  - uvloop
  - httptools
  # Checks; pinned because new releases find new faults
  - pytest
  - mypy=1.20
  - ruff=0.16
