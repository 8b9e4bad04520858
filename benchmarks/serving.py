"""Requests a second that `serve` answers on `fast`, beside a plain Flask and Keras server.

python -m benchmarks.serving DATA
"""

import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import psutil

import classifier
from benchmarks.common import Table, run_parts
from benchmarks.harness import COMMAND, Server

_CLIENTS = 8
_WARM_UP_SECONDS, _SECONDS = 3, 10
_TARGET, _TARGET_GAIN = 150, 5


def requests_a_second(port: int, photos: list[bytes], seconds: float) -> float:
    """Each client keeps its connection, and sends its next photo as soon as it has an answer."""
    began = time.perf_counter()

    def client(first: int) -> int:
        answered = 0
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            while time.perf_counter() < began + seconds:
                photo = photos[(first + _CLIENTS * answered) % len(photos)]
                connection.request("POST", "/predict", photo, {"Content-Type": "image/jpeg"})
                if b'"label"' not in (answer := connection.getresponse().read()):
                    raise RuntimeError(answer)
                answered += 1
        return answered

    with ThreadPoolExecutor(_CLIENTS) as clients:
        return sum(clients.map(client, range(_CLIENTS))) / (time.perf_counter() - began)


def bench(data: Path, work: Path) -> None:
    home = classifier.Workspace(work / "home")
    run = classifier.train(data / "beans.zip", "fast", workspace=home)
    with zipfile.ZipFile(data / "beans.zip") as archive:
        photos = [archive.read(name) for name in archive.namelist() if name.endswith(".jpg")][:200]
    exported = classifier.export(run, "keras", work / "keras").folder

    def measure(*command: str) -> tuple[float, str]:
        with Server(home.root, command) as server:
            requests_a_second(server.port, photos, _WARM_UP_SECONDS)
            rate = requests_a_second(server.port, photos, _SECONDS)
            return rate, f"{psutil.Process(server.process.pid).memory_info().rss / 1e6:.0f} MB"

    theirs, their_memory = measure(sys.executable, "-m", "benchmarks.flask_server", str(exported))
    ours, our_memory = measure(*COMMAND, "serve", run.id, "--port")
    table = Table("Serving `fast`", "Server", "Requests a second", "Against Flask", "Memory")
    table.row("Flask and Keras", f"{theirs:.0f}", "", their_memory, met=None)
    met = ours >= max(_TARGET, _TARGET_GAIN * theirs)
    table.row("`serve`", f"{ours:.0f}", f"{ours / theirs:.1f} times", our_memory, met=met)


if __name__ == "__main__":
    run_parts(__doc__, serving=bench)
