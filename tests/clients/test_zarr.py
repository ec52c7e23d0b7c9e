"""/zarr through zarr-python, xarray, zarrita and Dask, against libraries that read the files."""

import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import h5py
import hdf5plugin  # noqa: F401 (registers filters)
import numpy as np
import pytest
import xarray as xr
import zarr
from distributed import Client, LocalCluster

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "fixtures/zarr"
# More netCDF files to compare, if there are any.
CORPUS = Path(os.environ.get("SLABD_CORPUS", HERE.parents[2] / "shared/corpus"))
PACKING = ("scale_factor", "add_offset")

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def store(serve):
    return serve(FIXTURES) + "/zarr"


@pytest.fixture(scope="module")
def corpus_store(serve):
    return serve(CORPUS) + "/zarr"


def stored_values(path):
    with h5py.File(FIXTURES / "arrays.h5") as file:
        dataset = file[path]
        return dataset.asstr()[()] if dataset.dtype == object else dataset[()]


def members(group):
    with h5py.File(FIXTURES / "arrays.h5") as file:
        return [f"{group}/{name}" for name in file[group]]


SPECIAL = {"types/table", "types/null", "types/back\\slash", "types/padded"}
ARRAYS = sorted({*members("codecs"), *members("types")} - SPECIAL)
ARRAYS += ["sparse", "unwritten", "square", "empty", "c/0", "c/alias"]


@pytest.mark.parametrize("path", ARRAYS)
def test_zarr_python_reads_what_h5py_reads(store, path):
    expected = stored_values(path)
    consolidated = zarr.open_group(f"{store}/arrays.h5", mode="r")[path]
    alone = zarr.open_array(f"{store}/arrays.h5/{path}", mode="r")
    for array in (consolidated, alone):
        np.testing.assert_array_equal(array[...], expected)
        assert expected.dtype == object or array.dtype.name == expected.dtype.name


def test_the_store_lists_what_zarr_can_hold(store):
    group = zarr.open_group(f"{store}/arrays.h5", mode="r")
    found = {path for path, _ in group.members(max_depth=None)}
    assert found == {*ARRAYS, "types/padded", "types", "codecs", "c"}
    assert list(group["types/padded"][:]) == ["ab", "20 °C"]


def test_xarray_opens_plain_hdf5(store):
    dataset = xr.open_zarr(f"{store}/arrays.h5")
    assert dataset["square"].dims == ("dim_3", "dim_3_2")
    np.testing.assert_array_equal(dataset["square"], stored_values("square"))


@pytest.mark.parametrize("group", ["", "shared", "own"])
def test_open_zarr_equals_open_dataset(store, group):
    with xr.open_dataset(FIXTURES / "climate.nc", group=group or None) as expected:
        found = xr.open_zarr(f"{store}/climate.nc/{group}")
        xr.testing.assert_identical(found.load(), expected.load())


def test_open_groups_finds_every_group(store):
    with xr.open_groups(FIXTURES / "climate.nc")["/own"] as expected:
        found = xr.open_groups(f"{store}/climate.nc", engine="zarr")
        assert set(found) == {"/", "/own", "/shared"}
        xr.testing.assert_identical(found["/own"].load(), expected.load())


def zarr_can_hold(variable):
    """Anything but compounds and sequences."""
    values = np.asarray(variable)
    if values.dtype == object:
        return not any(isinstance(value, np.ndarray) for value in values.flat)
    return values.dtype.kind != "V" and values.ndim == len(variable.dims)


def unpacks_to_float32(variable):
    return any(isinstance(variable.encoding.get(name), np.float32) for name in PACKING)


@pytest.mark.parametrize("decode", [True, False])
@pytest.mark.parametrize("path", sorted(CORPUS.glob("**/*.nc*")), ids=lambda path: path.name)
def test_corpus_open_zarr_equals_open_dataset(corpus_store, path, decode):
    try:
        names = xr.open_groups(path, decode_times=False)
        groups = {name: xr.load_dataset(path, group=name, decode_cf=decode) for name in names}
    except Exception as error:
        pytest.skip(f"xarray cannot open the file: {error}")
    for name, group in groups.items():
        url = f"{corpus_store}/{path.relative_to(CORPUS)}{name}"
        found = xr.open_zarr(url, decode_cf=decode, chunks=None).load()
        expected = {key: value for key, value in group.variables.items() if zarr_can_hold(value)}
        assert set(found.variables) == set(expected)
        assert set(found.coords) == set(group.coords) & set(expected)
        for key, variable in expected.items():
            if unpacks_to_float32(variable):
                xr.testing.assert_allclose(found.variables[key], variable, rtol=1e-6)
            else:
                xr.testing.assert_equal(found.variables[key], variable)


def test_zarrita_reads_what_h5py_reads(store, tmp_path):
    for name in ("package.json", "package-lock.json", "read.js"):
        shutil.copy(HERE / "zarrita" / name, tmp_path)
    subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit"], cwd=tmp_path, check=True)
    paths = [*members("codecs"), "types/uint64", "types/bool", "types/text", "types/growing", "c/0"]
    command = ["node", "read.js", f"{store}/arrays.h5", *paths]
    found = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert found == {path: stored_values(path).ravel().tolist() for path in paths}


NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    log_format upstreams '$status $upstream_addr';
    access_log access.log upstreams;
    upstream slabd {{ server {0}; server {1}; keepalive 16; }}
    server {{
        listen 127.0.0.1:{port};
        location / {{
            proxy_pass http://slabd;
            proxy_http_version 1.1;
            proxy_set_header Connection "";
            proxy_set_header Host $host;
            proxy_next_upstream error timeout http_503;
        }}
    }}
}}
"""


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("gave up waiting")


def answers(url):
    try:
        return urllib.request.urlopen(url).status == 200
    except OSError:
        return False


@pytest.fixture
def replicas(tmp_path):
    """Two servers of tmp_path, as (process, address)."""
    command = [os.environ["SLABD"], "serve", tmp_path, "--listen", "127.0.0.1:0"]
    servers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    yield [(s, s.stdout.readline().strip().removeprefix("http://").rstrip("/")) for s in servers]
    for server in servers:
        server.terminate()
        server.communicate(timeout=60)


@pytest.fixture
def proxy(tmp_path, replicas):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config = NGINX.format(*(address for _, address in replicas), port=port)
    (tmp_path / "nginx.conf").write_text(config)
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([program, "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"]) as nginx:
        try:
            wait_until(lambda: answers(f"http://127.0.0.1:{port}/healthz"))
            yield f"http://127.0.0.1:{port}"
        finally:
            nginx.terminate()


def test_dask_outlives_a_replica(tmp_path, replicas, proxy):
    values = np.random.default_rng(1).integers(1, 1000, (600, 2000))
    with h5py.File(tmp_path / "counts.h5", "w") as file:
        file.create_dataset("counts", data=values, chunks=(1, 2000), compression="gzip")
    (stopped, stopped_address), (_, other_address) = replicas

    def log():
        return (tmp_path / "access.log").read_text().splitlines()

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with LocalCluster(dashboard_address=None, **options) as cluster, Client(cluster) as client:
        total = client.compute(xr.open_zarr(f"{proxy}/zarr/counts.h5")["counts"].data.sum())
        wait_until(lambda: len(log()) >= len(values) // 2)
        stopped.terminate()
        assert stopped.wait(timeout=60) == 0
        assert total.result(timeout=120) == values.sum()
    assert log().count(f"200 {stopped_address}") > len(values) // 10
    assert log()[-1].endswith(other_address)
    assert any(line.startswith(f"200 {stopped_address}, ") for line in log()), "none was retried"
