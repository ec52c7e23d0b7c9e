"""Measures one row: slabd, its peer and nginx, one after another."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from questions import Question, agree, ask, ask_for_chunk
from rows import Row
from servers import Failure, Lab, Load, Server, run

QUESTIONS_A_SECOND, CHECKED = 10_000, 2
ENOUGH_OF_NGINX = 0.85


@dataclass(frozen=True)
class Rates:
    """Replies a second."""

    row: Row
    size: int  # of a reply, on average
    ours: float
    peer: float | None
    nginx: float | None

    @property
    def met(self) -> bool:
        if self.nginx and self.ours >= ENOUGH_OF_NGINX * self.nginx:
            return True
        return bool(self.peer and self.row.target and self.ours >= self.row.target * self.peer)


def has_peer_in_process(row: Row) -> bool:
    return bool(row.script) or ".rec:" in "".join(row.paths[:1])


def files_under(paths: Iterable[Path]) -> list[Path]:
    return [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]


def read_through(files: Iterable[Path]) -> None:
    """Brings them into the page cache."""
    for path in files:
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass


def evict(files: Iterable[Path]) -> None:
    """From the page cache, and by a new change time also from slabd's."""
    for path in files:
        with path.open("rb") as file:
            about = os.fstat(file.fileno())
            os.utime(file.fileno(), ns=(about.st_atime_ns, about.st_mtime_ns))
            os.fdatasync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def timed(action: Callable[[], bytes]) -> Load:
    start = time.perf_counter()
    size = len(action())
    return Load(1, size, time.perf_counter() - start)


def timed_command(command: Sequence[str | Path]) -> Load:
    """Python would be slow to read the output, so only a second run does that, for its size."""
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    seconds = time.perf_counter() - start
    return Load(1, len(run(*command)), seconds)


class Trial:
    def __init__(self, lab: Lab, row: Row, root: Path, files: Sequence[Path], seconds: float):
        self.lab, self.row, self.root, self.files, self.seconds = lab, row, root, files, seconds
        self.transport = row.via if row.via in ("tls", "gzip") else "plain"
        self.questions: list[Question] = []

    def measure(self) -> Rates:
        row = self.row
        read_through(self.files)
        with self.lab.slabd(self.root, self.transport) as server:
            self.draw_questions(server)
            for _ in range(CHECKED):
                self.check(server, self.questions.pop())
            ours = self.measure_slabd(server)
        size = ours.size // ours.replies
        peer = self.measure_peer().rate if row.target else None
        nginx = self.measure_nginx(size).rate if row.via != "get" else None
        return Rates(row, size, ours.rate, peer, nginx)

    def draw_questions(self, server: Server) -> None:
        row, rng = self.row, Random(self.row.name)
        count = 100 + int(QUESTIONS_A_SECOND * min(self.seconds, 10))
        if row.via == "zarr":
            metadata = json.loads(server.get(f"/zarr/{row.paths[0].replace(':', '/')}/zarr.json"))
            self.questions = [ask_for_chunk(row, metadata, rng) for _ in range(count)]
        else:
            self.questions = [ask(row, self.root, rng) for _ in range(count)]

    def check(self, server: Server, question: Question) -> None:
        if self.row.via == "get":
            ours = run(*self.get_command(question))
        else:
            ours = question.answer_of(server)
        if has_peer_in_process(self.row):
            theirs = question.answer_here(self.root)
        else:
            theirs = self.lab.h5grove(self.root, self.transport).get(question.theirs)
        if not agree(self.row, ours, theirs):
            raise Failure(f"the answers to {question.ours[:200]} differ")

    def get_command(self, question: Question) -> list[str | Path]:
        target = f"{self.root}/{question.ours.removeprefix('/datasets/')}"
        return [self.lab.program, "get", target]

    def in_parallel(self, server: Server, targets: Sequence[str]) -> Load:
        """Warms up on other requests than those that are timed."""
        half = len(targets) // 2
        server.load(targets[:half], self.row.clients, self.seconds / 2)
        return server.load(targets[half:], self.row.clients, self.seconds)

    def one_by_one(self, answer: Callable[[Question], Load], files: Sequence[Path]) -> Load:
        """For a cold row, each request finds none of `files` in any cache."""
        loads: list[Load] = []
        deadline = time.monotonic() + self.seconds
        for question in self.questions:
            evict(files if self.row.via == "cold" else [])
            loads.append(answer(question))
            if time.monotonic() > deadline:
                break
        return Load(len(loads), sum(one.size for one in loads), sum(one.seconds for one in loads))

    def measure_slabd(self, server: Server) -> Load:
        if self.row.via == "get":
            return self.one_by_one(lambda q: timed_command(self.get_command(q)), self.files)
        if self.row.via == "cold":
            return self.one_by_one(lambda q: server.load([q.ours], 1, 0), self.files)
        return self.in_parallel(server, [question.ours for question in self.questions])

    def measure_peer(self) -> Load:
        if has_peer_in_process(self.row):
            return self.one_by_one(lambda q: timed(lambda: q.answer_here(self.root)), self.files)
        server = self.lab.h5grove(self.root, self.transport)
        if self.row.via == "get":
            url = f"http://127.0.0.1:{server.port}"
            return self.one_by_one(
                lambda q: timed_command(["curl", "-fsg", "--noproxy", "*", url + q.theirs]),
                self.files,
            )
        if self.row.via == "cold":
            return self.one_by_one(lambda q: server.load([q.theirs], 1, 0), self.files)
        return self.in_parallel(server, [question.theirs for question in self.questions])

    def measure_nginx(self, size: int) -> Load:
        server = self.lab.nginx(self.transport, size, self.row.spread)
        rng = Random(self.row.name)
        targets = [f"/static/{rng.randrange(self.row.spread)}" for _ in self.questions]
        if self.row.via == "cold":
            files = files_under([self.lab.static])
            return self.one_by_one(lambda _: server.load(targets, 1, 0), files)
        return self.in_parallel(server, targets)
