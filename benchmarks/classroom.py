"""Thirty students at once on a real server. Each browses, trains and predicts an upload.

python benchmarks/classroom.py [DATA] [--json] [--scenario fast|tiny]
"""

import argparse
import json
import random
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

sys.path[0] = str(Path(__file__).resolve().parent.parent)  # So that it also runs as a file.

import numpy as np
import psutil

import classifier
from benchmarks import harness
from benchmarks.common import Table, scratch, share_bases
from benchmarks.visitor import ProtocolVisitor
from classifier.classroom import handouts
from classifier.classroom.room import Room
from classifier.jobs import queue

_ALLOWED_SECONDS = {"fast": 90, "tiny": 360}
_THINKING_SECONDS = (1, 3)


class BrowserVisitor:
    """The same steps in Chromium. Each returns once its result is on the page."""

    def __init__(self, url: str, join_path: str, resources: ExitStack) -> None:
        self._page = resources.enter_context(harness.chromium()).new_page()
        self._page.set_default_timeout(60_000)
        self._page.goto(url + join_path)
        self._page.locator(".wb-totals").wait_for()

    def go(self, page: str) -> None:
        self._page.get_by_role("link", name=page).click()
        self._page.get_by_role("heading", name=page).wait_for()
        self._settle()

    def open_tab(self, title: str) -> None:
        self._page.get_by_role("tab", name=title).click()
        self._settle()

    def choose(self, label: str, option: str) -> None:
        harness.choose(self._page, label, option)
        self._settle()

    def enter(self, label: str, number: int) -> None:
        harness.enter(self._page, label, number)

    def press(self, label: str) -> None:
        self._page.get_by_role("button", name=label).click()
        self._settle()

    def wait_for_button(self, label: str, deadline: float) -> None:
        self._page.get_by_role("button", name=label).wait_for(
            timeout=1000 * (deadline - time.monotonic())
        )

    def upload(self, name: str, content: bytes) -> None:
        self._page.locator("input[type=file]").set_input_files(
            {"name": name, "mimeType": "image/jpeg", "buffer": content}
        )
        self._page.get_by_alt_text(name).wait_for()

    def _settle(self) -> None:
        harness.settle(self._page)
        if self._page.get_by_test_id("stAlertContentError").count():
            raise RuntimeError("The page shows an error")


def lesson(data: Path, preset: str, visitors: int, browsers: int) -> dict[str, Any]:
    waits: dict[str, list[float]] = defaultdict(list)
    trained: list[float] = []
    errors: list[str] = []
    together, began = threading.Barrier(visitors + 1, timeout=90), 0.0

    def student(number: int) -> None:
        pauses = random.Random(number)

        def act(step: Callable[..., None], *arguments: object) -> None:
            time.sleep(pauses.uniform(*_THINKING_SECONDS))
            clicked = time.monotonic()
            step(*arguments)
            waits[f"{step.__name__} {arguments[0]}"].append(time.monotonic() - clicked)

        try:
            with ExitStack() as resources:
                kind = BrowserVisitor if number < browsers else ProtocolVisitor
                visitor = kind(server.url, f"/join/{Room(host).secrets.code}", resources)
                together.wait()
                act(visitor.go, "Explore")
                act(visitor.open_tab, "Gallery")
                act(visitor.go, "Train")
                act(visitor.choose, "Preset", preset)
                # Their own settings: around the preset's batch size for tiny, and epochs for fast.
                act(
                    visitor.enter,
                    *(("Batch size", 18 + number) if preset == "tiny" else ("Epochs", 25 + number)),
                )
                act(visitor.press, "Start training")
                visitor.wait_for_button("Try it", time.monotonic() + 2 * _ALLOWED_SECONDS[preset])
                trained.append(time.monotonic() - began)
                act(visitor.go, "Predict")
                act(
                    visitor.upload,
                    "mine.jpg",
                    dataset.pack.read(dataset.images("validation")[number]),
                )
        except Exception as error:
            errors.append(f"Visitor {number}: {type(error).__name__}: {error}")

    with scratch() as home:
        host = classifier.Workspace(home)
        dataset = classifier.load_dataset(data / "monkeys.zip", workspace=host)
        handouts.hand_out(dataset)
        with harness.Server(home, harness.SHARING) as server, ThreadPoolExecutor(visitors) as pool:
            time.sleep(8)  # The teacher starts it before the lesson.
            students, peak = [pool.submit(student, number) for number in range(visitors)], 0
            together.wait()
            began = time.monotonic()
            while not all(each.done() for each in students):
                peak = max(peak, _memory(psutil.Process(server.process.pid)))
                time.sleep(0.5)
        for run in queue.active_runs(host, everybody=True):
            queue.delete(run)
    print(*errors, sep="\n", file=sys.stderr)
    for step, each in waits.items():
        print(f"{step}: median {np.median(each):.2f} s, worst {max(each):.2f} s", file=sys.stderr)
    every = [wait for each in waits.values() for wait in each]
    return {
        "visitors": visitors,
        "errors": len(errors),
        "seconds_until_all_trained": round(max(trained), 1) if len(trained) == visitors else None,
        "p95_interaction_seconds": round(float(np.percentile(every, 95)), 2) if every else None,
        "peak_memory_gb": round(peak / 1e9, 2),
    }


def _memory(server: psutil.Process) -> int:
    """Resident, of the server and its workers. Shared libraries count once for each."""
    total = 0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def _is_met(result: dict[str, Any], preset: str) -> bool:
    if result["errors"] or result["seconds_until_all_trained"] > _ALLOWED_SECONDS[preset]:
        return False
    return bool(result["p95_interaction_seconds"] < 1.5 and result["peak_memory_gb"] < 6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, nargs="?", default=harness.ROOT.parent / "shared" / "data"
    )
    parser.add_argument("--json", action="store_true", help="print only JSON")
    parser.add_argument(
        "--scenario", choices=_ALLOWED_SECONDS, help="default: both; with --json, fast"
    )
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--browsers", type=int, default=2, help="how many of them use Chromium")
    arguments = parser.parse_args()
    share_bases()
    if arguments.json:
        preset = arguments.scenario or "fast"
        result = lesson(arguments.data, preset, arguments.visitors, arguments.browsers)
        print(json.dumps(result))
        sys.exit(not _is_met(result, preset))
    table = Table(
        "Classroom",
        "Preset",
        "Visitors",
        "Errors",
        "Seconds to train all",
        "p95 seconds",
        "Peak GB",
    )
    for preset in [arguments.scenario] if arguments.scenario else _ALLOWED_SECONDS:
        result = lesson(arguments.data, preset, arguments.visitors, arguments.browsers)
        table.row(preset, *result.values(), met=_is_met(result, preset))
    sys.exit(Table.misses > 0)


if __name__ == "__main__":
    main()
