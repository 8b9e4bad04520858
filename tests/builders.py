"""Small images and datasets that tests make for themselves."""

import ctypes
import io
import shutil
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image, ImageDraw

import classifier
from classifier.core.threads import no_progress
from classifier.jobs import queue
from classifier.models import presets
from classifier.runs.run import Run
from classifier.training import session

QUICK = {
    "image_size": 24,
    "blocks": [{"filters": 12}, {"filters": 24}],
    "head": "global_max",
    "epochs": 12,
    "keep": "best",
    "precision": "float32",
    "batch_size": 16,
    "learning_rate": 0.005,
}
"""Settings that learn the shapes in about a second."""


def encoded(picture, kind="PNG", **options):
    content = io.BytesIO()
    picture.save(content, kind, **options)
    return content.getvalue()


def noise(name, size=(8, 8)):
    """A picture that is the same for the same name, and unlike every other."""
    random = np.random.default_rng(zlib.crc32(str(name).encode()))
    return Image.fromarray(random.integers(0, 256, (size[1], size[0], 3), dtype=np.uint8))


def write(root, files):
    """Write paths, each an image, or a mapping of paths to bytes (None for an image)."""
    contents = files if isinstance(files, dict) else dict.fromkeys(files)
    for name, content in contents.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded(noise(name)) if content is None else content)
    return root


def in_folders(*folders, count=2):
    return [f"{folder}/{number}.png" for folder in folders for number in range(count)]


def shape(kind, random):
    picture = Image.new("RGB", (64, 48), tuple(random.integers(170, 256, 3)))
    x, y, r = random.integers(22, 42), random.integers(18, 30), random.integers(11, 17)
    ink, draw = tuple(random.integers(0, 90, 3)), ImageDraw.Draw(picture)
    if kind == "disc":
        draw.ellipse((x - r, y - r, x + r, y + r), ink)
    elif kind == "frame":
        draw.rectangle((x - r, y - r, x + r, y + r), outline=ink, width=3)
    elif kind == "cross":
        draw.line((x - r, y - r, x + r, y + r), ink, 4)
        draw.line((x - r, y + r, x + r, y - r), ink, 4)
    else:
        draw.line((x - r, y, x + r // 2, y), ink, 4)
        draw.polygon([(x + r, y), (x, y - r), (x, y + r)], ink)
    return picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if kind == "left" else picture


def write_shapes(root, kinds=("cross", "disc", "frame"), train=40, test=10):
    random = np.random.default_rng(0)
    files = {
        f"{split}/{kind}/{number}.png": encoded(shape(kind, random))
        for split, count in (("train", train), ("test", test))
        for kind in kinds
        for number in range(count)
    }
    return write(root, files)


def copy_of(run, workspace):
    """The run and its dataset, in a workspace that the test may change."""
    shutil.copytree(run.dataset().folder, workspace.datasets / run.info.dataset_id)
    ignored = shutil.ignore_patterns("exports")
    return Run(shutil.copytree(run.folder, workspace.runs / run.id, ignore=ignored), workspace)


def train_here(subject, preset="cnn", **changes):
    """What a worker does with a dataset or a waiting run, without loading TensorFlow again."""
    run = subject
    if not isinstance(run, Run):
        run = queue.submit(subject, presets.resolve(preset, subject, changes), preset)
    run.end(session.train(run))
    return run


def export_here(run, format, folder):
    from classifier.exporting.build import build

    build(run, format, no_progress)
    return classifier.export(run, format, folder)


def wait_for(condition, seconds=90, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)
    return result


def interpreter(pid):
    """In a virtual environment on Windows, python.exe only starts the real one, as its child."""
    process = psutil.Process(pid)
    if sys.platform != "win32" or sys.prefix == sys.base_prefix:
        return process
    return max(wait_for(process.children), key=psutil.Process.create_time)  # After its console.


def spare_workers(server):
    """Both of a server's, once they run. Windows lists a process before its parent lets it go."""

    def running():
        with suppress(psutil.NoSuchProcess):  # Libraries run short commands as they load.
            children = interpreter(server.process.pid).children(recursive=True)
            workers = [child for child in children if child.memory_info().rss > 30 * 10**6]
            return len(workers) == 2 and workers

    return wait_for(running)


needs_dask = pytest.mark.skipif(
    sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version"),
    reason="under Wine, Dask never finishes calibrating its clock",
)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
