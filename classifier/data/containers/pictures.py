"""What a reader finds in a container."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Pictures:
    """A run of pictures, such as one split's, with whatever is known about each."""

    path: str
    """The file that holds them."""
    name: str
    """May mention their split."""
    count: int
    bytes_each: int
    load: Callable[[int], bytes]
    columns: dict[str, Sequence[object]]
    checksum: int | None = None
    """Tells that a download holds the same pictures twice."""
    label_path: str | None = None
    """The file that holds their labels, if it is another."""
