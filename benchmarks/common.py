"""What the benchmarks share: timing whole processes, and printing tables."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import classifier
from benchmarks.harness import ROOT
from classifier.core.hardware import has_bfloat16, usable_cores

PHOTO_SETS = ("monkeys", "catsdogs", "casting", "beans", "rps")


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="cnn-workbench-bench-") as folder:
        yield Path(folder)


def timed(command: Sequence[object], **environment: object) -> tuple[float, Any]:
    """Run a process. Returns its seconds, and the JSON on its last line."""
    began = time.perf_counter()
    result = subprocess.run(
        list(map(str, command)),
        cwd=ROOT,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - began
    if result.returncode:
        raise RuntimeError(f"{command} failed:\n{result.stderr[-2000:]}")
    return seconds, json.loads(result.stdout.splitlines()[-1])


class Table:
    """A Markdown table that prints each row as it is measured, and remembers missed targets."""

    misses = 0

    def __init__(self, title: str, *header: str) -> None:
        print(f"\n## {title}\n\n| {' | '.join(header)} | Target met |")
        print("|---" * (len(header) + 1) + "|", flush=True)

    def row(self, *cells: object, met: bool | None) -> None:
        Table.misses += met is False
        verdict = {True: "yes", False: "NO", None: "no target"}[met]
        print(f"| {' | '.join(map(str, cells))} | {verdict} |", flush=True)


def share_bases() -> None:
    """Every scratch data folder finds the bases converted, as the targets assume."""
    os.environ.setdefault("CNN_WORKBENCH_BASES", str(classifier.Workspace.default().bases))
    classifier.fetch_bases()


def run_parts(usage: str | None, **parts: Callable[[Path, Path], None]) -> None:
    """A benchmark's command line. Each part is given the datasets' folder, and a scratch one."""
    parser = argparse.ArgumentParser(description=usage)
    parser.add_argument("data", type=Path, help="the folder with the datasets' archives")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    print(f"{usable_cores()} cores, {'with' if has_bfloat16() else 'without'} bfloat16")
    share_bases()
    with scratch() as work:
        for name in arguments.only:
            parts[name](arguments.data.resolve(), work)
    sys.exit(Table.misses > 0)
