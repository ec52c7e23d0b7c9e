"""A long mixed load, while a file is replaced and clients leave. Every reply is checked."""

import os
import shutil
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from random import Random

from servers import Failure
from stage import Stage, request

CLIENTS, PAUSE, SAMPLES, VARIANTS = 6, 0.05, 10, 300
TARGETS = [
    "/datasets/tree.h5/group_1/data_{}",
    "/datasets/tree.h5/group_2?after=data_{}",
    "/datasets/small/{}0.h5/data?format=json",
    "/datasets/small/{}1.h5/data?format=png",
    "/datasets/virtual.h5/data?rows={}:300:20",
    "/datasets/frames.h5/data?rows={}",
    "/datasets/frames.h5/data?rows={}&reduce=stats",
    "/datasets/plain.h5/data?rows={}:400",
    "/datasets/tables.h5/trades?rows={}:5000&where=price>101&format=csv",
    "/datasets/tables.h5/strings?rows={}:5000",
    "/datasets/training/train.rec?key={}",
    "/datasets/training/train.rec?rows=4000:&wait=0.0{}",
    "/datasets/replaced.h5/data?rows=:{}",
    "/h5grove/meta?file=tree.h5&path=/group_3/data_{}",
    "/zarr/frames.h5/data/c/{}/0/0",
]
ABANDONED = ["/datasets/frames.h5/data?rows={}:", "/datasets/plain.h5/data?rows={}:&format=json"]


def replace_file(stage: Stage, name: str) -> None:
    shutil.copy(stage.root / "small/0.h5", stage.root / name)
    os.rename(stage.root / name, stage.root / "replaced.h5")


def keep_asking(stage: Stage, checksums: dict[str, int], deadline: float, seed: int) -> int:
    rng, count = Random(seed), 0
    while time.monotonic() < deadline:
        target = rng.choice(TARGETS).format(rng.randrange(1, VARIANTS))
        checksum = zlib.crc32(stage.server.get(target))
        if checksums.setdefault(target, checksum) != checksum:
            raise Failure(f"{target} gave two different replies")
        count += 1
        if count % 20 == 0:
            replace_file(stage, f".new{seed}")
        if count % 50 == 0:
            with stage.connect(request(rng.choice(ABANDONED).format(count % VARIANTS))) as link:
                link.recv(rng.choice([0, 100_000]))
        time.sleep(PAUSE)
    return count


def soak(stage: Stage) -> str:
    needs = "virtual.h5 frames.h5 plain.h5 tables.h5 training"
    stage.start(needs, "--cache=64M", "--open-files=128")
    replace_file(stage, ".new")
    stage.callback((stage.root / "replaced.h5").unlink)
    process, deadline = stage.server.process, time.monotonic() + stage.seconds
    checksums: dict[str, int] = {}
    memory, descriptors = [], []
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(keep_asking, stage, checksums, deadline, i) for i in range(CLIENTS)]
        for _ in range(SAMPLES):
            time.sleep(stage.seconds / SAMPLES)
            memory.append(stage.server.memory("VmRSS") >> 20)
            descriptors.append(len(os.listdir(f"/proc/{process.pid}/fd")))
        count = sum(client.result() for client in clients)
    process.terminate()
    if process.wait():
        raise Failure(f"slabd exited with status {process.returncode}")
    return f"{count:,} replies; MiB at each tenth: {memory}; descriptors: {descriptors}"
