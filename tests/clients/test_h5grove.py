"""Puts the same requests to slabd and to h5grove, and compares the answers.

Whatever h5grove cannot answer is skipped. docs/h5grove.md lists the differences allowed here.
The files of the folder $CORPUS are compared too.
"""

import io
import math
import os
import socket
import threading
from pathlib import Path

import h5grove
import h5py
import httpx
import numpy as np
import pytest
import tifffile
import uvicorn
from fastapi import FastAPI
from h5grove.fastapi_utils import router, settings

PROJECT = Path(__file__).resolve().parents[2]
ROOTS = [
    PROJECT / "tests/fixtures/h5grove",
    PROJECT / "config/sample",
    Path(os.environ.get("CORPUS", PROJECT.parent / "shared/corpus")),
]
FILES = [
    pytest.param(root, str(path.relative_to(root)), id=str(path.relative_to(root.parent)))
    for root in ROOTS
    for path in sorted(root.rglob("*"))
    if path.is_file() and h5py.is_hdf5(path)
]
META = "meta/" if h5grove.version.startswith("3.") else "meta"
MOST_PATHS = 40
MOST_ALONG_AXIS = 12
INTEGER, FLOAT, BITFIELD, OPAQUE, COMPOUND, SEQUENCE = 0, 1, 4, 5, 6, 9


class Pair:
    """Both servers, asked about one file."""

    def __init__(self, ours, theirs, file):
        self.ours, self.theirs, self.file = ours, theirs, file

    def ask(self, endpoint, **parameters):
        parameters = {"file": self.file} | {k: v for k, v in parameters.items() if v is not None}
        return (
            self.ours.get(endpoint, params=parameters),
            self.theirs.get(endpoint.rstrip("/"), params=parameters),
        )

    def compare(self, agree, endpoint, **parameters):
        """Returns h5grove's reply, or None if it has no answer."""
        ours, theirs = self.ask(endpoint, **parameters)
        if theirs.status_code != 200 or (ours.status_code == 501 and "filter" in ours.text):
            return None
        assert ours.status_code == 200, f"{ours.url}: {ours.text}"
        try:
            agree(ours, theirs)
        except AssertionError as error:
            error.add_note(str(ours.url))
            raise
        return theirs


def connect(url):
    # uvicorn drops a connection after an error, so none is kept.
    limits = httpx.Limits(max_keepalive_connections=0)
    return httpx.Client(base_url=url, trust_env=False, timeout=60, limits=limits)


@pytest.fixture(scope="module")
def peer():
    """A client of h5grove, which serves `settings.base_dir` from a thread."""
    app = FastAPI()
    app.include_router(router)
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = connect(f"http://127.0.0.1:{listener.getsockname()[1]}/")
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield client
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def pair(serve, peer):
    ours = {root: connect(f"{serve(root)}/h5grove/") for root in ROOTS if root.exists()}

    def make(root, file):
        settings.base_dir = str(root)
        return Pair(ours[root], peer, file)

    return make


def inner_types(type_):
    members = type_["members"] if type_["class"] == COMPOUND else []
    members = list(members.values()) if isinstance(members, dict) else members
    return members + ([type_["base"]] if "base" in type_ else [])


def holds(type_, test):
    return test(type_) or any(holds(inner, test) for inner in inner_types(type_))


def is_unusual(type_):
    """Whether it is a number that slabd sends, and so describes, as a standard one."""
    standard = {INTEGER: (1, 2, 4, 8), BITFIELD: (1, 2, 4, 8), FLOAT: (2, 4, 8)}.get(type_["class"])
    return standard and (type_["size"] not in standard or type_["dtype"][2:] != str(type_["size"]))


def comparable(value):
    """Metadata without the intended differences."""
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: comparable(item) for key, item in value.items() if key != "strPad"}


def same_entity(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key, expected in theirs.items():
        if key in ("children", "attributes"):
            by_name = sorted(expected, key=lambda item: item["name"])
            for pair in zip(ours[key], by_name, strict=True):
                same_entity(*pair)
        elif key == "target_file":
            assert ours[key] in (expected, Path(expected).name)
        elif key == "filters" and expected:
            assert [item["id"] for item in ours[key]] == [item["id"] for item in expected]
        elif key != "type" or not holds(expected, is_unusual):
            assert comparable(ours[key]) == expected


def same_value(ours, theirs):
    if isinstance(theirs, list):
        assert isinstance(ours, list) and len(ours) == len(theirs)
        for pair in zip(ours, theirs, strict=True):
            same_value(*pair)
    elif isinstance(theirs, float) and ours != theirs:
        # A float32 is printed with its own digits in some places, and a float64's in others.
        assert float(np.float32(ours)) == theirs or ours == float(np.float32(theirs))
    elif theirs == "<HDF5 region reference (null>":  # h5py's spelling
        assert ours == "<HDF5 region reference (null)>"
    else:
        assert ours == theirs and isinstance(ours, bool) == isinstance(theirs, bool)


def same_meta(ours, theirs):
    same_entity(ours.json(), theirs.json())


def same_json(ours, theirs):
    same_value(ours.json(), theirs.json())


def same_bytes(ours, theirs):
    assert ours.content == theirs.content


def same_array(load):
    def agree(ours, theirs):
        assert ours.headers["Content-Disposition"] == theirs.headers["Content-Disposition"]
        actual, expected = (load(io.BytesIO(reply.content)) for reply in (ours, theirs))
        assert actual.shape == expected.shape
        np.testing.assert_array_equal(actual, expected.astype(actual.dtype))

    return agree


def same_stats(ours, theirs):
    actual, expected = ours.json(), theirs.json()
    assert actual.keys() == expected.keys()
    # NumPy sums float32 in float32, and truncation makes a whole unit of a rounding error.
    scale = max(abs(expected["min"] or 0), abs(expected["max"] or 0))
    for name, value in expected.items():
        if name not in ("mean", "std"):
            assert actual[name] == pytest.approx(value, rel=1e-7)
        elif value is not None:
            assert actual[name] == pytest.approx(value, abs=1e-3 * scale + isinstance(value, int))


def has_comparable_values(type_):
    """h5py reads opaque values as it sees fit, and big-endian sequences unswapped."""

    def is_misread(inner):
        swapped = inner["class"] == SEQUENCE and inner["base"].get("order")
        return inner["class"] == OPAQUE or swapped

    return not holds(type_, is_misread)


def compare_attributes(pair, path, entity):
    for attribute in entity["attributes"][:MOST_PATHS]:
        if has_comparable_values(attribute["type"]):
            name = attribute["name"]
            pair.compare(
                lambda a, b, name=name: same_value(a.json()[name], b.json()[name]),
                "attr",
                path=path,
                attr_keys=name,
            )


def compare_data(pair, path, dataset):
    shape, type_ = dataset["shape"] or [], dataset["type"]
    corner = ",".join([f":{MOST_ALONG_AXIS}"] * len(shape)) or None
    if len(shape) > 4 and math.prod(shape) > 10**5:
        return
    where = {"path": path, "selection": corner}
    if has_comparable_values(type_):
        pair.compare(same_json, "data", **where)
        pair.compare(same_json, "data", flatten="true", **where)
    if type_["class"] not in (INTEGER, FLOAT) or is_unusual(type_) or dataset["shape"] is None:
        return
    pair.compare(same_bytes, "data", format="bin", **where)
    pair.compare(same_bytes, "data", format="bin", dtype="safe", **where)
    pair.compare(same_array(np.load), "data", format="npy", **where)
    pair.compare(same_stats, "stats", **where)
    if len(shape) >= 2 and 0 not in shape:
        where["selection"] = "-1," * (len(shape) - 2) + ":20:2,:9"
        pair.compare(same_array(tifffile.imread), "data", format="tiff", **where)
        load_csv = lambda text: np.loadtxt(text, delimiter=",")  # noqa: E731
        pair.compare(same_array(load_csv), "data", format="csv", **where)


@pytest.mark.parametrize(("root", "file"), FILES)
def test_answers_agree(pair, root, file):
    both = pair(root, file)
    listing = both.compare(same_json, "paths")
    if listing is None:
        pytest.skip("h5grove cannot list this file")
    paths = [path for path in listing.json() if len(path) < 2000]  # what fits in a URL
    for path in paths[:: math.ceil(len(paths) / MOST_PATHS)]:
        both.compare(same_meta, META, path=path, resolve_links="none")
        reply = both.compare(same_meta, META, path=path)
        entity = reply.json() if reply else {}
        if "attributes" in entity:
            compare_attributes(both, path, entity)
        if entity.get("kind") == "dataset":
            compare_data(both, path, entity)


@pytest.mark.parametrize(
    ("endpoint", "parameters", "words"),
    [
        ("meta", {"file": "absent.h5"}, "File not found"),
        ("meta", {"path": "/absent"}, "not a valid path"),
        ("meta", {"path": "/links/dangling", "resolve_links": "all"}, "Cannot resolve"),
        ("meta", {"resolve_links": "some"}, "only_valid"),
        ("data", {"path": "/cube", "format": "png"}, "png"),
        ("data", {"path": "/cube", "dtype": "f4"}, "dtype"),
        ("data", {"path": "/types/text", "dtype": "safe"}, "safe"),
    ],
)
def test_errors_agree(pair, endpoint, parameters, words):
    ours, theirs = pair(ROOTS[0], "grove.h5").ask(endpoint, **parameters)
    assert ours.status_code == theirs.status_code >= 400
    assert words in ours.json()["message"]
