"""Many connections, slow readers, long scans and waiters, with small requests among them."""

import itertools
import select
import socket
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from http.client import HTTPResponse

import h5py
import numpy as np
from servers import Failure
from stage import PATIENCE, SMALL, Stage, duration, request

CONNECTIONS, SLOW_READERS, WAITERS = 9990, 3000, 1000
DOWNLOAD = "/datasets/frames.h5/data?rows=1500:1600"  # 105 MB from gzip chunks
SCAN = "/datasets/frames.h5/data?rows={}:{}&reduce=stats"  # 1 MB a row
BAND = "/datasets/awkward.h5/band?rows=:256"  # 101 MB across 403 MB of chunks


def connections(text: str, stage: Stage) -> str:
    stage.start("")
    stage.crowd([text] * CONNECTIONS)
    stage.await_gauge("connections", CONNECTIONS)
    return f"{stage.probe()}; {stage.peak()}"


def trickle(links: list[socket.socket]) -> None:
    """Reads 4 kB a second from each."""
    for group in itertools.cycle(itertools.batched(links, len(links) // 100, strict=False)):
        for link in group:
            link.recv(4096)
        time.sleep(0.01)


def slow_readers(stage: Stage) -> str:
    stage.start("frames.h5 plain.h5")
    kinds = ["frames.h5/data?", "frames.h5/data?format=json&", "plain.h5/data?"]
    targets = [f"/datasets/{kinds[i % 3]}rows={i % 50}:" for i in range(SLOW_READERS)]
    links = stage.crowd([request(target) for target in targets])
    stage.in_background(partial(trickle, links))
    surge = f"while the sockets fill, {stage.probe()}"
    return f"{surge}; then {stage.probe()}; 105 MB in {stage.time(DOWNLOAD)}; {stage.peak()}"


def stalled(needs: str, target: str, count: int, stage: Stage) -> str:
    """Clients ask for the target and read nothing. Then one more does read it."""
    stage.start(f"frames.h5 {needs}")
    stage.crowd([request(target)] * count)
    figures = f"{stage.probe()}; 105 MB in {stage.time(DOWNLOAD)}"
    return f"{figures}; the same reply in {stage.time(target)}; {stage.peak()}"


def scans(stage: Stage) -> str:
    stage.start("frames.h5")
    targets = [SCAN.format(row, row + 600) for row in range(1000)]
    stage.in_background(partial(stage.server.load, targets, 16, stage.seconds))
    stage.await_gauge("connections", 16)
    return f"{stage.probe()}; {stage.peak()}"


def status_of(link: socket.socket) -> int:
    with HTTPResponse(link) as reply:
        reply.begin()
        return reply.status


def overload(stage: Stage) -> str:
    stage.start("frames.h5", "--first-byte-timeout=3")
    start = time.monotonic()
    links = stage.crowd([request(SCAN.format(row, row + 50)) for row in range(500)])
    counts = sorted(Counter(map(status_of, links)).items())
    outcomes = ", ".join(f"{count} got {status}" for status, count in counts)
    return f"{outcomes}, all within {duration(time.monotonic() - start)}; {stage.peak()}"


def wake(links: list[socket.socket], rows: h5py.Dataset) -> float:
    """Appends a row. Gives the time from its flush until the last of the waiters has a reply."""
    value = np.float64(len(rows))
    with select.epoll() as poller:
        for link in links:
            poller.register(link, select.EPOLLIN | select.EPOLLONESHOT)
        rows.resize((len(rows) + 1,))
        rows[-1] = value
        rows.flush()
        start, answered = time.monotonic(), 0
        while answered < len(links):
            if not (events := poller.poll(PATIENCE)):
                raise Failure("a waiter was never woken")
            answered += len(events)
        seconds = time.monotonic() - start
    for link in links:
        with HTTPResponse(link) as reply:
            reply.begin()
            if reply.read() != value.tobytes():
                raise Failure(f"a waiter got a wrong reply, with status {reply.status}")
    return seconds


def waiters(targets: int, stage: Stage) -> str:
    stage.start("")
    path = stage.root / "live.h5"
    stage.callback(path.unlink)
    file = stage.enter_context(h5py.File(path, "w", libver="latest"))
    rows = file.create_dataset("rows", (0,), "f8", maxshape=(None,), chunks=(1024,))
    file.swmr_mode = True
    links, wakes = stage.crowd([""] * WAITERS), []
    for row in range(9):
        for index, link in enumerate(links):
            wait = 100 + index % targets / 10
            link.sendall(request(f"/datasets/live.h5/rows?rows={row}:&wait={wait}").encode())
        stage.await_gauge("waiters", WAITERS)
        if row == 0:
            latency = stage.probe()
        wakes.append(wake(links, rows))
    wakes.sort()
    woken = f"all woken in {duration(wakes[len(wakes) // 2])}, at worst {duration(wakes[-1])}"
    return f"{latency}; {woken}; {stage.peak()}"


SCENARIOS: dict[str, Callable[[Stage], str]] = {
    "silent": partial(connections, ""),
    "half-sent": partial(connections, request(SMALL)[:-6]),
    "kept-alive": partial(connections, request(SMALL)),
    "slow-readers": slow_readers,
    "stalled-bands": partial(stalled, "awkward.h5", BAND, 8),
    "stalled-listings": partial(stalled, "million", "/datasets/million/links.h5?limit=100000", 10),
    "scans": scans,
    "overload": overload,
    "waiters": partial(waiters, 1),
    "distinct-waiters": partial(waiters, WAITERS),
}
