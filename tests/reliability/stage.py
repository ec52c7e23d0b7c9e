"""What a scenario works with: a fresh server, raw clients, and a probe of small requests."""

import multiprocessing
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path

import data
from servers import Failure, Lab, Server

SMALL = "/datasets/tree.h5/group_0/data_0?rows=:"
PROBE_PAUSE = 0.002
PATIENCE = 120
WINDOW = 32 << 10  # or the clients' own buffers would exhaust the kernel's memory for TCP


def request(target: str) -> str:
    return f"GET {target} HTTP/1.1\r\nHost: localhost\r\n\r\n"


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.1f} ms" if seconds < 1 else f"{seconds:.1f} s"


class Stage(ExitStack):
    server: Server

    def __init__(self, lab: Lab, root: Path, seconds: float) -> None:
        super().__init__()
        self.lab, self.root, self.seconds = lab, root, seconds

    def start(self, needs: str, *options: str) -> None:
        """`needs` names files of the benchmark's data."""
        for name in ("tree.h5", *needs.split()):
            data.provide(self.root, name)
        self.server = self.enter_context(self.lab.slabd(self.root, "plain", *options))
        self.server.get(SMALL)

    def connect(self, text: str) -> socket.socket:
        link = socket.socket()
        link.settimeout(PATIENCE)
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, WINDOW)
        link.connect(("127.0.0.1", self.server.port))
        link.sendall(text.encode())
        return link

    def crowd(self, texts: list[str]) -> list[socket.socket]:
        """Connections that stay open until the scenario ends."""
        return [self.enter_context(self.connect(text)) for text in texts]

    def in_background(self, action: Callable[[], object]) -> None:
        """In a process of its own, so that it never delays the probe's interpreter."""
        process = multiprocessing.get_context("fork").Process(target=action)
        process.start()
        self.callback(process.join)
        self.callback(process.kill)

    def gauge(self, name: str) -> int:
        return int(self.server.get("/metrics").decode().split(f"\nslabd_{name} ")[1].split()[0])

    def await_gauge(self, name: str, least: int) -> None:
        deadline = time.monotonic() + PATIENCE
        while self.gauge(name) < least:
            if time.monotonic() > deadline:
                raise Failure(f"{name} never reached {least}")
            time.sleep(0.05)

    def time(self, target: str) -> str:
        return duration(self.server.load([target], 1, 0).seconds)

    def peak(self) -> str:
        return f"peak {self.server.memory('VmHWM') >> 20} MiB"

    def probe(self) -> str:
        """One request at a time, so a stall shows in the worst delay rather than in p99."""
        link = HTTPConnection("127.0.0.1", self.server.port, timeout=PATIENCE)
        self.callback(link.close)
        right, delays = self.server.get(SMALL), []
        deadline = time.monotonic() + self.seconds
        while (start := time.monotonic()) < deadline:
            link.request("GET", SMALL)
            if link.getresponse().read() != right:
                raise Failure("a small request got a wrong reply")
            delays.append(time.monotonic() - start)
            time.sleep(PROBE_PAUSE)
        delays.sort()
        median, tail = delays[len(delays) // 2], delays[len(delays) * 99 // 100]
        return f"p50 {duration(median)}, p99 {duration(tail)}, worst {duration(delays[-1])}"
