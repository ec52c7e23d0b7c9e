"""What is measured, and what each row must reach."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import data
import scripts

type Axis = Callable[[Random], str]


def one(size: int) -> Axis:
    return lambda rng: str(rng.randrange(size))


def span(length: int, size: int, step: int = 1) -> Axis:
    """`length` indexes somewhere below `size`."""

    def pick(rng: Random) -> str:
        start = rng.randint(0, size - length * step)
        return f"{start}:{start + length * step}:{step}"

    return pick


def nearly(size: int) -> Axis:
    """All but a few at each end, so that no result can be reused."""
    return lambda rng: f"{rng.randrange(32)}:{size - rng.randrange(32)}"


def several(count: int, size: int) -> Axis:
    return lambda rng: ",".join(str(rng.randrange(size)) for _ in range(count))


def whole(rng: Random) -> str:
    return ":"


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    paths: Sequence[str]  # "file:object"; each request takes one
    axes: Sequence[Axis] = ()
    form: str = "bin"  # a format, or "meta" or "stats"
    clients: int = 8
    target: float | None = 2  # times the peer. 85% of nginx meets any row.
    picker: str = "select"  # the parameter that takes the axes
    query: str = ""  # more parameters
    script: Callable[[Any, Any], bytes] | None = None  # the peer, in place of h5grove
    via: str = "datasets"  # or one of VARIANTS
    safe: bool = False  # h5grove must make the numbers little-endian first
    spread: int = 1  # nginx serves this many files, where that is how many replies there are
    corpus: bool = False  # the paths lie in the folder of real files


def part(rng: Random) -> str:
    return f"{rng.randrange(16)}/16"


GROUPS = [f"tree.h5:group_{group}" for group in range(8)]
DATASETS = [f"{group}/data_{index}" for group in GROUPS for index in range(900)]
SMALL = [f"small/{index}.h5:data" for index in range(data.SMALL_FILES)]
PLAIN, FRAMES, IMAGE = ["plain.h5:data"], ["frames.h5:data"], ["image.h5:data"]
SIGNAL, RECORDS = ["signal.h5:data"], ["training/train.rec:records"]
MILLION = data.MILLION
VALUES = [span(300, 10000)]

# fmt: off
TABLE = {
    "slices": [
        Row("metadata", "Dataset metadata", DATASETS, [], "meta", 32, 50),
        Row("group", "A group of 900 datasets", GROUPS, [], "meta", 8, 200),
        Row("row", "One 7 kB row, contiguous", PLAIN, [one(32000)], "bin", 32, 50),
        Row("files", "A small gzip slice from one of 3,000 files", SMALL, [span(5, 100)],
            "bin", 32, 20),
        Row("bulk", "58 MB contiguous", PLAIN, [span(8000, 32000)], "bin", 4, 3),
        Row("hot", "A 1 MB gzip frame, working set in the cache", FRAMES, [one(100)], "bin", 8, 10),
        Row("frame", "A 1 MB gzip frame, working set 5x the cache", FRAMES, [one(1280)],
            "bin", 8, 3),
        Row("movie", "20 such frames", FRAMES, [span(20, 1280)], "bin", 1, 5),
        Row("pixel", "One pixel through 200 such frames", FRAMES,
            [span(200, 1280), one(512), one(512)], "bin", 1, 2.5),
        Row("bitshuffle", "A 1.8 MB bitshuffle+LZ4 frame", ["detector.h5:data"], [one(700)],
            "bin", 8, 2.5),
    ],
    "text": [
        Row("float64", "90,000 float64 as JSON", ["numbers.h5:float64"], VALUES, "json", 8, 2),
        Row("float32", "90,000 float32 as JSON", ["numbers.h5:float32"], VALUES, "json", 8, 2.5),
        Row("int32", "90,000 int32 as JSON", ["numbers.h5:int32"], VALUES, "json", 8, 3),
        Row("csv", "90,000 float64 as CSV", ["numbers.h5:float64"], VALUES, "csv", 8, 20),
        Row("strings", "5,000 variable-length strings as JSON", ["tables.h5:strings"],
            [span(5000, 200_000)], "json", 8, 10),
        Row("compounds", "1,000 compound rows as JSON", ["tables.h5:trades"],
            [span(1000, 200_000)], "json", 8, 15),
    ],
    "reductions": [
        Row("stats", "Statistics of 92 MB of float32", SIGNAL, [span(23 * MILLION, 101 * MILLION)],
            "stats", 2, 15),
        Row("minmax", "100 million float32 to 2,000 extremes", SIGNAL,
            [span(100 * MILLION, 101 * MILLION)], "json", 1, 5,
            query="reduce=minmax&to=2000", script=scripts.envelope),
        Row("overview", "A gzip 8192x8192 image to 512x512 means", IMAGE, [nearly(8192)] * 2,
            "bin", 1, 5, query="reduce=mean&to=512,512", script=scripts.overview),
    ],
    "stored": [
        Row("record", "A 100 kB RecordIO record", RECORDS, [one(data.RECORDS)], "bin", 8, None,
            picker="rows", spread=data.RECORDS),
        Row("part", "A 25 MB part of a RecordIO file", RECORDS, [part], "recordio", 4, None,
            picker="part", spread=16),
        Row("chunk", "A stored gzip chunk", IMAGE, [], "bin", 8, None, via="zarr", spread=256),
    ],
}

WIDE = [
    Row("small", "400 bytes, contiguous", PLAIN, [one(32000), span(100, 1800)]),
    Row("large", "7 MB contiguous", PLAIN, [span(1000, 32000)]),
    Row("npy", "7 MB contiguous as npy", PLAIN, [span(1000, 32000)], "npy"),
    Row("column", "A column of contiguous data", PLAIN, [whole, one(1800)]),
    Row("decimated", "Every 1,000th value, from a new start", SIGNAL,
        [span(30_000, 101 * MILLION, 1000)]),
    Row("stride", "Every 10th row and 3rd column", PLAIN,
        [span(500, 32000, 10), span(500, 1800, 3)]),
    Row("big-endian", "1.4 MB big-endian", ["plain.h5:big_endian"], [span(200, 8000)],
        safe=True),
    Row("tiny-chunks", "3,000 chunks of 128 bytes", ["awkward.h5:tiny"], [span(100, 2000)]),
    Row("narrow-chunks", "Rows of unfiltered chunks one column wide", ["unusual.h5:narrow"],
        [span(3000, 4000)]),
    Row("huge-chunk", "Rows of a chunk larger than the cache", ["awkward.h5:huge"],
        [span(100, 9000)], clients=1),
    Row("band", "Rows of a band of chunks wider than the cache", ["awkward.h5:band"],
        [span(200, 1024)], clients=1),
    Row("virtual", "Rows of 100 of a virtual dataset's 1,000 files", ["virtual.h5:data"],
        [span(100, 1000), one(100)]),
    Row("deep", "A row 30 groups down", [f"tree.h5:{data.DEEP_PATH}/data"], [one(1000)]),
    *(Row(name, f"A 1 MB {name} frame", [f"codecs.h5:{name}"], [one(800)]) for name in data.CODECS),
    *(Row(name, f"90,000 {title} as JSON", [f"unusual.h5:{name}"], VALUES, "json")
      for name, title in [("masked", "float64, half of them NaN,"), ("faint", "float64 near 1e-20"),
                          ("booleans", "booleans")]),
    *(Row(f"gaps{percent}", f"90,000 float64, {percent}% NaN at random, as JSON",
          [f"gaps.h5:{percent}"], [span(300, 10000)], "json") for percent in (50, 90)),
    Row("sequences", "2,000 sequences", ["tables.h5:sequences"], [span(2000, 50_000)], "json"),
    Row("wide-rows", "200 rows of 200 members", ["tables.h5:wide"], [span(200, 10000)], "json"),
    Row("references", "500 references", ["tables.h5:references"], [span(500, 50_000)], "json", 1,
        script=scripts.reference_paths),
    Row("row-list", "A list of 200 rows", PLAIN, [several(200, 32000)], "bin", 1,
        picker="rows", script=scripts.listed_rows),
    Row("where", "100,000 rows filtered", ["tables.h5:trades"], [span(100_000, 200_000)], "bin", 1,
        query="where=price%3E101", script=scripts.dear_trades),
    Row("histogram", "A histogram of 10 million float32", SIGNAL,
        [span(10 * MILLION, 101 * MILLION)], "json", 1,
        query="reduce=histogram&bins=64&range=-8:8", script=scripts.histogram),
    Row("stack", "The sum of 50 bitshuffle+LZ4 frames", ["detector.h5:data"],
        [span(50, 700), nearly(960)], "bin", 1, query="reduce=sum&to=1",
        script=scripts.summed_frames),
    Row("projection", "The maximum of 10 uncompressed frames", ["cube.h5:data"],
        [span(10, 200), nearly(512)], "bin", 1, query="reduce=max&to=1", script=scripts.brightest),
    Row("halved", "A 2000x1800 image to the means of 2x2", PLAIN, [span(2000, 32000)], "bin", 1,
        query="reduce=mean&every=2,2", script=scripts.halved),
    Row("png", "A 512x512 heat map", FRAMES, [one(1280)], "png", 1, script=scripts.heat_map),
    Row("corpus", "Whole datasets of real files", [], safe=True, corpus=True),
]
# fmt: on

VARIANTS = {
    "h5grove": "through /h5grove",
    "zarr": "one chunk through /zarr",
    "get": "through slabd get",
    "tls": "over TLS",
    "gzip": "as gzipped JSON",
    "cold": "from a cold page cache",
}


def applies(row: Row, via: str) -> bool:
    if via == "h5grove":
        return not row.script
    if via == "zarr":  # a chunk does not depend on the selection, so each dataset counts once
        first = next(other for other in WIDE if other.paths == row.paths)
        return row is first and not row.script and not row.corpus and row.form == "bin"
    if via == "gzip":
        return not row.script and row.form in ("bin", "json")
    return not (via == "cold" and row.corpus)  # which would have their times changed


def variant(row: Row, via: str) -> Row:
    clients = 1 if via in ("get", "cold") else row.clients
    form = "json" if via == "gzip" else row.form
    title = f"{row.title}, {VARIANTS[via]}"
    return replace(row, name=f"{row.name}/{via}", title=title, via=via, clients=clients, form=form)


TABLE["wide"] = WIDE + [variant(row, via) for row in WIDE for via in VARIANTS if applies(row, via)]
