"""Reads each output format with the library that its users would use."""

import csv
import io
import json

import h5py
import httpx
import numpy as np
import pandas as pd
import pytest
import tifffile
from matplotlib import colormaps
from PIL import Image

RNG = np.random.default_rng(1)
NUMBERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
TEXTS = ["plain", "", " ", "a,b", 'say "x"', "two\r\nlines", "é€😀", "=1+1", "-x", "\tx", "@"]


def random_values(dtype, *shape):
    dtype = np.dtype(dtype)
    return np.frombuffer(RNG.bytes(dtype.itemsize * int(np.prod(shape))), dtype).reshape(shape)


ARRAYS = {name: random_values(name, 40, 3, 50) for name in NUMBERS} | {
    "bool": RNG.random((3, 4)) < 0.5,
    "complex": random_values("c8", 3, 4),
    "bytes": np.array([b"a", b"bcd"]),
    "scalar": np.array(-0.0),
    "empty": np.zeros((3, 0, 2)),
    "nested": random_values([("a", [("x", "i2", (2, 3)), ("y", "f4", (1,))]), ("b", "u1")], 5),
    "names": random_values([(name, "u1") for name in ["é€😀", "'\"\\", "a\nb"]], 5),
    "long": random_values([(f"{index:0>200}", "u1") for index in range(250)], 2),
}
TRADES = np.array(
    [((1, -2.5), True, b"=A"), ((2, np.nan), False, b"B,C"), ((3, -np.inf), True, b"D")],
    [("at", [("day", "i8"), ("price", "f8")]), ("+ok", "?"), ("symbol", "S4")],
)
FIELD = np.add.outer(np.sin(np.arange(90) / 9), np.cos(np.arange(120) / 15))
PHOTO = random_values("u1", 20, 30, 3)


@pytest.fixture(scope="module")
def get(serve, tmp_path_factory):
    root = tmp_path_factory.mktemp("formats")
    with h5py.File(root / "a.h5", "w") as file:
        file.update(ARRAYS | {"trades": TRADES, "field": FIELD, "photo": PHOTO, "texts": TEXTS})
        file["holes"] = np.array([[1, -99], [2, 3]], "i2")
        file["holes"].attrs["_FillValue"] = np.int16(-99)
        file.create_dataset("vectors", (2,), ("f4", (3,)))[...] = [[1, 2, 3], [4, 5, 6]]
    with httpx.Client(base_url=serve(root)) as client:

        def ask(name, **query):
            url = f"/datasets/a.h5/{name}"
            if query.get("format") == "tiff":
                url, query = "/h5grove/data", query | {"file": "a.h5", "path": name}
            return client.get(url, params=query).raise_for_status()

        yield ask


def assert_identical(got, want):
    assert (got.dtype, got.shape, got.tobytes()) == (want.dtype, want.shape, want.tobytes())


@pytest.mark.parametrize("name", ARRAYS)
def test_numpy_loads_npy(get, name):
    body = get(name, format="npy").content
    assert_identical(np.load(io.BytesIO(body), max_header_size=1 << 20), ARRAYS[name])


def test_array_types_add_axes(get):
    want = np.array([[1, 2, 3], [4, 5, 6]], "f4")
    assert_identical(np.load(io.BytesIO(get("vectors", format="npy").content)), want)
    reply = get("vectors", format="bin")
    assert_identical(np.frombuffer(reply.content, reply.headers["X-Dtype"]), want)


@pytest.mark.parametrize("name", [*NUMBERS, "scalar", "bool"])
def test_json_reads_back_exactly(get, name):
    want = ARRAYS[name]
    got = np.array(json.loads(get(name, format="json").content), object).astype(want.dtype)
    known = want == want
    assert np.array_equal(got == got, known)
    assert_identical(got[known], want[known])


@pytest.mark.parametrize("name", ["i8", "u8", "f4", "f8"])
def test_pandas_reads_numbers_exactly(get, name):
    body = get(name, format="csv", select=":,1").content
    frame = pd.read_csv(io.BytesIO(body), header=None, dtype=name, float_precision="round_trip")
    np.testing.assert_array_equal(frame.to_numpy(), ARRAYS[name][:, 1], strict=True)


def test_pandas_reads_a_table(get):
    got = pd.read_csv(io.BytesIO(get("trades", format="csv").content))
    want = {
        "at.day": [1, 2, 3],
        "at.price": [-2.5, np.nan, -np.inf],
        "'+ok": [True, False, True],
        "symbol": ["'=A", "B,C", "D"],
    }
    pd.testing.assert_frame_equal(got, pd.DataFrame(want))


def test_no_row_of_text_is_lost(get):
    reply = get("texts", format="csv", escape="none")
    assert list(csv.reader(io.StringIO(reply.text, newline=""))) == [[text] for text in TEXTS]
    frame = pd.read_csv(io.BytesIO(reply.content), header=None, na_filter=False)
    assert list(frame[0]) == TEXTS


def pixels(reply):
    return np.asarray(Image.open(io.BytesIO(reply.content)).convert("RGBA"))


@pytest.mark.parametrize("colormap", ["viridis", "gray", "magma", "coolwarm"])
def test_pictures_match_matplotlib(get, colormap):
    reply = get("field", format="png", colormap=colormap, flip="y")
    want = colormaps[colormap]((FIELD[::-1] - FIELD.min()) / np.ptp(FIELD))
    assert np.array_equal(pixels(reply), np.round(255 * want))
    assert [float(end) for end in reply.headers["X-Range"].split(":")] == [FIELD.min(), FIELD.max()]


def test_missing_values_are_transparent(get):
    got = pixels(get("holes", format="png", colormap="gray"))
    assert got[..., 3].tolist() == [[255, 0], [255, 255]]
    assert got[1, :, 0].tolist() == [128, 255]


def test_colours_pass_through(get):
    assert np.array_equal(pixels(get("photo", format="png"))[..., :3], PHOTO)


@pytest.mark.parametrize("name", [*NUMBERS, "complex", "field"])
def test_tifffile_reads_tiff(get, name):
    got = tifffile.imread(io.BytesIO(get(name, format="tiff").content))
    assert_identical(got, ARRAYS.get(name, FIELD))
