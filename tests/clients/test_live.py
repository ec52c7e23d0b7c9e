"""Follows files while another process writes them. Run as a script, it is that writer."""

import os
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import h5py
import httpx
import numpy as np
import pytest

WIDTH = 50
ROWS = 3000
PATIENCE = 60  # seconds, after which a follower is taken to be stuck
STORAGE = {"plain": {}, "gzip": {"compression": "gzip", "shuffle": True}}
CLIENT = httpx.Client(trust_env=False, timeout=PATIENCE)


def rows(start, end):
    """No value is zero, so a row that is still fill cannot pass for a written one."""
    return np.arange(start * WIDTH + 1, end * WIDTH + 1, dtype="<f8").reshape(-1, WIDTH)


def write(path, storage):
    """For each number on standard input, appends rows in small steps until there are that many."""
    with h5py.File(path, "w", libver="latest") as file:
        data = file.create_dataset(
            "data",
            (0, WIDTH),
            "<f8",
            maxshape=(None, WIDTH),
            chunks=(16, WIDTH),
            **STORAGE[storage],
        )
        file.swmr_mode = True
        print("ready", flush=True)
        for line in sys.stdin:
            while (start := len(data)) < int(line):
                end = min(start + 1 + start % 7, int(line))
                data.resize(end, axis=0)
                data[start:] = rows(start, end)
                data.flush()


@contextmanager
def writer(path, storage):
    command = [sys.executable, __file__, str(path), storage]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            process.kill()


def grow(process, length):
    print(length, file=process.stdin, flush=True)


def tail(url, start, wait):
    """The rows from `start` on, which are checked. None if the server asks for another try."""
    reply = CLIENT.get(url, params={"rows": f"{start}:", "wait": wait})
    if reply.status_code == 503:
        return None
    assert reply.status_code == 200, reply.text
    got = np.frombuffer(reply.content, "<f8").reshape(-1, WIDTH)
    assert reply.headers["X-Rows"] == f"{start}:{start + len(got)}"
    np.testing.assert_array_equal(got, rows(start, start + len(got)))
    return got


def follow(url, length):
    seen, deadline = 0, time.monotonic() + PATIENCE
    while seen < length:
        assert time.monotonic() < deadline
        got = tail(url, seen, wait=5)
        seen += 0 if got is None else len(got)
    return seen


@pytest.fixture(scope="module")
def live(serve, tmp_path_factory):
    """`live(name)` gives a file's path and its URL."""
    folder = tmp_path_factory.mktemp("live")
    base = serve(folder)
    return lambda name: (folder / name, f"{base}/datasets/{name}")


@pytest.mark.parametrize("storage", STORAGE)
def test_followers_see_each_row_once(live, storage):
    path, url = live(f"followed-{storage}.h5")
    with writer(path, storage) as process, ThreadPoolExecutor() as pool:
        followers = [pool.submit(follow, f"{url}/data", ROWS) for _ in range(3)]
        grow(process, ROWS)
        assert [follower.result() for follower in followers] == [ROWS] * 3


@pytest.mark.parametrize("storage", STORAGE)
def test_last_rows_and_statistics_are_never_torn(live, storage):
    path, url = live(f"polled-{storage}.h5")
    with writer(path, storage) as process:
        grow(process, ROWS)
        length, deadline = 0, time.monotonic() + PATIENCE
        while length < ROWS:
            assert time.monotonic() < deadline
            last, stats = (
                CLIENT.get(f"{url}/data?{query}") for query in ("rows=-100:", "reduce=stats")
            )
            assert {last.status_code, stats.status_code} <= {200, 503}, (last.text, stats.text)
            if last.status_code == 200:
                length = int(last.headers["X-Total-Rows"])
                assert last.content == rows(max(length - 100, 0), length).tobytes()
            if stats.status_code == 200 and (count := stats.json()["count"]):
                assert stats.json()["mean"] == (count + 1) / 2


@pytest.mark.parametrize("storage", STORAGE)
def test_rows_outlive_a_killed_writer(live, storage):
    path, url = live(f"killed-{storage}.h5")
    with writer(path, storage) as process:
        grow(process, 10**9)
        seen = follow(f"{url}/data", 500)
    left = tail(f"{url}/data", 0, wait=0)
    assert len(left) >= seen
    assert len(tail(f"{url}/data", len(left), wait=1)) == 0


def test_a_waiter_wakes_when_the_file_is_replaced(live):
    (path, url), (other, _) = live("replaced.h5"), live(".replacement.h5")
    with h5py.File(other, "w") as file:
        file["data"] = rows(0, 30)
    with writer(path, "plain") as process, ThreadPoolExecutor() as pool:
        grow(process, 10)
        follow(f"{url}/data", 10)
        version = CLIENT.get(f"{url}/data?rows=0").headers["X-Version"]
        waiter = pool.submit(tail, f"{url}/data", 10, PATIENCE // 2)
        with pytest.raises(TimeoutError):
            waiter.result(timeout=0.3)
        os.replace(other, path)
        assert len(waiter.result()) == 20
        assert CLIENT.get(f"{url}/data?rows=0&version={version}").status_code == 412


def record(index):
    payload = bytes([index % 200]) * (1 + index * 37 % 300)
    return struct.pack("<II", 0xCED7230A, len(payload)) + payload + bytes(-len(payload) % 4)


def append_in_pieces(path, content):
    """Most pieces end inside a record, or inside its header."""
    with path.open("ab", buffering=0) as file:
        for start in range(0, len(content), 101):
            file.write(content[start : start + 101])
            time.sleep(0.001)


def test_a_growing_recordio_file_gives_whole_records_once(live):
    path, url = live("growing.rec")
    records = [record(index) for index in range(400)]
    path.write_bytes(records[0])
    with ThreadPoolExecutor() as pool:
        appending = pool.submit(append_in_pieces, path, b"".join(records[1:]))
        seen, deadline = 0, time.monotonic() + PATIENCE
        while seen < len(records):
            assert time.monotonic() < deadline
            reply = CLIENT.get(url, params={"rows": f"{seen}:", "wait": 5, "format": "recordio"})
            assert reply.status_code == 200, reply.text
            end = int(reply.headers["X-Total-Rows"])
            assert reply.content == b"".join(records[seen:end])
            seen = end
        appending.result()


if __name__ == "__main__":
    write(*sys.argv[1:])
