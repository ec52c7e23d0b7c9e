"""Measures one row: slabd, its peer and nginx, one after another."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

from questions import Question, agree, ask, ask_for_chunk
from rows import Row
from servers import Failure, Lab, Load, Server, run

QUESTIONS_A_SECOND, CHECKED, ROUNDS = 5000, 2, 3
ENOUGH_OF_NGINX = 0.85


@dataclass(frozen=True)
class Rates:
    """Replies a second."""

    row: Row
    size: int  # of a reply, on average
    ours: float
    peer: float  # these two are 0 where there is none
    nginx: float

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
    """Brings them into the page cache afresh. Pages that scattered reads left there are small, and
    a fifth slower to send, so a row would otherwise depend on those before it."""
    for path in files:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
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


def best_rate(rounds: Sequence[Load]) -> float:
    """The first round only warms up. 0 without any."""
    return max((load.rate for load in rounds[1:]), default=0)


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
        self.lab, self.row, self.root, self.files = lab, row, root, files
        self.seconds = seconds / ROUNDS
        self.transport = row.via if row.via in ("tls", "gzip") else "plain"
        self.questions: list[Question] = []

    def measure(self) -> Rates:
        """The servers take turns, and each counts with its best round, as noise only slows."""
        row = self.row
        read_through(self.files)
        with self.lab.slabd(self.root, self.transport) as server:
            self.draw_questions(server)
            for _ in range(CHECKED):
                self.check(server, self.questions.pop())
            ours, peers, limits = [], [], []
            nginx = None
            for number in range(1 + ROUNDS):
                questions = self.questions[number :: 1 + ROUNDS]
                ours.append(self.measure_slabd(server, questions))
                size = ours[0].size // ours[0].replies
                if row.target:
                    peers.append(self.measure_peer(questions))
                if row.via != "get":
                    nginx = nginx or self.lab.nginx(self.transport, size, row.spread)
                    limits.append(self.measure_nginx(nginx))
        return Rates(row, size, best_rate(ours), best_rate(peers), best_rate(limits))

    def draw_questions(self, server: Server) -> None:
        row, rng = self.row, Random(self.row.name)
        count = 100 + int(QUESTIONS_A_SECOND * min(self.seconds, 3) * (1 + ROUNDS))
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

    def one_by_one(self, requests: Iterable[Callable[[], Load]], files: Sequence[Path]) -> Load:
        """For a cold row, each request finds none of `files` in any cache."""
        loads: list[Load] = []
        deadline = time.monotonic() + self.seconds
        for request in requests:
            evict(files if self.row.via == "cold" else [])
            loads.append(request())
            if time.monotonic() > deadline:
                break
        return Load(len(loads), sum(one.size for one in loads), sum(one.seconds for one in loads))

    def load(self, server: Server, targets: Sequence[str], files: Sequence[Path]) -> Load:
        if self.row.via == "cold":
            return self.one_by_one((partial(server.load, [one], 1, 0) for one in targets), files)
        return server.load(targets, self.row.clients, self.seconds)

    def run_commands(self, commands: Iterable[Sequence[str | Path]]) -> Load:
        return self.one_by_one((partial(timed_command, one) for one in commands), self.files)

    def measure_slabd(self, server: Server, questions: Sequence[Question]) -> Load:
        if self.row.via == "get":
            return self.run_commands(map(self.get_command, questions))
        return self.load(server, [question.ours for question in questions], self.files)

    def measure_peer(self, questions: Sequence[Question]) -> Load:
        if has_peer_in_process(self.row):
            answers = (partial(question.answer_here, self.root) for question in questions)
            return self.one_by_one((partial(timed, answer) for answer in answers), self.files)
        server = self.lab.h5grove(self.root, self.transport)
        targets = [question.theirs for question in questions]
        if self.row.via == "get":
            url = f"http://127.0.0.1:{server.port}"
            return self.run_commands(["curl", "-fsg", "--noproxy", "*", url + t] for t in targets)
        return self.load(server, targets, self.files)

    def measure_nginx(self, server: Server) -> Load:
        rng = Random(self.row.name)
        targets = [f"/static/{rng.randrange(self.row.spread)}" for _ in self.questions]
        return self.load(server, targets, [self.lab.static / "0"])
