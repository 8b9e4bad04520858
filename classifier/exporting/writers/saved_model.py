"""A TensorFlow SavedModel, whose endpoint is `serve`."""

from pathlib import Path
from typing import Any

import tensorflow as tf


def write(model: Any, path: Path) -> None:
    model.export(str(path), verbose=False)


def load(path: Path) -> Any:
    model = tf.saved_model.load(str(path))
    return lambda pixels: tf.nest.flatten(model.serve(pixels))
