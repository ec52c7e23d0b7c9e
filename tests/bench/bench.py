"""Compares slabd with h5grove and nginx on loopback, and prints the results as Markdown.

The exit status is 1 if a row could not be measured or the answers differ. A missed target is only
marked in the table.
"""

import argparse
import os
import signal
import subprocess
import sys
import warnings
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from functools import partial
from http.client import HTTPException
from importlib.metadata import version
from pathlib import Path

import data
from figures import FIGURES, Figure
from rates import ENOUGH_OF_NGINX, Trial, files_under, has_peer_in_process, read_through
from rows import TABLE, Row
from servers import CORES, HERE, NGINX, Failure, Lab

TOP = HERE.parents[1]
DEFAULT_GROUPS = [*(group for group in TABLE if group != "wide"), "figures"]
RATE_COLUMNS = ["Reply", "Clients", "slabd", "Peer", "Ratio", "Of nginx", "Target", "Met"]
FIGURE_COLUMNS = ["slabd", "Limit", "Met"]

type Cells = Callable[[], list[str]]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./run bench", description=__doc__)
    add = parser.add_argument
    groups = ", ".join([*TABLE, "figures"])
    add(
        "names",
        nargs="*",
        default=DEFAULT_GROUPS,
        help=f"rows, patterns like '*/tls', or groups: {groups} (default: all but wide)",
    )
    add(
        "--seconds", type=float, default=3, help="for a server's three rounds in a row (default: 3)"
    )
    add("--list", action="store_true", help="name the rows and stop")
    add(
        "--data", type=Path, default=TOP / "build-bench", help="keeps up to 6 GB of generated files"
    )
    add("--corpus", type=Path, help="a folder of real HDF5 files, for the corpus rows of wide")
    add("--slabd", type=Path, default=os.environ.get("SLABD", TOP / "build/service/slabd"))
    options = parser.parse_args()
    known = [*TABLE, "figures", *(row.name for rows in TABLE.values() for row in rows)]
    known += [figure.name for figure in FIGURES]
    for pattern in options.names:
        if not any(fnmatch(name, pattern) for name in known):
            parser.error(f"no row or group matches {pattern}; see --list")
    return options


def is_chosen(options: argparse.Namespace, group: str, name: str) -> bool:
    return any(pattern == group or fnmatch(name, pattern) for pattern in options.names)


def rounded(value: float) -> str:
    """To three significant digits."""
    return f"{float(f'{value:.3g}'):,g}"


def with_unit(size: int) -> str:
    scale, unit = (1e6, "MB") if size >= 1e6 else (1e3, "kB") if size >= 1e3 else (1, "B")
    return f"{rounded(size / scale)} {unit}"


def verdict(met: bool) -> str:
    return "yes" if met else "**no**"


def rate_cells(lab: Lab, options: argparse.Namespace, row: Row) -> list[str]:
    if row.corpus:
        root = options.corpus.resolve()
        places = [root]
    else:
        root = options.data.resolve()
        places = data.provide(root, row.paths[0].split(":")[0].split("/")[0])
    rates = Trial(lab, row, root, files_under(places), options.seconds).measure()
    peer = "h5py" if has_peer_in_process(row) else "h5grove"
    return [
        with_unit(rates.size),
        str(row.clients),
        f"{rounded(rates.ours)}/s",
        f"{peer} {rounded(rates.peer)}/s" if rates.peer else "",
        f"{rounded(rates.ours / rates.peer)}x" if rates.peer else "",
        f"{rates.ours / rates.nginx:.0%}" if rates.nginx else "",
        f"{row.target:g}x" if row.target else f"{ENOUGH_OF_NGINX:.0%}",
        verdict(rates.met),
    ]


def figure_cells(lab: Lab, options: argparse.Namespace, figure: Figure) -> list[str]:
    root = options.data.resolve()
    read_through(files_under(data.provide(root, figure.needs)))
    value = figure.measure(lab, root)
    return [f"{rounded(value)} {figure.unit}", f"{figure.limit:g}", verdict(value <= figure.limit)]


def print_line(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_table(columns: list[str], lines: Sequence[tuple[Row | Figure, Cells]]) -> int:
    """Measures as it goes. Returns the number of failures."""
    failures = 0
    if lines:
        print()
        print_line("Row", "Case", *columns)
        print_line("---", "---", *["---:"] * len(columns))
    for case, measure in lines:
        try:
            cells = measure()
        except (Failure, OSError, HTTPException, subprocess.CalledProcessError) as failure:
            print(f"{case.name}: {failure}", file=sys.stderr)
            cells = [""] * (len(columns) - 1) + ["**failed**"]
            failures += 1
        print_line(case.name, case.title, *cells)
    return failures


def describe_run(seconds: float) -> str:
    processor = subprocess.getoutput("LC_ALL=C lscpu | sed -n 's/^Model name: *//p'")
    nginx = subprocess.getoutput(f"{NGINX} -v").rpartition("/")[2]
    peers = ", ".join(f"{name} {version(name)}" for name in ("h5grove", "h5py", "orjson"))
    congestion = Path("/proc/sys/net/ipv4/tcp_congestion_control").read_text().strip()
    return (
        f"{CORES} cores of {processor}, TCP {congestion}, {seconds:g} s a row; "
        f"{peers}, nginx {nginx}."
    )


def main() -> int:
    options = parse_options()
    rows = [
        row
        for group, members in TABLE.items()
        for row in members
        if is_chosen(options, group, row.name) and (options.corpus or not row.corpus)
    ]
    figures = [figure for figure in FIGURES if is_chosen(options, "figures", figure.name)]
    if options.list:
        cases: list[Row | Figure] = [*rows, *figures]
        print("\n".join(f"{case.name:20} {case.title}" for case in cases))
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    warnings.filterwarnings("ignore", "Numcodecs codecs are not in the Zarr")
    print(describe_run(options.seconds))
    with Lab(options.slabd.resolve()) as lab:
        rates = [(row, partial(rate_cells, lab, options, row)) for row in rows]
        others = [(figure, partial(figure_cells, lab, options, figure)) for figure in figures]
        return min(1, print_table(RATE_COLUMNS, rates) + print_table(FIGURE_COLUMNS, others))


if __name__ == "__main__":
    sys.exit(main())
