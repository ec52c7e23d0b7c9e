"""Jobs at ten times the usual size beside the usual one, and requests past the limits."""

import os
import resource
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import data
import h5py
import numpy as np
from crowds import status_of
from servers import Failure
from stage import Stage, duration, request

SIZES = (1, 10)


def write_sized(path: Path, size: int) -> None:
    """A folder's files are hard links to a few, which keeps them off the disk."""
    (path / "files").mkdir(parents=True)
    for index in range(size * 10_000):
        if index % 1000 == 0:
            h5py.File(first := path / f"files/{index}.h5", "w").close()
        else:
            os.link(first, path / f"files/{index}.h5")
    with h5py.File(path / "large.h5", "w", libver="latest") as file:
        sparse = file.create_dataset("sparse", (size * 25_000, 100_000), "f4", chunks=(100, 1000))
        for row in range(0, len(sparse), 2500):
            sparse[row, 0] = 1
        links, holder = file.create_group("links"), file.create_group("attributes")
        target, scalar = file.create_dataset("one", data=1), h5py.h5s.create(h5py.h5s.SCALAR)
        for index in range(size * 100_000):
            h5py.h5o.link(target.id, links.id, b"%d" % index)
            attribute = h5py.h5a.create(holder.id, b"%d" % index, h5py.h5t.STD_I64LE, scalar)
            attribute.write(np.array(index))


def sized(path: Path, rng: Any) -> None:
    for size in SIZES:
        write_sized(path / str(size), size)


data.folder(sized)


def growth(target: str, stage: Stage) -> str:
    """The first reply of a new server, at each size."""
    figures = []
    for size in SIZES:
        with Stage(stage.lab, stage.root, stage.seconds) as fresh:
            fresh.start("sized")
            figures.append(f"{fresh.time(f'/datasets/sized/{size}/{target}')}, {fresh.peak()}")
    return "; ten times that: ".join(figures)


def limits(stage: Stage) -> str:
    stage.start("sized awkward.h5", "--max-chunk=256M", "--threads=2")
    cap = stage.server.memory("VmSize") + (512 << 20)
    resource.prlimit(stage.server.process.pid, resource.RLIMIT_AS, (cap, cap))
    sparse = "sized/10/large.h5/sparse"
    targets = [
        "sized/10/large.h5?depth=17",
        "sized/10/large.h5/links?limit=100001",
        "sized/1/large.h5?depth=2&limit=100000",
        f"{sparse}?rows={'1,' * 10_001}",
        f"{sparse}?reduce=histogram&bins=100001",
        f"{sparse}?reduce=mean&to=9000,9000",
        f"{sparse}?format=png",
        f"{sparse}?rows=0:&wait=301",
        "awkward.h5/huge?rows=0",
    ]
    slowest = 0.0
    for target in targets:
        start = time.monotonic()
        with stage.connect(request(f"/datasets/{target}")) as link:
            if (status := status_of(link)) != 400:
                raise Failure(f"{status} for {target[:80]}")
        slowest = max(slowest, time.monotonic() - start)
    return f"{len(targets)} refused, the slowest in {duration(slowest)}; {stage.peak()}"


SCENARIOS: dict[str, Callable[[Stage], str]] = {
    "folder-page": partial(growth, "files"),
    "folder": partial(growth, "files?limit=100000"),
    "links": partial(growth, "large.h5/links"),
    "attributes": partial(growth, "large.h5/attributes"),
    "sparse-stats": partial(growth, "large.h5/sparse?reduce=stats"),
    "sparse-image": partial(growth, "large.h5/sparse?reduce=max&to=512,512"),
    "sparse-column": partial(growth, "large.h5/sparse?select=:,0"),
    "limits": limits,
}
