"""The benchmark's files. Each is written when it is first needed, and then kept."""

import itertools
import os
import shutil
import struct
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np

GZIP = {"compression": "gzip", "shuffle": True}
CODECS = {
    "lzf": {"compression": "lzf", "shuffle": True},
    "zstd": hdf5plugin.Zstd(),
    "szip": {"compression": "szip"},
    "blosc": hdf5plugin.Blosc(),
}
SMALL_FILES = 3000
MILLION = 1_000_000
DEEP_PATH = "/".join(f"level_{level}" for level in range(30))
RECORDS, RECORD_BYTES = 4000, 100_000
RECORD_HEADER = struct.Struct("<II")

type Writer = Callable[[Path, Any], None]
WRITERS: dict[str, Writer] = {}


def folder(write: Writer) -> Writer:
    """Registers the writer of the folder with its name."""
    WRITERS[write.__name__] = write
    return write


def hdf5(write: Callable[[Any, Any], None]) -> None:
    """Registers the writer of NAME.h5."""

    def into_file(path: Path, rng: Any) -> None:
        with h5py.File(path, "w") as file:
            write(file, rng)

    WRITERS[f"{write.__name__}.h5"] = into_file


def provide(root: Path, name: str) -> list[Path]:
    """The file or folder `name` under `root`, and any that it refers to."""
    path, partial = root / name, root / f".{name}"
    sources = provide(root, "small") if name == "virtual.h5" else []
    if not path.exists():
        print(f"writing {path}", file=sys.stderr)
        shutil.rmtree(partial, ignore_errors=True)
        (root if partial.suffix else partial).mkdir(parents=True, exist_ok=True)
        WRITERS[name](partial, np.random.default_rng(1))
        partial.rename(path)
        os.sync()
        time.sleep(2)  # slabd does not trust the timestamps of a newer file
    return [path, *sources]


def picture(rng: Any, *shape: int) -> Any:
    """A wave with noise, as float32 that gzip and shuffle about halve."""
    wave = 1000 + 500 * np.sin(np.arange(shape[-1], dtype="f4") / 40)
    return np.round((wave + 20 * rng.standard_normal(shape, dtype="f4")) * 16) / 16


def tiled(file: Any, name: str, shape: tuple[int, ...], tile: Any, **options: Any) -> None:
    """A chunked dataset that repeats `tile`, which is compressed only once."""
    dataset = file.create_dataset(name, shape, tile.dtype, **options)
    dataset[tuple(map(slice, tile.shape))] = tile
    file.flush()
    corners = (range(0, size, step) for size, step in zip(shape, dataset.chunks, strict=True))
    for corner in itertools.product(*corners):
        source = tuple(at % size for at, size in zip(corner, tile.shape, strict=True))
        if source != corner:
            skipped, chunk = dataset.id.read_direct_chunk(source)
            dataset.id.write_direct_chunk(corner, chunk, skipped)


@hdf5
def tree(file: Any, rng: Any) -> None:
    for group, index in itertools.product(range(8), range(900)):
        dataset = file.create_dataset(f"group_{group}/data_{index}", data=rng.random(10))
        dataset.attrs.update(units="mm", gain=rng.random())
    file[f"{DEEP_PATH}/data"] = picture(rng, 1000, 100)


@hdf5
def plain(file: Any, rng: Any) -> None:
    file["data"] = picture(rng, 32000, 1800)
    file["big_endian"] = picture(rng, 8000, 1800).astype(">f4")


@folder
def small(path: Path, rng: Any) -> None:
    for index in range(SMALL_FILES):
        with h5py.File(path / f"{index}.h5", "w") as file:
            file.create_dataset("data", data=picture(rng, 100, 100), chunks=(20, 100), **GZIP)


@hdf5
def virtual(file: Any, rng: Any) -> None:
    layout = h5py.VirtualLayout((1000, 100, 100), "f4")
    for index in range(1000):
        layout[index] = h5py.VirtualSource(f"small/{index}.h5", "data", (100, 100))
    file.create_virtual_dataset("data", layout)


@hdf5
def frames(file: Any, rng: Any) -> None:
    tiled(file, "data", (1600, 512, 512), picture(rng, 31, 512, 512), chunks=(1, 128, 256), **GZIP)


@hdf5
def detector(file: Any, rng: Any) -> None:
    counts = rng.poisson(5, (7, 960, 960)).astype("u2")
    tiled(file, "data", (700, 960, 960), counts, chunks=(1, 960, 960), **hdf5plugin.Bitshuffle())


@hdf5
def codecs(file: Any, rng: Any) -> None:
    for name, options in CODECS.items():
        tiled(
            file, name, (800, 512, 512), picture(rng, 7, 512, 512), chunks=(1, 512, 512), **options
        )


@hdf5
def image(file: Any, rng: Any) -> None:
    tiled(file, "data", (8192, 8192), picture(rng, 1536, 2560), chunks=(512, 512), **GZIP)


@hdf5
def awkward(file: Any, rng: Any) -> None:
    file.create_dataset("tiny", data=picture(rng, 2000, 1000), chunks=(4, 8))
    tiled(file, "band", (1024, 98304), picture(rng, 1024, 1792), chunks=(1024, 256), **GZIP)
    huge = picture(rng, 9000, 9000)
    file.create_dataset("huge", data=huge, chunks=huge.shape, compression_opts=1, **GZIP)


@hdf5
def signal(file: Any, rng: Any) -> None:
    file["data"] = rng.standard_normal(101 * MILLION, dtype="f4")


@hdf5
def cube(file: Any, rng: Any) -> None:
    file["data"] = picture(rng, 200, 512, 512)


@hdf5
def numbers(file: Any, rng: Any) -> None:
    file["float64"] = rng.standard_normal((10000, 300))
    file["float32"] = rng.standard_normal((10000, 300), dtype="f4")
    file["int32"] = rng.integers(-(2**31), 2**31, (10000, 300), dtype="i4")


@hdf5
def unusual(file: Any, rng: Any) -> None:
    values = rng.standard_normal((10000, 300))
    file["masked"] = np.where(np.arange(300) < rng.integers(300, size=(10000, 1)), values, np.nan)
    file["faint"] = values * 1e-20
    file["booleans"] = values > 0
    file.create_dataset("narrow", data=picture(rng, 4000, 4000), chunks=(4000, 1))


@hdf5
def gaps(file: Any, rng: Any) -> None:
    values = rng.standard_normal((10000, 300))
    for percent in (50, 90):
        file[str(percent)] = np.where(100 * rng.random(values.shape) < percent, np.nan, values)


@hdf5
def tables(file: Any, rng: Any) -> None:
    count = 200_000
    words = [f"sample {index} " + "x" * rng.integers(30) for index in range(count)]
    file.create_dataset("strings", data=words, dtype=h5py.string_dtype())
    columns = {
        "time": 1_700_000_000_000 + np.arange(count),
        "price": 100 + rng.standard_normal(count),
        "volume": rng.integers(1, 10000, count, dtype="i4"),
        "symbol": rng.choice(np.array([b"AAA", b"BBBB", b"CC"], "S8"), count),
    }
    file["trades"] = np.rec.fromarrays(list(columns.values()), names=list(columns))
    kinds = itertools.islice(itertools.cycle(["f8", "f4", "i4", "u2"]), 200)
    file["wide"] = np.rec.fromarrays([(1000 * rng.random(10000)).astype(kind) for kind in kinds])
    runs = [rng.integers(0, 1000, rng.integers(20), dtype="i4") for _ in range(50_000)]
    file.create_dataset("sequences", data=np.array(runs, object), dtype=h5py.vlen_dtype("i4"))
    targets = [file.create_group(f"targets/{index}").ref for index in range(100)]
    file["references"] = np.array(targets, h5py.ref_dtype)[rng.integers(100, size=50_000)]


@folder
def million(path: Path, rng: Any) -> None:
    with h5py.File(path / "links.h5", "w", libver="latest") as file:
        target = file.create_dataset("0", data=rng.random(10))
        for index in range(1, MILLION):
            h5py.h5o.link(target.id, file.id, b"%d" % index)
    with h5py.File(path / "chunks.h5", "w") as file:
        dataset = file.create_dataset("data", (MILLION, 4), "f4", chunks=(1, 4))
        for start in range(0, MILLION, 10000):
            dataset[start : start + 10000] = picture(rng, 10000, 4)
    write_records(path / "records.rec", MILLION, 16, rng)


def write_records(path: Path, count: int, size: int, rng: Any) -> None:
    """Payloads have 7 bits a byte, so that none holds the magic word."""
    with path.open("wb") as records, path.with_suffix(".idx").open("w") as index:
        for key, payload in enumerate(rng.integers(128, size=(count, size), dtype="u1")):
            index.write(f"{key}\t{key * (RECORD_HEADER.size + size)}\n")
            records.write(RECORD_HEADER.pack(0xCED7230A, size) + payload.tobytes())


@folder
def training(path: Path, rng: Any) -> None:
    write_records(path / "train.rec", RECORDS, RECORD_BYTES, rng)


@folder
def classes(path: Path, rng: Any) -> None:
    for index in range(2000):
        (path / str(index % 10)).mkdir(exist_ok=True)
        (path / f"{index % 10}/{index}.jpg").write_bytes(b"\xff\xd8\xff" + rng.bytes(RECORD_BYTES))
