"""The three servers on loopback, and the client that loads them."""

import getpass
import gzip
import http.client
import os
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))
NGINX = shutil.which("nginx") or "/usr/sbin/nginx"
NGINX_CONFIG = """
daemon off; user {user}; worker_processes {cores}; pid nginx.pid;
events {{}}
http {{
    access_log off; sendfile on; tcp_nopush on; keepalive_requests 1000000000;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    ssl_certificate cert.pem; ssl_certificate_key key.pem; ssl_protocols TLSv1.3;
    server {{ listen 127.0.0.1:{port} reuseport {ssl}; root .; }}
}}
"""


class Failure(Exception):
    """A row could not be measured."""


def run(*command: str | Path, text: bytes = b"") -> bytes:
    done = subprocess.run(command, input=text, capture_output=True)
    if done.returncode:
        raise Failure(done.stderr.decode().strip() or f"{command[0]} failed")
    return done.stdout


@dataclass(frozen=True)
class Load:
    replies: int
    size: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.replies / self.seconds


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int
    transport: str  # "plain", "tls" or "gzip"
    scratch: Path

    def get(self, target: str) -> bytes:
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        if self.transport == "tls":
            trust = ssl.create_default_context(cafile=self.scratch / "cert.pem")
            link = http.client.HTTPSConnection(link.host, link.port, timeout=120, context=trust)
        accepted = "gzip" if self.transport == "gzip" else "identity"
        try:
            link.request("GET", target, headers={"Accept-Encoding": accepted})
            reply = link.getresponse()
            body = reply.read()
        finally:
            link.close()
        if reply.status != 200:
            raise Failure(f"{reply.status} for {target[:200]}: {body[:200]!r}")
        return gzip.decompress(body) if reply.getheader("Content-Encoding") else body

    def load(self, targets: Sequence[str], clients: int, seconds: float) -> Load:
        settings = map(str, (self.port, clients, seconds, self.transport))
        output = run(self.scratch / "load", *settings, text="\n".join(targets).encode()).split()
        return Load(int(output[0]), int(output[1]), float(output[2]))

    def memory(self, field: str) -> int:
        """In bytes: VmRSS is what is resident, and VmHWM the most that ever was."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.split(f"{field}:")[1].split()[0])


@contextmanager
def running(command: Sequence[str | Path], **variables: str) -> Iterator[subprocess.Popen[bytes]]:
    """What the process logs is shown only if it stops by itself."""
    environment = os.environ | variables
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment) as process,
    ):
        try:
            yield process
        finally:
            if process.poll() is not None:
                log.seek(0)
                sys.stderr.write(log.read())
            process.terminate()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def await_answer(server: Server, target: str) -> Server:
    deadline = time.monotonic() + 60
    while server.process.poll() is None and time.monotonic() < deadline:
        try:
            server.get(target)
            return server
        except ConnectionError:
            time.sleep(0.05)
    raise Failure(f"{server.process.args!r} did not start")


class Lab(ExitStack):
    """Starts servers. The peers are kept until it is closed; slabd starts afresh each time."""

    def __init__(self, program: Path) -> None:
        super().__init__()
        self.program = program
        self.scratch = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.cert, self.key = self.scratch / "cert.pem", self.scratch / "key.pem"
        self.static = self.scratch / "static"
        self.peers: dict[tuple[Path | None, str], Server] = {}
        run("cc", "-O2", "-D_GNU_SOURCE", HERE / "load.c", "-lgnutls", "-o", self.scratch / "load")
        request = (
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=bench -addext subjectAltName=IP:127.0.0.1"
        )
        run("openssl", *request.split(), "-out", self.cert, "-keyout", self.key)

    @contextmanager
    def slabd(self, root: Path, transport: str = "plain", *options: str) -> Iterator[Server]:
        extra: dict[str, list[str | Path]] = {
            "plain": [],
            "tls": ["--tls-cert", self.cert, "--tls-key", self.key],
            "gzip": ["--gzip", "always"],
        }
        command = [self.program, "serve", root, "--listen=127.0.0.1:0", *extra[transport], *options]
        with running(command) as process:
            url = process.stdout.readline() if process.stdout else b""
            if not url.startswith(b"http"):
                process.wait()
                raise Failure("slabd did not start")
            yield Server(process, int(url.rsplit(b":", 1)[1]), transport, self.scratch)

    def h5grove(self, root: Path, transport: str) -> Server:
        if (root, transport) not in self.peers:
            port = free_port()
            options = (
                f"--host 127.0.0.1 --port {port} --workers {CORES} --loop uvloop --http httptools"
            )
            command: list[str | Path] = [
                sys.executable,
                "-m",
                "uvicorn",
                "peer:app",
                *options.split(),
            ]
            command += [
                "--app-dir",
                HERE,
                "--log-level=warning",
                "--timeout-worker-healthcheck=120",
            ]
            if transport == "tls":
                command += ["--ssl-certfile", self.cert, "--ssl-keyfile", self.key]
            started = running(command, BENCH_ROOT=str(root), BENCH_TRANSPORT=transport)
            server = Server(self.enter_context(started), port, transport, self.scratch)
            self.peers[root, transport] = await_answer(server, "/")
            time.sleep(1)  # for the other workers
        return self.peers[root, transport]

    def nginx(self, transport: str, size: int, count: int) -> Server:
        """Serves `count` files of `size` bytes: /static/0 and so on."""
        shutil.rmtree(self.static, ignore_errors=True)
        self.static.mkdir()
        for index in range(count):
            (self.static / str(index)).write_bytes(os.urandom(size))
        os.sync()
        if (None, transport) not in self.peers:
            port, config = free_port(), self.scratch / f"{transport}.conf"
            secure = "ssl" if transport == "tls" else ""
            config.write_text(
                NGINX_CONFIG.format(user=getpass.getuser(), cores=CORES, port=port, ssl=secure)
            )
            started = running([NGINX, "-p", self.scratch, "-c", config, "-e", "stderr"])
            server = Server(self.enter_context(started), port, transport, self.scratch)
            self.peers[None, transport] = await_answer(server, "/static/0")
        return self.peers[None, transport]
