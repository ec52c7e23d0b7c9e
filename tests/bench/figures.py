"""Memory, first replies and the command line: figures that are held against a limit."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

import data
from servers import Lab

MIB = 1 << 20
REPEATS = 5
FIRST_ROW = "/datasets/small/7.h5/data?rows=0"


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    needs: str  # the data's file or folder
    measure: Callable[[Lab, Path], float]
    unit: str
    limit: float


def idle_memory(lab: Lab, root: Path) -> float:
    with lab.slabd(root) as server:
        server.get(FIRST_ROW)
        return server.memory("VmRSS") / MIB


def busy_memory(lab: Lab, root: Path) -> float:
    targets = [f"/datasets/frames.h5/data?rows={start}:{start + 1526}" for start in (0, 25, 50, 74)]
    with lab.slabd(root, "plain", "--cache", "64M") as server:
        server.load(targets, len(targets), 0)
        return server.memory("VmHWM") / MIB


def record_memory(lab: Lab, root: Path) -> float:
    with lab.slabd(root) as server:
        server.get("/healthz")
        before = server.memory("VmRSS")
        server.get("/datasets/million/records.rec?key=777777")
        return (server.memory("VmRSS") - before) / data.MILLION


def start_up(lab: Lab, root: Path) -> float:
    def once() -> float:
        start = time.perf_counter()
        with lab.slabd(root) as server:
            server.get(FIRST_ROW)
            return time.perf_counter() - start

    return 1000 * statistics.median(once() for _ in range(REPEATS))


def first_reply(target: str, lab: Lab, root: Path) -> float:
    """Of a server that has not yet opened the file. The target takes a number below a million."""

    def once(index: int) -> float:
        with lab.slabd(root) as server:
            server.get("/healthz")
            return server.load([target.format(index)], 1, 0).seconds

    return 1000 * statistics.median(map(once, Random(1).sample(range(data.MILLION), REPEATS)))


def shortest_time(work: Path, *command: str | Path) -> float:
    """Of a command whose results have names that start with "out" in `work`."""
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        subprocess.run(
            command, cwd=work, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
        )
        times.append(time.perf_counter() - start)
        for result in work.glob("out*"):
            shutil.rmtree(result) if result.is_dir() else result.unlink()
    return min(times)


def scan(lab: Lab, root: Path) -> float:
    copy = shutil.copy(root / "training/train.rec", lab.scratch)
    ours = shortest_time(lab.scratch, lab.program, "index", "--force", copy)
    return ours / shortest_time(lab.scratch, "cat", copy)


def pack(lab: Lab, root: Path) -> float:
    """slabd pack waits for the disk before it renames its file, so the copy does too."""
    ours = shortest_time(lab.scratch, lab.program, "pack", "out.rec", root / "classes")
    script = 'cp -r --reflink=never "$0" out && sync --file-system out'
    return ours / shortest_time(lab.scratch, "sh", "-c", script, root / "classes")


# fmt: off
FIGURES = [
    Figure("idle", "Resident when idle", "small", idle_memory, "MiB", 10),
    Figure("memory", "Resident under four 1.6 GB replies, --cache 64M", "frames.h5", busy_memory,
           "MiB", 192),
    Figure("start", "Start to first reply, among 3,000 files", "small", start_up, "ms", 20),
    Figure("links", "First lookup in a group of a million links", "million",
           partial(first_reply, "/datasets/million/links.h5/{}"), "ms", 1),
    Figure("chunks", "First read of one chunk among a million", "million",
           partial(first_reply, "/datasets/million/chunks.h5/data?rows={}"), "ms", 1),
    Figure("first-record", "First record of a million, with an index", "million",
           partial(first_reply, "/datasets/million/records.rec?rows={}"), "ms", 100),
    Figure("record-memory", "Memory for each of them", "million", record_memory, "bytes", 32),
    Figure("scan", "slabd index on 400 MB", "training", scan, "x the time of cat", 1.5),
    Figure("pack", "slabd pack on 2,000 files", "classes", pack, "x the time of cp", 1.5),
]
# fmt: on
