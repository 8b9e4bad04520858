"""A `.keras` file, of stock layers only."""

from pathlib import Path
from typing import Any

import keras


def write(model: Any, path: Path) -> None:
    model.save(path)


def load(path: Path) -> Any:
    return keras.models.load_model(path).predict_on_batch
