"""A TensorFlow SavedModel, whose endpoint is `serve`.

On Windows, TensorFlow can't open a path such as Zoë's data folder, so it is given a relative one.
"""

from contextlib import chdir
from pathlib import Path
from typing import Any

import tensorflow as tf


def write(model: Any, path: Path) -> None:
    with chdir(path.parent):
        model.export(path.name, verbose=False)


def load(path: Path) -> Any:
    with chdir(path.parent):
        model = tf.saved_model.load(path.name)
    return lambda pixels: tf.nest.flatten(model.serve(pixels))
