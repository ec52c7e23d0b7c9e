"""Runs the real slabd, whose path is in $SLABD, for the checks with real clients."""

import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def serve() -> Iterator[Callable[..., str]]:
    """`serve(root, *options)` starts a server on a free loopback port and returns its URL."""
    servers: list[subprocess.Popen[str]] = []

    def start(root: Path | str, *options: str) -> str:
        command = [os.environ["SLABD"], "serve", str(root), "--listen", "127.0.0.1:0", *options]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        servers.append(server)
        assert server.stdout is not None
        url: str = server.stdout.readline().strip()
        assert url.startswith("http"), "slabd did not start"
        return url

    yield start
    for server in servers:
        server.terminate()
    for server in servers:
        server.communicate(timeout=60)
    assert [server.returncode for server in servers] == [0] * len(servers)
