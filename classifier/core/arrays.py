"""Arrays, and storing them."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classifier.core.errors import StorageError
from classifier.core.storage import replacing

Floats = NDArray[np.float32]


def write_arrays(path: Path, listed: Sequence[Any] = (), **named: Any) -> None:
    with replacing(path) as scratch:
        np.savez(scratch, *listed, allow_pickle=False, **named)


def read_arrays(path: Path) -> tuple[list[Any], dict[str, Any]]:
    """What `write_arrays` was given. Nothing is unpickled."""
    try:
        with np.load(path, allow_pickle=False) as stored:
            named = dict(stored)
    except (FileNotFoundError, zipfile.BadZipFile, ValueError, EOFError) as error:
        raise StorageError(
            f"A run's {path.name} is damaged or gone. Copy its settings and train again."
        ) from error
    count = sum(name.startswith("arr_") for name in named)
    return [named.pop(f"arr_{number}") for number in range(count)], named
