"""Compares decoding, reductions and filters with netCDF4, NumPy and pandas."""

import io
import struct
from pathlib import Path

import h5py
import httpx
import netCDF4
import numpy as np
import pandas as pd
import pytest

PROJECT = Path(__file__).resolve().parents[2]
ROOTS = [
    PROJECT / "tests/fixtures/transform",
    PROJECT / "config/sample",
    PROJECT.parent / "shared/corpus",
]
NETCDF_FILES = [
    pytest.param(root, path, id=path.name)
    for root in ROOTS
    for path in sorted(root.rglob("*.nc*"))
    if h5py.is_hdf5(path)
]
MOST_ELEMENTS = 5_000_000
TYPES = ["i1", "u1", ">i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", ">f8"]
LAYOUTS = [{}, {"chunks": (7, 50, 33), "compression": "gzip"}, {"chunks": (40, 90, 100)}]
CLIENT = httpx.Client(trust_env=False, timeout=60)


def ask(url, **parameters):
    reply = CLIENT.get(url, params=parameters)
    assert reply.status_code == 200, f"{reply.url}: {reply.text}"
    return reply


def ask_array(url, **parameters):
    return np.load(io.BytesIO(ask(url, format="npy", **parameters).content))


def check_statistics(url, values, **parameters):
    """`values` are float64, with NaN for the missing."""
    finite = values[np.isfinite(values)]
    stats = ask(url, reduce="stats", **parameters).json()
    assert (stats["count"], stats["missing"]) == (finite.size, values.size - finite.size), url
    if finite.size:
        assert (float(stats["min"]), float(stats["max"])) == (finite.min(), finite.max()), url
        wide, slack = finite.astype(np.longdouble), 1e-14 * abs(finite).max()
        assert stats["mean"] == pytest.approx(float(wide.mean()), rel=1e-12, abs=slack), url
        assert stats["std"] == pytest.approx(float(wide.std()), rel=1e-11, abs=slack), url
    for bins, span in ((64, None), (10, (0, 1)), (999, (-3.3, 70.1))):
        try:
            counts, edges = np.histogram(finite, bins, span)
        except ValueError:  # float64 cannot tell the edges apart
            continue
        extra = {"range": "{}:{}".format(*span)} if span else {}
        histogram = ask(url, reduce="histogram", bins=bins, **extra, **parameters).json()
        assert histogram == {"edges": edges.tolist(), "counts": counts.tolist()}, url


def check_bins(url, values, to, **parameters):
    def fold(ufunc, array):
        for axis, most in enumerate(to):
            length = array.shape[axis]
            bins = min(most, length)
            array = ufunc.reduceat(array, np.arange(bins) * length // bins, axis)
        return array

    parameters["to"] = ",".join(map(str, to))
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        mean = fold(np.add, np.where(present, values, 0)) / fold(np.add, present.astype(int))
    slack = 1e-13 * abs(values[np.isfinite(values)]).max(initial=0)
    np.testing.assert_allclose(ask_array(url, reduce="mean", **parameters), mean, 1e-12, slack)
    extremes = np.stack([fold(np.fmin, values), fold(np.fmax, values)], axis=-1)
    np.testing.assert_array_equal(ask_array(url, reduce="minmax", **parameters), extremes)


def numeric_variables(group):
    for variable in group.variables.values():
        plain = isinstance(variable.datatype, np.dtype) and variable.dtype.kind in "iuf"
        if plain and 0 < variable.size <= MOST_ELEMENTS:
            yield variable
    for child in group.groups.values():
        yield from numeric_variables(child)


def decode(variable):
    """netCDF4's mask, over values that are scaled in float64."""
    missing = np.ma.getmaskarray(variable[...])
    variable.set_auto_maskandscale(False)
    stored = np.asarray(variable[...])
    if stored.itemsize == 1 and not hasattr(variable, "_FillValue"):
        missing = missing & (stored != netCDF4.default_fillvals[stored.dtype.str[1:]])
    if str(getattr(variable, "_Unsigned", "")).lower() == "true":
        stored = stored.view(stored.dtype.str.replace("i", "u"))
    scale, offset = getattr(variable, "scale_factor", 1), getattr(variable, "add_offset", 0)
    return np.where(missing, np.nan, stored.astype("f8") * float(scale) + float(offset))


@pytest.fixture(scope="module")
def urls(serve):
    return {root: serve(root) for root in ROOTS if root.exists()}


@pytest.mark.parametrize(("root", "path"), NETCDF_FILES)
@pytest.mark.filterwarnings("ignore:WARNING")
def test_netcdf_variables_decode_as_in_netcdf4(urls, root, path):
    with netCDF4.Dataset(path) as file:
        for variable in numeric_variables(file):
            group = f"{urls[root]}/datasets/{path.relative_to(root)}{variable.group().path}".rstrip(
                "/"
            )
            url = f"{group}/_nc4_non_coord_{variable.name}"
            if CLIENT.get(url).status_code == 404:
                url = f"{group}/{variable.name}"
            # netCDF4 pads a variable to the length of its unlimited dimensions.
            stored = tuple(slice(length) for length in ask(url).json()["shape"])
            values = np.asarray(decode(variable)[stored])
            np.testing.assert_array_equal(ask_array(url, decode="cf"), values, url)
            check_statistics(url, values, decode="cf")
            if values.ndim and values.size:
                check_bins(url, values, [3, 5, 2][: values.ndim], decode="cf")


@pytest.fixture(scope="module")
def scratch(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dashboards")
    return folder, f"{serve(folder)}/datasets"


@pytest.mark.parametrize("dtype", TYPES)
def test_reductions_match_numpy(scratch, dtype):
    folder, base = scratch
    data = (np.random.default_rng(1).gamma(2, 8, (40, 130, 100)).round(1) % 120).astype(dtype)
    if data.dtype.kind == "f":
        data[3:9, 20:70] = np.nan
    name = f"{data.dtype.name}.h5"
    with h5py.File(folder / name, "w") as file:
        for index, layout in enumerate(LAYOUTS):
            file.create_dataset(str(index), data=data, **layout)
    values = data.astype("f8")
    for index in range(len(LAYOUTS)):
        url = f"{base}/{name}/{index}"
        check_statistics(url, values)
        check_statistics(url, values[[30, 4, 4, 11]], rows="30,4,4,11")
        check_bins(url, values, [9, 17, 6])
        check_bins(url, values[[30, 4, 4, 11]], [3, 1], rows="30,4,4,11")
        check_bins(url, values[1::2, 25, 3:], [1, 500], select="1::2,25,3:")


def test_filtered_tables_match_pandas(scratch):
    folder, base = scratch
    random = np.random.default_rng(2)
    table = np.zeros(100_000, [("t", "i8"), ("note", h5py.string_dtype()), ("price", "f8")])
    table["t"] = 2**60 + np.arange(len(table))
    table["note"] = random.choice(["AAA", "B", "long, with a comma"], len(table))
    table["price"] = random.normal(100, 10, len(table))
    with h5py.File(folder / "table.h5", "w") as file:
        file.create_dataset("trades", data=table, chunks=(3000,), compression="gzip")
    url, where = f"{base}/table.h5/trades", ["price>100", "note!=B"]
    wanted = table[(table["price"] > 100) & (table["note"] != "B")]
    text = ask(url, where=where, fields="note,t", format="csv").text
    assert pd.read_csv(io.StringIO(text)).to_numpy().tolist() == [
        [n, t] for t, n, _ in wanted.tolist()
    ]
    check_statistics(url, wanted["price"], where=where, fields="price")


def test_recordio_sizes_reduce(scratch):
    folder, base = scratch
    sizes = np.random.default_rng(3).integers(1, 50, 1000) * 4
    records = (struct.pack("<II", 0xCED7230A, size) + bytes(int(size)) for size in sizes)
    (folder / "sizes.rec").write_bytes(b"".join(records))
    check_statistics(f"{base}/sizes.rec/sizes", sizes.astype("f8"))
    check_bins(f"{base}/sizes.rec/sizes", sizes.astype("f8"), [7])
