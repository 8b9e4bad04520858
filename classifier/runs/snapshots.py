"""What a network made of some validation images as it trained, kept for a replay."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

MAX_BYTES = 5_000_000


@dataclass(frozen=True)
class Snapshot:
    epoch: float
    images: list[int]
    """Their positions among the run's validation images."""
    guesses: list[list[int]]
    """For each image, its likeliest classes, the likeliest first."""
    percents: list[list[int]]
    """The probability of each guess."""
    filters: list[list[list[list[int]]]]
    """Some of the first layer's, by row, column and colour, in thousandths. A base has none."""


_FORMAT = TypeAdapter(Snapshot)


def append(path: Path, snapshot: Snapshot) -> None:
    # Each line starts with its break, so that one cut short by a crash spoils no other.
    line = b"\n" + _FORMAT.dump_json(snapshot)
    with path.open("ab") as log:
        if log.tell() + len(line) <= MAX_BYTES:
            log.write(line)


def read(path: Path, offset: int = 0) -> tuple[list[Snapshot], int]:
    """Those from `offset` on, and the offset at which to read on later."""
    snapshots, position = [], offset
    with suppress(FileNotFoundError), path.open("rb") as log:
        log.seek(offset)
        for line in log:
            position += len(line)
            with suppress(ValueError):  # It is still being written, or was cut short.
                snapshots.append(_FORMAT.validate_json(line))
                offset = position
    return snapshots, offset
