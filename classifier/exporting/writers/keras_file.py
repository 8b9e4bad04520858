"""A `.keras` file, of stock layers only."""

from pathlib import Path
from typing import Any

import keras


def write(model: Any, path: Path) -> None:
    model.save(path)


def load(path: Path) -> Any:
    model = keras.models.load_model(path)
    # Eagerly, since tracing a large base takes longer than the check does.
    return lambda pixels: keras.tree.flatten(model(pixels))
