"""One random request of a row, as each server spells it, and whether their answers agree."""

import io
import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import quote

import data
import h5py
import numpy as np
import zarr
from h5grove.encoders import encode
from h5grove.utils import convert, parse_slice
from PIL import Image
from rows import Row
from servers import Server

FILTERS = {1, 2, 3, 4, 5, 6, 307, 32000, 32001, 32004, 32008, 32015}  # that slabd reads


@dataclass(frozen=True)
class Question:
    row: Row
    file: str
    path: str
    selection: str
    chunk: str = ""  # its key in Zarr

    @property
    def query(self) -> str:
        row = self.row
        form = {"meta": "", "stats": "reduce=stats"}.get(row.form, f"format={row.form}")
        selection = self.selection and f"{row.picker}={self.selection}"
        return "&".join(filter(None, [selection, form, row.query]))

    @property
    def ours(self) -> str:
        place = quote(f"{self.file}/{self.path}")
        if self.row.via == "h5grove":
            return f"/h5grove{self.theirs}"
        if self.row.via == "zarr":
            return f"/zarr/{place}/c/{self.chunk}"
        return f"/datasets/{place}?{self.query}".rstrip("?")

    @property
    def theirs(self) -> str:
        form = self.row.form
        route = f"{form}?" if form in ("meta", "stats") else f"data?format={form}&"
        safe = "&dtype=safe" if self.row.safe else ""
        selection = self.selection and f"&selection={self.selection}"
        return f"/{route}file={quote(self.file)}&path=/{quote(self.path)}{selection}{safe}"

    def answer_here(self, root: Path) -> bytes:
        """Without a server: by the row's script, or as h5grove would."""
        if self.file.endswith(".rec"):
            return self.read_records(root / self.file)
        index = parse_slice(self.selection) if self.selection else ()
        with h5py.File(root / self.file, locking=False) as file:
            if self.row.script:
                return self.row.script(file[self.path], index)
            values = convert(file[self.path][index], "safe" if self.row.safe else None)
            return bytes(encode(values, self.row.form).content)

    def read_records(self, path: Path) -> bytes:
        """The records are equally long, and the parts divide them evenly."""
        first, _, parts = self.selection.partition("/")
        size = path.stat().st_size // int(parts or data.RECORDS)
        with path.open("rb") as file:
            file.seek(int(first) * size)
            return file.read(size)[0 if parts else data.RECORD_HEADER.size :]

    def answer_of(self, server: Server) -> bytes:
        """A chunk is decoded by a Zarr client."""
        if self.row.via != "zarr":
            return server.get(self.ours)
        url = f"http://127.0.0.1:{server.port}/zarr/{self.file}/{self.path}"
        values = zarr.open_array(url, mode="r")[parse_slice(self.selection)]
        return bytes(convert(values, "safe").tobytes())


def ask(row: Row, root: Path, rng: Random) -> Question:
    file, path = rng.choice(real_datasets(root) if row.corpus else row.paths).split(":", 1)
    return Question(row, file, path, ",".join(axis(rng) for axis in row.axes))


def ask_for_chunk(row: Row, metadata: Any, rng: Random) -> Question:
    """`metadata` is the zarr.json of the row's one dataset."""
    sizes = metadata["chunk_grid"]["configuration"]["chunk_shape"]
    axes = zip(metadata["shape"], sizes, strict=True)
    place = [rng.randrange(math.ceil(whole / size)) for whole, size in axes]
    ranges = (f"{at * size}:{(at + 1) * size}" for at, size in zip(place, sizes, strict=True))
    file, path = row.paths[0].split(":")
    return Question(row, file, path, ",".join(ranges), "/".join(map(str, place)))


def is_plain_array(node: Any) -> bool:
    """Standard numbers, up to 4 MB of them, that lie in the file and that h5py reads."""
    if not isinstance(node, h5py.Dataset) or not node.shape or node.is_virtual or node.external:
        return False
    creation = node.id.get_create_plist()
    if not {creation.get_filter(index)[0] for index in range(creation.get_nfilters())} <= FILTERS:
        return False
    standard = node.dtype.kind in "iuf" and node.dtype.itemsize in (4, 8)
    standard = standard and node.id.get_type() == h5py.h5t.py_create(node.dtype)
    return bool(standard and 0 < node.nbytes <= 4e6 and node[()].size)


@cache
def real_datasets(root: Path) -> list[str]:
    """Up to ten from each file."""
    found: list[str] = []
    for path in sorted(root.rglob("*")):
        names: list[str] = []
        try:
            with h5py.File(path, locking=False) as file:
                file.visit(names.append)
                usable = [name for name in names[:100] if is_plain_array(file[name])]
        except (OSError, KeyError, TypeError, ValueError, RuntimeError):
            continue
        found += [f"{path.relative_to(root)}:{name}" for name in usable[:10] if type(name) is str]
    return found


def same_json(ours: Any, theirs: Any) -> bool:
    """h5grove gives a compound as an array, and a float32 inside one as a double."""
    if isinstance(ours, dict):
        return same_json(*(list(v.values()) if isinstance(v, dict) else v for v in (ours, theirs)))
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(map(same_json, ours, theirs))
    if isinstance(ours, float) and isinstance(theirs, float):
        return ours == theirs or bool(np.float32(ours) == theirs)
    return bool(ours == theirs or (theirs is None and ours in ("Infinity", "-Infinity")))


def outline(metadata: Any) -> Any:
    """What both servers' metadata have in common."""
    children = sorted((child["name"], child["shape"]) for child in metadata.get("children", []))
    return metadata["name"], metadata["kind"], metadata.get("shape"), children


def agree(row: Row, ours: bytes, theirs: bytes) -> bool:
    bodies = (ours, theirs)
    match row.form:
        case "json":
            return same_json(*map(json.loads, bodies))
        case "meta":
            return bool(outline(json.loads(ours)) == outline(json.loads(theirs)))
        case "stats":  # h5grove sums in float32
            keys = ("min", "max", "mean", "std")
            values = [[json.loads(body)[key] for key in keys] for body in bodies]
            return bool(np.allclose(*values, rtol=1e-4, atol=1e-6))
        case "csv":
            values = [np.loadtxt(io.BytesIO(body), delimiter=",") for body in bodies]
        case "npy":
            values = [np.load(io.BytesIO(body)) for body in bodies]
        case "png":
            values = [np.asarray(Image.open(io.BytesIO(body)).convert("RGB")) for body in bodies]
        case "bin" if "reduce=" in row.query:  # the order of summing differs
            close = len(ours) == len(theirs) and np.allclose(
                *map(np.frombuffer, bodies), rtol=1e-12
            )
            return bool(close)
        case _:
            return ours == theirs
    return bool(np.array_equal(*values))
