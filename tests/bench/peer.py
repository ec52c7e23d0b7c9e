"""h5grove as its own example sets it up, for uvicorn to load."""

import os

import hdf5plugin  # noqa: F401 (registers the filters)
from fastapi import FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from h5grove.fastapi_utils import router, settings

settings.base_dir = os.environ["BENCH_ROOT"]
app = FastAPI()
app.include_router(router)
if os.environ["BENCH_TRANSPORT"] == "gzip":
    app.add_middleware(GZipMiddleware, compresslevel=1)
