"""A TensorFlow SavedModel, whose endpoint is `serve`."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tensorflow as tf


def write(model: Any, path: Path) -> None:
    with _ascii_folder() as folder:
        model.export(str(written := Path(folder, path.name)), verbose=False)
        shutil.copytree(written, path)


def load(path: Path) -> Any:
    with _ascii_folder() as folder:
        model = tf.saved_model.load(str(shutil.copytree(path, Path(folder, path.name))))
    return lambda pixels: tf.nest.flatten(model.serve(pixels))


def _ascii_folder() -> TemporaryDirectory[str]:
    """On Windows, TensorFlow can't use a path with a name such as Zoë in it.

    The data folder and the usual temporary folder are both named after the user.
    """
    return TemporaryDirectory(dir=os.environ.get("PROGRAMDATA"), ignore_cleanup_errors=True)
