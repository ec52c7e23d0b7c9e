"""Runs bounded load scenarios against slabd on loopback, and prints their figures as Markdown.

The exit status is 1 if a reply was wrong or the server failed. No figure is held against a limit.
"""

import argparse
import os
import resource
import signal
import sys
from http.client import HTTPException
from pathlib import Path

import crowds
import sizes
import soak
from servers import HERE, Failure, Lab
from stage import Stage

TOP = HERE.parents[1]
SCENARIOS = crowds.SCENARIOS | sizes.SCENARIOS | {"soak": soak.soak}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./run reliability", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help=f"of {', '.join(SCENARIOS)} (default: all but soak)")
    add("--seconds", type=float, default=4, help="of each load, or of the soak (default: 4)")
    add("--data", type=Path, default=TOP / "build-bench", help="keeps the generated files")
    add("--slabd", type=Path, default=os.environ.get("SLABD", TOP / "build/service/slabd"))
    options = parser.parse_args()
    if unknown := set(options.names) - set(SCENARIOS):
        parser.error(f"there is no scenario {unknown.pop()}")
    return options


def main() -> int:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    status = 0
    print("| Scenario | Figures |\n|---|---|")
    with Lab(options.slabd.resolve()) as lab:
        for name in options.names or [name for name in SCENARIOS if name != "soak"]:
            try:
                with Stage(lab, options.data.resolve(), options.seconds) as stage:
                    figures = SCENARIOS[name](stage)
            except (Failure, OSError, HTTPException) as failure:
                figures, status = f"**failed**: {failure!r}", 1
            print(f"| {name} | {figures} |", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
