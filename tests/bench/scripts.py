"""What a user would write with h5py and NumPy, for requests that h5grove does not have.

Each takes the dataset and the index of the selection, and returns the body that slabd sends.
"""

import io
from typing import Any

import numpy as np
import orjson
from matplotlib import colormaps
from PIL import Image


def as_bin(values: Any) -> bytes:
    return bytes(values.tobytes())


def as_json(value: Any) -> bytes:
    return bytes(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY))


def bin_starts(size: int, bins: int) -> Any:
    return np.arange(bins) * size // bins


def envelope(dataset: Any, index: Any) -> bytes:
    values = dataset[index]
    starts = bin_starts(len(values), 2000)
    extremes = [np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)]
    return as_json(np.stack(extremes, axis=1).astype("f8"))


def overview(dataset: Any, index: Any) -> bytes:
    values = dataset[index]
    for _ in range(2):  # along each row, and then along each column
        starts = bin_starts(values.shape[1], 512)
        widths = np.diff(starts, append=values.shape[1])
        values = (np.add.reduceat(values, starts, axis=1, dtype="f8") / widths).T
    return as_bin(values)


def summed_frames(dataset: Any, index: Any) -> bytes:
    return as_bin(dataset[index].sum(axis=0, dtype="f8"))


def brightest(dataset: Any, index: Any) -> bytes:
    return as_bin(dataset[index].max(axis=0).astype("f8"))


def halved(dataset: Any, index: Any) -> bytes:
    values = dataset[index]
    pairs = np.add(values[::2], values[1::2], dtype="f8")
    return as_bin((pairs[:, ::2] + pairs[:, 1::2]) / 4)


def histogram(dataset: Any, index: Any) -> bytes:
    counts, edges = np.histogram(dataset[index], 64, (-8, 8))
    return as_json({"edges": edges, "counts": counts})


def listed_rows(dataset: Any, index: Any) -> bytes:
    rows, order = np.unique(index, return_inverse=True)
    return as_bin(dataset[rows][order])


def dear_trades(dataset: Any, index: Any) -> bytes:
    trades = dataset[index]
    return as_bin(trades[trades["price"] > 101])


def reference_paths(dataset: Any, index: Any) -> bytes:
    file = dataset.file
    return as_json([file[reference].name for reference in dataset[index]])


def heat_map(dataset: Any, index: Any) -> bytes:
    values = dataset[index].astype("f8")
    levels = np.minimum((values - values.min()) / np.ptp(values) * 256, 255)
    image = Image.fromarray(levels.astype("u1"))
    image.putpalette(np.round(255 * colormaps["viridis"](range(256))[:, :3]).astype("u1").tobytes())
    out = io.BytesIO()
    image.save(out, "png", compress_level=1)
    return out.getvalue()
