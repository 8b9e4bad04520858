"""A `.keras` file, of stock layers only."""

from pathlib import Path
from typing import Any

import keras


def write(model: Any, path: Path) -> None:
    model.save(path)


def load(path: Path) -> Any:
    model = keras.models.load_model(path)
    return lambda pixels: keras.tree.flatten(model.predict_on_batch(pixels))
